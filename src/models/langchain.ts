import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { CadreError } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { Message, ModelReply, ModelRequest } from "../core/model.js";
import { withDeadline } from "./deadline.js";
import { modelError } from "./faults.js";
import { withSchema } from "./prompt.js";
import { type RawReply, readReply } from "./reply.js";
import { type ToolNames, toolNames } from "./tool-names.js";

function writeMessage(message: Message, names: ToolNames, author: string): BaseMessage {
  if (message.role === "tool")
    return new ToolMessage({ tool_call_id: message.callId, content: message.text });
  if (message.role !== "assistant") {
    return message.role === "system" ? new SystemMessage(message.text) : new HumanMessage(message.text);
  }
  return new AIMessage({
    content: message.text,
    ...(message.replay?.author === author && (message.replay.fields as JsonObject)),
    tool_calls: message.toolCalls.map(({ id, name, args }) => ({
      type: "tool_call",
      id,
      name: names.outward(name),
      args: isObject(args) ? args : {},
    })),
  });
}

function readMessage(message: AIMessage, author: string): RawReply {
  const { content, response_metadata: metadata, usage_metadata: usage } = message;
  // The raw copies of the calls may hold broken arguments, which must not be sent back.
  const { tool_calls: _calls, function_call: _call, ...extras } = message.additional_kwargs;
  // Thinking blocks and their signatures are in the content or the extras, as each integration chooses.
  const fields = JSON.stringify({ content, additional_kwargs: extras, response_metadata: metadata });
  const hasReplay = Array.isArray(content) || Object.keys(extras).length > 0;
  const reason =
    metadata.finish_reason ?? metadata.stop_reason ?? metadata.finishReason ?? metadata.done_reason;
  const broken = (message.invalid_tool_calls ?? []).map((call) => ({ ...call, name: call.name ?? "" }));
  return {
    text: message.text,
    calls: [...(message.tool_calls ?? []), ...broken],
    truncated: /^(length|max_tokens)$/i.test(String(reason)),
    replay: hasReplay ? { author, fields: JSON.parse(fields) } : undefined,
    inputTokens: usage?.input_tokens,
    outputTokens: usage?.output_tokens,
  };
}

/** One call to a user's own LangChain chat model. The schema goes in the prompt, which every such model takes. */
export async function callChatModel(
  chat: BaseChatModel,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<ModelReply> {
  const model =
    "model" in chat && typeof chat.model === "string" ? chat.model : (chat._llmType?.() ?? chat.getName());
  const name = `The model "${model}"`;
  const names = toolNames(request.tools);
  const tools = (request.tools ?? []).map((tool) => ({
    type: "function",
    function: { name: names.outward(tool.name), description: tool.description, parameters: tool.inputSchema },
  }));
  const asked = request.schema ? withSchema(request.messages, request.schema) : request.messages;
  const messages = asked.map((message) => writeMessage(message, names, model));
  try {
    const bound = tools.length > 0 ? chat.bindTools?.(tools) : chat;
    if (!bound) {
      const advice = `Give "${request.agent}" a chat model that has \`bindTools\`.`;
      throw new CadreError("model_refused", `${name} cannot call tools. ${advice}`);
    }
    // Outside the surrounding run, whose callbacks would stream and trace this call as their own.
    const storage = AsyncLocalStorageProviderSingleton.getInstance();
    const reply = await withDeadline<AIMessage>({ name }, signal, (own) =>
      storage.run(undefined, () => bound.invoke(messages, { signal: own, maxRetries: 0 } as object)),
    );
    return readReply(readMessage(reply, model), request, names, { model });
  } catch (error) {
    signal.throwIfAborted();
    const secrets =
      "apiKey" in chat && typeof chat.apiKey === "string" && chat.apiKey.length >= 6 ? [chat.apiKey] : [];
    throw modelError(error, { name, secrets });
  }
}
