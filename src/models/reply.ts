import { randomUUID } from "node:crypto";
import { findJson, parseJson } from "../core/find-json.js";
import { asText, isObject, type JsonObject, stringsIn } from "../core/json.js";
import type { ModelReply, ModelRequest, ToolCall } from "../core/model.js";
import type { ToolNames } from "../core/tool-names.js";
import { costOf, type Tokens } from "./prices.js";
import { withoutThinking } from "./thinking.js";

/** A reply as an endpoint gave it. */
export interface RawReply extends Partial<Tokens> {
  text: string;
  calls: { id?: string; name?: string; args?: unknown }[];
  truncated?: boolean;
  replay?: JsonObject;
  fault?: string;
  costUsd?: number;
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

/** JSON allows no line break or tab inside a string, and models write them there. */
const escaped = (text: string) =>
  text.replace(/"(?:[^"\\]|\\.)*"?/gs, (string) =>
    string.replace(/[\n\r\t]/g, (char) => JSON.stringify(char).slice(1, -1)),
  );

/** Only slips that have one reading are mended. Nothing is added to arguments that stop short. */
function readArguments(args: unknown): ToolCall["args"] {
  if (isObject(args)) return args;
  const text = asText(args);
  // Some gateways stream an empty object before the real one.
  const bare = text.trim().replace(/^```(?:json)?\s*|```$|^\{\}(?=\{)/g, "");
  const value = /^(null|\[\])?$/.test(bare) ? {} : (parseJson(bare) ?? parseJson(escaped(bare)));
  const decoded = typeof value === "string" ? parseJson(value) : value;
  return isObject(decoded) ? decoded : text;
}

const CALL_MARKUP =
  /<\/parameter>\s*<parameter[ =]|<\/?arg_(?:key|value)>|<\/tool_call>|[|｜‖]DSML[|｜‖]|<\|(?:im_end|channel|call)\|>|^<think>/;

/** A server's parser may leave a call's own markup, and the next argument with it, inside a value. */
function leakIn(calls: ToolCall[], { messages }: ModelRequest): string | undefined {
  const values = calls.flatMap(({ args }) => (isObject(args) ? [...stringsIn(args)] : []));
  const markup = values.map((value) => CALL_MARKUP.exec(value)?.[0]).find(Boolean);
  // Markup that the model has been given is data, which it may pass on.
  return markup && !messages.some(({ role, text }) => role !== "assistant" && text.includes(markup))
    ? "An argument held the markup of a tool call or of your reasoning, so nothing was called. Call again, with plain values."
    : undefined;
}

export function readReply(
  raw: RawReply,
  request: ModelRequest,
  names: ToolNames,
  { model, ...tariff }: { model: string } & Parameters<typeof costOf>[2],
): ModelReply {
  const text = withoutThinking(raw.text);
  const ids = new Set<string>();
  const toolCalls = raw.calls.map((call, index) => {
    // Some servers send no id, or the same one for each call, and results are matched by it.
    // Nine letters and digits make one that every server takes back, Mistral's included.
    const id = call.id && !ids.has(call.id) ? call.id : randomUUID().slice(-9);
    ids.add(id);
    // The last call of a reply that was cut off is whole only if its own text shows that. Empty arguments
    // may not have been written yet, and ones that come parsed may have been mended.
    const isCut =
      raw.truncated && index === raw.calls.length - 1 && (isObject(call.args) || !asText(call.args).trim());
    return {
      id,
      name: names.inward(call.name ?? ""),
      args: isCut ? asText(call.args) : readArguments(call.args),
    };
  });
  const value = request.schema && findJson(text);
  const estimate = () => estimateUsage(request, { text: raw.text, toolCalls });
  const inputTokens = raw.inputTokens ?? estimate().inputTokens;
  const outputTokens = raw.outputTokens ?? estimate().outputTokens;
  const { cachedTokens } = raw;
  const cost = costOf({ ...raw, inputTokens, outputTokens }, raw.costUsd, tariff);
  const leak = leakIn(toolCalls, request);
  return {
    text: leak ? "(a call that could not be read)" : text,
    toolCalls: leak ? [] : toolCalls,
    ...((leak ?? raw.fault) && { fault: leak ?? raw.fault }),
    ...(value !== undefined && { value }),
    ...(raw.truncated && { truncated: true }),
    ...(raw.replay && !leak && { replay: raw.replay }),
    model,
    usage: { inputTokens, outputTokens, ...(cachedTokens && { cachedTokens }), ...cost },
  };
}
