import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";

/** A LangChain chat model for tests. It gives each reply in turn: text, or a list of tool calls. */
export class ListedChatModel extends BaseChatModel {
  offered = [];
  heard = [];
  replies;

  constructor(replies) {
    super({});
    this.replies = [...replies];
  }

  _llmType() {
    return "listed";
  }

  bindTools(tools) {
    this.offered = tools;
    return this;
  }

  async _generate(messages) {
    this.heard.push(messages);
    const reply = this.replies.shift();
    if (reply === undefined) throw new Error("The list has no more replies.");
    const text = typeof reply === "string" ? reply : "";
    const calls = text ? [] : reply.map((call, index) => ({ id: `c${this.heard.length}_${index}`, ...call }));
    return { generations: [{ text, message: new AIMessage({ content: text, tool_calls: calls }) }] };
  }
}
