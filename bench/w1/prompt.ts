export interface ToolCall {
  function: { name: string; arguments: string };
}

export interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: ToolCall[];
}

export interface Schema {
  properties?: Record<string, Schema>;
}

/** The body of a request for a chat completion. */
export interface Body {
  model: string;
  messages: Message[];
  tools?: { function: { name: string; parameters?: Schema } }[];
  response_format?: object;
  parallel_tool_calls?: boolean;
  stream?: boolean;
}

export interface Call {
  name: string;
  args: object;
}

/** Words, or calls to tools. */
export type Reply = string | Call[];

/** A model's whole mind: it has the request, and no memory. `text` is that of all the messages. */
export type Script = (body: Body, text: string) => Reply;

export function textOf({ content, tool_calls: calls = [] }: Message): string {
  const words = Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? "");
  return words + calls.map((call) => call.function.name + call.function.arguments).join("");
}

export const replyText = (reply: Reply): string =>
  typeof reply === "string" ? reply : reply.map(({ name, args }) => name + JSON.stringify(args)).join("");

/** Frameworks put prefixes on the names of tools. */
export const offered = ({ tools }: Body, name: string) =>
  tools?.find((tool) => tool.function.name.endsWith(name))?.function;

export function callTo(body: Body, name: string, args: object): Call {
  const tool = offered(body, name);
  if (!tool) throw new Error(`No tool ${name} is offered.`);
  return { name: tool.name, args };
}
