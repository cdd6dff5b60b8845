import { Tiktoken } from "js-tiktoken/lite";
import o200k from "js-tiktoken/ranks/o200k_base";
import type { Exchange } from "./model.js";
import { type Body, type Reply, replyText, textOf } from "./prompt.js";

const encoding = new Tiktoken(o200k);

/** What chat templates put around each message. */
const FRAME = [-1, -1, -1];

export const completionTokens = (reply: Reply): number => encoding.encode(replyText(reply)).length;

/** In the order in which providers cache them: tool schemas, the response format, then the messages. */
function promptTokens({ tools, response_format: format, messages }: Body): number[] {
  const schemas = [tools?.length ? tools : undefined, format].map((part) => JSON.stringify(part) ?? "");
  return [
    ...schemas.flatMap((schema) => encoding.encode(schema)),
    ...messages.flatMap((message) => [...FRAME, ...encoding.encode(textOf(message))]),
  ];
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The longest chain of calls in which each was made after the one before it was answered. */
export function depthOf(log: Exchange[]): number {
  let depth = 0;
  let free = Number.NEGATIVE_INFINITY;
  for (const { askedAt, answeredAt } of log.toSorted((a, b) => a.answeredAt - b.answeredAt)) {
    if (askedAt < free) continue;
    free = answeredAt;
    depth++;
  }
  return depth;
}

export function costOf(log: Exchange[]) {
  return {
    calls: log.length,
    prompt: sum(log.map(({ body }) => promptTokens(body).length)),
    completion: sum(log.map(({ reply }) => completionTokens(reply))),
    depth: depthOf(log),
  };
}

function sharedStart(a: number[], b: number[]): number {
  const differs = a.findIndex((token, at) => token !== b[at]);
  return differs < 0 ? a.length : differs;
}

/** What stands before the conversation. */
const headOf = ({ tools, response_format: format, messages }: Body) =>
  JSON.stringify([tools, format, messages.filter(({ role }) => role === "system")]);

/**
 * `cached`: the tokens with which the prompts of `log` begin as one answered before them did, in this run or
 * the `earlier` one. `stable`: the calls whose schemas and system messages the earlier run sent too.
 */
export function stabilityOf(earlier: Exchange[], log: Exchange[]) {
  const prompts = [...earlier, ...log].map((exchange) => ({
    ...exchange,
    tokens: promptTokens(exchange.body),
  }));
  const hits = prompts.slice(earlier.length).map(({ askedAt, tokens }) => {
    const before = prompts.filter(({ answeredAt }) => answeredAt <= askedAt);
    return Math.max(0, ...before.map((other) => sharedStart(tokens, other.tokens)));
  });
  const heads = new Set(earlier.map(({ body }) => headOf(body)));
  return { cached: sum(hits), stable: log.filter(({ body }) => heads.has(headOf(body))).length };
}
