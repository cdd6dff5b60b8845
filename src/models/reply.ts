import { randomUUID } from "node:crypto";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import type { ModelReply, ModelRequest, ToolCall } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import type { ToolNames } from "./tool-names.js";

/** A reply as an endpoint gave it. */
export interface RawReply {
  text: string;
  calls: { id?: string | null; name: string; args?: unknown }[];
  /** Why the model would not answer. */
  refusal?: string;
  truncated?: boolean;
  replay?: JsonObject;
  inputTokens?: number | null;
  outputTokens?: number | null;
  costUsd?: number | null;
}

function parse(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Each outermost bracketed span, in one pass. One that never closes hides what it holds: a part is not the reply. */
function* bracketed(text: string): Generator<string> {
  let [start, depth, quoted] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (quoted) {
      if (char === "\\") at++;
      else if (char === '"') quoted = false;
    } else if (char === '"') quoted = depth > 0;
    else if (char === "{" || char === "[") {
      if (depth++ === 0) start = at;
    } else if ((char === "}" || char === "]") && depth > 0 && --depth === 0) yield text.slice(start, at + 1);
  }
}

/** The JSON in a reply: all of it, else its last fenced block, else the longest value among its words. */
export function findJson(text: string): Json | undefined {
  const whole = parse(text);
  if (whole !== undefined) return whole;
  const fenced = text.split(/^ *```\w* *\r?$/m).filter((_, index) => index % 2 === 1);
  const spans = [...bracketed(text)].sort((a, b) => b.length - a.length);
  for (const candidate of [...fenced.reverse(), ...spans]) {
    const value = parse(candidate);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Four characters to a token, for a model that reports no usage: limits must still be reached. */
export function estimateUsage(request: ModelRequest, reply: Pick<ModelReply, "text" | "toolCalls">) {
  const size = (calls: ToolCall[]) => (calls.length > 0 ? asText(calls).length : 0);
  const input = request.messages.reduce(
    (sum, message) =>
      sum + message.text.length + (message.role === "assistant" ? size(message.toolCalls) : 0),
    asText(request.tools ?? request.schema).length,
  );
  return {
    inputTokens: Math.ceil(input / 4),
    outputTokens: Math.ceil((reply.text.length + size(reply.toolCalls)) / 4),
  };
}

function readArguments(args: unknown): ToolCall["args"] {
  if (isObject(args)) return args;
  const text = asText(args);
  const value = text.trim() === "" ? {} : parse(text);
  return isObject(value) ? value : text;
}

/** Servers that have no parser for a model's reasoning leave it at the start of the text. */
function withoutThinking(text: string): string {
  if (!text.trimStart().startsWith("<think>")) return text;
  const end = text.indexOf("</think>");
  return end < 0 ? "" : text.slice(end + "</think>".length).trimStart();
}

export function readReply(
  raw: RawReply,
  request: ModelRequest,
  names: ToolNames,
  { model, price }: Pick<ModelSettings, "model" | "price">,
): ModelReply {
  const text = withoutThinking(raw.text);
  const ids = new Set<string>();
  const toolCalls = raw.calls.map((call) => {
    // Some servers send no id, or the same one for each call, and results are matched by it.
    const id = call.id && !ids.has(call.id) ? call.id : `call_${randomUUID().slice(0, 8)}`;
    ids.add(id);
    // Empty arguments mean "none", unless the reply ended before they were written.
    const args = raw.truncated && call.args === "" ? "" : readArguments(call.args);
    return { id, name: names.inward(call.name), args };
  });
  const value = request.schema && findJson(text);
  const estimate = () => estimateUsage(request, { text: raw.text, toolCalls });
  const inputTokens = raw.inputTokens ?? estimate().inputTokens;
  const outputTokens = raw.outputTokens ?? estimate().outputTokens;
  const costUsd = price
    ? (inputTokens * price.input + outputTokens * price.output) / 1e6
    : (raw.costUsd ?? null);
  return {
    text,
    toolCalls,
    ...(value !== undefined && { value }),
    ...(raw.truncated && { truncated: true }),
    ...(raw.replay && { replay: raw.replay }),
    model,
    usage: { inputTokens, outputTokens, costUsd },
  };
}
