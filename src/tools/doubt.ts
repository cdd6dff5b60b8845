// A write that gives no result may still have been made. These are the few things that prove it was not.
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { asText, isObject, shorten } from "../core/json.js";

/** Faults of finding a host, connecting or agreeing on TLS, all of which come before any request. */
const BEFORE_SENDING = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT.*|.*CERT.*)$/;

/**
 * The JSON-RPC codes with which a request is refused before it is carried out: it does not parse, is invalid,
 * has an unknown method, wrong parameters or wrong headers, or needs a capability, a protocol version or a
 * sign-in that we lack. Any other, such as -32001 (time-out) or -32603 (internal error), can follow the work.
 */
const REFUSALS = [-32700, -32600, -32601, -32602, -32020, -32021, -32022, -32042];

/** The words with which errors tell of a lost answer, where a wrapper has kept only their message. */
const LOST_ANSWER =
  /timed?[ -]?out|hang up|ECONNRESET|EPIPE|fetch failed|connection (was )?(lost|reset|closed)|bad gateway|internal server error|service (temporarily )?unavailable/i;

/** A server's fault by its number. One that a unit or decimals follow, or that no such word leads up to, is an amount. */
const SERVER_STATUS =
  /\b(HTTP|status)\D{0,8}5\d\d\b|(^|\b(failed|error|code|returned|responded|answered|got)( with)?\W{1,3})5[0-2]\d(?=\s*($|[:;({<)\]-]|[.,](?!\d)|status|error|server|from|not implemented))/i;

const tellsOfLostAnswer = (words: string): boolean => LOST_ANSWER.test(words) || SERVER_STATUS.test(words);

type Cause = Error & { code?: unknown; syscall?: string; status?: unknown; data?: { cause?: unknown } };

/** An error and its causes, from the outside in. The MCP client keeps a cause under `data`. */
export function* causes(error: unknown): Generator<Cause> {
  for (let depth = 0, at = error; at instanceof Error && depth < 8; depth++) {
    yield at;
    at = at.cause ?? (at as Cause).data?.cause;
  }
}

export const neverConnected = (error: unknown): boolean =>
  [...causes(error)].some(({ syscall, code }) => syscall === "connect" || BEFORE_SENDING.test(String(code)));

/** Gateways answer 408 and 499 when they have given up on a request that they had passed on. */
export const refusedByHttp = (status: unknown): boolean =>
  typeof status === "number" && status < 500 && status !== 408 && status !== 499;

/** The SDKs use the code for wrong parameters also when they check a tool's output, after it has run. */
export const refusedByRpc = (code: unknown, message: string): boolean =>
  REFUSALS.includes(code as number) && !/output (validation|schema)|structured content/i.test(message);

/** Whether an `isError` result only passes on a protocol error that is no refusal, as the TypeScript SDK does. */
export function relaysFault(text: string): boolean {
  const [, code] = /^MCP error (-?\d+):/.exec(text) ?? [];
  return code !== undefined && !refusedByRpc(Number(code), text);
}

export const saysUnknown = (meta: unknown): boolean => isObject(meta) && meta["cadre/outcome"] === "unknown";

/** The language's own errors are accidents, which can happen at any point in a function. */
const ACCIDENTS = [TypeError, RangeError, SyntaxError, ReferenceError, DOMException];

/** An error that holds nothing but its author's words is the way in which a function says that it has failed. */
function isOwnWords(error: unknown): boolean {
  if (tellsOfLostAnswer(messageOf(error))) return false;
  if (!(error instanceof Error)) return typeof error === "string";
  if (ACCIDENTS.some((kind) => error instanceof kind) || /timeout|abort/i.test(error.name)) return false;
  return Object.getOwnPropertyNames(error).every((key) => ["name", "message", "stack"].includes(key));
}

/** `@langchain/mcp-adapters` throws a server's `isError` result, or else wraps whatever went wrong. */
function isAdapterRefusal({ name, message, result }: Error & { result?: unknown }): boolean {
  if (name !== "ToolException") return false;
  if (!isObject(result)) return message.startsWith("Invalid arguments for MCP tool");
  const [first] = Array.isArray(result.content) ? result.content : [];
  return !saysUnknown(result._meta) && !relaysFault(isObject(first) ? asText(first.text) : "");
}

function changedNothing(error: unknown): boolean {
  if (neverConnected(error)) return true;
  for (const cause of causes(error)) {
    const status = cause.status ?? Reflect.get(cause, "statusCode");
    if (refusedByRpc(cause.code, cause.message) || isAdapterRefusal(cause)) return true;
    if (refusedByHttp(status) && Number(status) >= 400) return true;
  }
  return !(error instanceof Error && error.name === "ToolException") && isOwnWords(error);
}

/** The error for a call that went wrong. It is a failure only where it is `certain` that nothing has changed. */
export const faultOf = (name: string, said: string, certain: boolean, cause?: unknown): CadreError =>
  certain
    ? new CadreError("tool_failed", `${name} failed: ${shorten(said, 2000)}`, { cause })
    : new CadreError("connection_lost", `${name} did not confirm the call: ${shorten(said, 2000)}`, {
        cause,
      });

/** What is known of a call to code in this process, which threw `error`. A `CadreError` speaks for itself. */
export function thrownFault(name: string, error: unknown, readOnly: boolean): CadreError {
  if (isCadreError(error)) return error;
  return faultOf(name, messageOf(error), readOnly || changedNothing(error), error);
}
