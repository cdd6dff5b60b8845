import type { ChatHistoryItem } from "node-llama-cpp";
import type { Message, ModelRequest, ToolOffer } from "../core/model.js";
import type { ToolNames } from "../core/tool-names.js";
import { jsonGrammar, toolGrammar } from "./grammar.js";
import { withInstruction, withSchema } from "./prompt.js";
import type { RawReply } from "./reply.js";
import { portableSchema } from "./tool-schemas.js";

// Tools are offered, called and answered in the tags that Qwen and most small open models were trained on.
const callText = (name: string, args: string) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${args}}\n</tool_call>`;
const CALL = /<tool_call>\n\{"name": "([\w-]+)", "arguments": ([^\n]*?)(?:\}\n<\/tool_call>|\n[^\n]*$|$)/g;

function toolInstruction(tools: ToolOffer[]): string {
  const lines = tools.map(({ name, description, inputSchema: parameters }) =>
    JSON.stringify({ type: "function", function: { name, description, parameters } }),
  );
  const example = callText("the tool's name", "{...}");
  return `# Tools\n\n<tools>\n${lines.join("\n")}\n</tools>\n\nTo call a tool, write:\n${example}\nWhen you need no more tools, answer in plain text.`;
}

function toHistory(messages: Message[], names: ToolNames): ChatHistoryItem[] {
  const history: ChatHistoryItem[] = [];
  for (const message of messages) {
    const last = history.at(-1);
    if (message.role === "assistant") {
      const calls = message.toolCalls.map((call) =>
        callText(names.outward(call.name), JSON.stringify(call.args)),
      );
      history.push({ type: "model", response: [[message.text, ...calls].filter(Boolean).join("\n")] });
    } else if (message.role === "tool") {
      const text = `<tool_response>\n${message.text}\n</tool_response>`;
      if (last?.type === "user") last.text += `\n${text}`;
      else history.push({ type: "user", text });
    } else history.push({ type: message.role, text: message.text });
  }
  return [...history, { type: "model", response: [] }];
}

/** The conversation that a local model continues, and the grammar that its reply must follow. */
export function localPrompt(request: ModelRequest, names: ToolNames) {
  const { messages, schema } = request;
  const tools = (request.tools ?? []).map((tool) => ({
    ...tool,
    name: names.outward(tool.name),
    inputSchema: portableSchema(tool.inputSchema),
  }));
  if (schema)
    return {
      history: toHistory(request.schemaInPrompt ? messages : withSchema(messages, schema), names),
      grammar: jsonGrammar(schema),
    };
  if (tools.length === 0) return { history: toHistory(messages, names), grammar: undefined };
  return {
    history: toHistory(withInstruction(messages, toolInstruction(tools)), names),
    grammar: toolGrammar(tools),
  };
}

/** A call that was cut off keeps what there is of its arguments, so that it is refused and not lost. */
export function readLocalCalls(reply: string): Pick<RawReply, "text" | "calls"> {
  const calls = [...reply.matchAll(CALL)].map(([, name = "", args]) => ({ name, args }));
  return { text: (reply.split("<tool_call>")[0] ?? "").trim(), calls };
}
