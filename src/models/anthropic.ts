import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ChatOpenAICompletions } from "@langchain/openai";
import { parseJson } from "../core/find-json.js";
import { asText, isObject, type JsonObject } from "../core/json.js";
import { BROKE_OFF, NOT_A_REPLY } from "./faults.js";
import { type CallOptions, emit, objectsIn, type Run, usageOf } from "./openai.js";

type Turn = { role: "user" | "assistant"; content: JsonObject[] };

const CACHE = { cache_control: { type: "ephemeral" } };

/** The API refuses a text block that is blank, and a call's id that has other characters. */
const words = (text: string): JsonObject[] => (text.trim() ? [{ type: "text", text }] : []);
const idOf = (id = "") => id.replace(/[^\w-]/g, "_");

function blocksOf(message: BaseMessage): JsonObject[] {
  if (ToolMessage.isInstance(message))
    return [{ type: "tool_result", tool_use_id: idOf(message.tool_call_id), content: words(message.text) }];
  if (AIMessage.isInstance(message)) {
    // Thinking must come back in its place among the other blocks.
    const kept = objectsIn(message.additional_kwargs.blocks);
    if (kept.length > 0) return kept;
    const calls = (message.tool_calls ?? []).map(({ id, name, args }) => ({
      type: "tool_use",
      id: idOf(id),
      name,
      input: args,
    }));
    return [...words(message.text), ...calls];
  }
  if (typeof message.content === "string") return words(message.content);
  return objectsIn(message.content).flatMap((part) => {
    if (!isObject(part.image_url)) return words(asText(part.text));
    const [head = "", data = ""] = asText(part.image_url.url).split(";base64,");
    return { type: "image", source: { type: "base64", media_type: head.slice("data:".length), data } };
  });
}

/**
 * The tools and the system prompt are always cached. A conversation is cached only in a tool loop, which will send
 * it again, and only up to its latest result, since a note after that is not repeated.
 */
function conversation(messages: BaseMessage[], loops: boolean) {
  const turns: Turn[] = [];
  for (const message of messages.filter(({ type }) => type !== "system")) {
    const role = message.type === "ai" ? "assistant" : "user";
    const content = blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  const latest = turns.at(-1)?.content ?? [];
  const end = latest.findLast(({ type }) => type === "tool_result") ?? latest.at(-1);
  if (loops && end) Object.assign(end, CACHE);
  const system = messages.flatMap((message) => (message.type === "system" ? message.text : [])).join("\n\n");
  return { ...(system.trim() && { system: [{ type: "text", text: system, ...CACHE }] }), messages: turns };
}

const DELTAS = ["text", "thinking", "signature", "partial_json"];

/** A block of a reply, with the fields that the API takes back. */
function replayed({ type, id, name, input, partial_json: written, ...block }: JsonObject): JsonObject[] {
  if (type === "text") return words(asText(block.text));
  if (type !== "tool_use") return [{ type: asText(type), ...block }];
  const args = written ? parseJson(asText(written)) : input;
  return [{ type, id: asText(id), name: asText(name), input: isObject(args) ? args : {} }];
}

/**
 * Claude, through Anthropic's Messages API. It is JSON and server-sent events like the other two, so it goes through
 * the same client, and Anthropic's own, which is 35 MB, need not be installed.
 */
export class MessagesModel extends ChatOpenAICompletions<CallOptions> {
  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    run: Run,
  ) {
    const tools = objectsIn(options.tools).map((tool) => {
      const { name, description, parameters } = tool.function as JsonObject;
      return { name, description, input_schema: parameters };
    });
    const body = {
      model: this.model,
      temperature: this.temperature,
      ...(tools.length > 0 && { tools }),
      ...conversation(messages, tools.length > 0),
      ...options.body,
    };
    const asStream = { model: this.model, messages: [], stream: true as const };
    const events = await this.completionWithRetry(asStream, {
      path: "/messages",
      body,
      signal: options.signal,
    });
    const blocks: JsonObject[] = [];
    const usage: Record<string, number> = {};
    let [answered, stop] = [false, ""];
    for await (const event of events as AsyncIterable<unknown>) {
      if (!isObject(event)) continue;
      // A reply that was not streamed is one `message`, and a stream begins with an empty one.
      const message = isObject(event.message) ? event.message : event;
      const delta = isObject(event.delta) ? event.delta : {};
      answered ||= message.type === "message";
      stop = asText(message.stop_reason ?? delta.stop_reason) || stop;
      for (const [key, count] of Object.entries(message.usage ?? {}))
        if (typeof count === "number") usage[key] = count;
      const begun = objectsIn(message.content ?? [event.content_block]);
      blocks.push(...begun);
      const block = blocks[Number(event.index)];
      for (const key of DELTAS) if (block && delta[key]) block[key] = asText(block[key]) + asText(delta[key]);
      const text = [...begun, delta].map((part) => asText(part.text)).join("");
      if (text) yield emit(run, {}, text);
    }
    if (!answered) throw new Error(NOT_A_REPLY);
    if (!stop) throw new Error(BROKE_OFF);
    const calls = blocks.filter(({ type }) => type === "tool_use");
    const { cache_read_input_tokens: read = 0, cache_creation_input_tokens: written = 0 } = usage;
    const input = usage.input_tokens === undefined ? undefined : usage.input_tokens + read + written;
    const thought = blocks.some(({ type }) => /thinking$/.test(asText(type)));
    yield emit(run, {
      tool_call_chunks: calls.map((call, index) => ({
        index,
        id: asText(call.id),
        name: asText(call.name),
        // The input of a call that was cut off comes parsed, as far as it got.
        args:
          asText(call.partial_json) ||
          (call === blocks.at(-1) && /max_tokens|exceeded/.test(stop) ? "" : asText(call.input)),
      })),
      additional_kwargs: thought ? { blocks: blocks.flatMap(replayed) } : {},
      response_metadata: { stop_reason: stop },
      usage_metadata: usageOf(input, usage.output_tokens, {
        cached_tokens: read,
        cache_write_tokens: written,
      }),
    });
  }
}
