import { createHash } from "node:crypto";
import type { Answerer, ModelCall, Raw } from "./model.js";

/** What Claude replies with: blocks as its API writes them. A `thinking` block is signed by the stand-in. */
export interface Blocks {
  content: any[];
  stop?: string;
  usage?: object;
}

const blocksIn = (body: any): any[] =>
  body.messages.flatMap(({ content }: any) =>
    content.flatMap((block: any) => [block, ...(block.content ?? [])]),
  );

/** A signature holds only while the system prompt and the tools stay as they were. */
const signature = (body: any) =>
  createHash("sha256")
    .update(JSON.stringify([body.system, body.tools]))
    .digest("hex");

/** What the Messages API is documented or reported to answer with HTTP 400. */
function objection(body: any, { path, headers }: ModelCall): string | undefined {
  const known = "model max_tokens messages system tools stream temperature output_config thinking".split(" ");
  const extra = Object.keys(body).find((key) => !known.includes(key));
  if (path !== "/v1/messages" || !headers["anthropic-version"])
    return "anthropic-version: header is required";
  if (extra) return `${extra}: Extra inputs are not permitted`;
  if (!body.max_tokens) return "max_tokens: Field required";
  for (const [index, { input_schema: schema }] of (body.tools ?? []).entries()) {
    const place = `tools.${index}.custom.input_schema`;
    if (schema.type !== "object") return `${place}.type: Input should be 'object'`;
    if (schema.anyOf || schema.oneOf || schema.allOf)
      return `${place}: input_schema does not support oneOf, allOf, or anyOf at the top level`;
    if (Object.keys(schema.properties ?? {}).some((key) => !/^[\w.-]{1,64}$/.test(key)))
      return `${place}.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'`;
  }
  for (const [index, { content }] of body.messages.entries()) {
    const next = body.messages[index + 1]?.content ?? [];
    for (const { id } of content.filter(({ type }: any) => type === "tool_use")) {
      if (!/^[\w-]+$/.test(id)) return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'";
      if (!next.some(({ tool_use_id }: any) => tool_use_id === id))
        return "`tool_use` ids were found without `tool_result` blocks immediately after";
    }
  }
  const blocks = blocksIn(body);
  if (blocks.some(({ type, text }) => type === "text" && !text.trim()))
    return "messages: text content blocks must be non-empty";
  if (blocks.some((block) => block.type === "thinking" && block.signature !== signature(body)))
    return "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
  return undefined;
}

function eventsOf(message: any): unknown[] {
  const deltas = (block: any) => {
    if (block.type === "thinking")
      return [
        { type: "thinking_delta", thinking: block.thinking },
        { type: "signature_delta", signature: block.signature },
      ];
    return block.type === "text"
      ? block.text.split(/(?= )/).map((text: string) => ({ type: "text_delta", text }))
      : JSON.stringify(block.input)
          .split(/(?= )/)
          .map((partial_json) => ({ type: "input_json_delta", partial_json }));
  };
  const empty = { text: { text: "" }, thinking: { thinking: "", signature: "" }, tool_use: { input: {} } };
  const { content, stop_reason, usage } = message;
  return [
    {
      type: "message_start",
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: "ping" },
    ...content.flatMap((block: any, index: number) => [
      { type: "content_block_start", index, content_block: { ...block, ...(empty as any)[block.type] } },
      ...deltas(block).map((delta: object) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason },
      usage: { input_tokens: null, output_tokens: usage.output_tokens },
    },
    { type: "message_stop" },
  ];
}

/** Makes the stand-in model server speak Anthropic's Messages API. */
export function claude(answer: (body: any) => Blocks): Answerer {
  return (body, call): Raw => {
    const message = objection(body, call);
    if (message)
      return { status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } };
    const { content, stop, usage } = answer(body);
    const reply = {
      type: "message",
      role: "assistant",
      content: content.map((block) =>
        block.type === "thinking" ? { ...block, signature: signature(body) } : block,
      ),
      stop_reason: stop ?? (content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn"),
      usage: { input_tokens: 10, output_tokens: 5, ...usage },
    };
    const named = (event: any) => (response: any) =>
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    return body.stream ? { status: 200, events: eventsOf(reply).map(named) } : { status: 200, body: reply };
  };
}
