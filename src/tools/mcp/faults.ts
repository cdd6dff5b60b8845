import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError, SseError } from "@modelcontextprotocol/client";
import { CadreError, messageOf } from "../../core/errors.js";
import { shorten } from "../../core/json.js";
import { type Call, TOO_LARGE, timedOut, unusable } from "../source.js";
import { ChildTransport, NotSent } from "./stdio.js";

/** Codes of the errors that our transport puts in the place of an answer that never came. */
export const STREAM_ENDED = -39_001;
export const STREAM_OVERFLOWED = -39_002;

/** Faults of finding a host, connecting or agreeing on TLS, all of which come before any request. */
const BEFORE_SENDING = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT.*|.*CERT.*)$/;

function* causes(error: unknown): Generator<Error & { code?: unknown; syscall?: string }> {
  for (let depth = 0, at = error; at instanceof Error && depth < 8; depth++) {
    yield at;
    at =
      at.cause ?? (at instanceof SdkError ? (at.data as { cause?: unknown } | undefined)?.cause : undefined);
  }
}

export function statusOf(error: unknown): number | undefined {
  for (const cause of causes(error)) {
    if (cause instanceof SdkHttpError) return cause.status;
    if (cause instanceof SseError) return cause.code;
    // The SSE transport gives the status of a refused request in words only.
    const [, status] = /^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(cause.message) ?? [];
    if (status) return Number(status);
  }
  return undefined;
}

export const unreachable = (error: unknown): boolean =>
  [...causes(error)].some(
    (cause) =>
      cause instanceof NotSent || cause.syscall === "connect" || BEFORE_SENDING.test(String(cause.code)),
  );

export const overflowed = (error: unknown): boolean =>
  [...causes(error)].some(
    ({ code }) => code === STREAM_OVERFLOWED || code === "UND_ERR_RES_EXCEEDED_MAX_SIZE",
  );

export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

export const refusesUs = (status: number | undefined): boolean => status === 401 || status === 403;

/** The innermost cause, as a clause. */
export function reasonOf(error: unknown): string {
  const status = statusOf(error);
  if (refusesUs(status)) return `it refused our credentials (HTTP ${status}). Check the headers in its entry`;
  const inner = [...causes(error)].at(-1);
  const text = shorten((inner?.message || String(inner?.code ?? error)).replace(/\s+/g, " "), 300);
  return `${status ? `HTTP ${status}: ` : ""}${text.replace(/[. ]+$/, "")}`;
}

/** Says what is known of a call that got no result. Whatever is in doubt may have taken effect. */
export async function callFault(name: string, cause: unknown, call: Call, transport: unknown) {
  if (isTimeout(cause)) return timedOut(name, call.timeoutMs);
  const local = transport instanceof ChildTransport ? transport : undefined;
  if (local?.overflowed || overflowed(cause)) return unusable(name, TOO_LARGE, call, cause);
  if (cause instanceof ProtocolError && cause.code !== STREAM_ENDED) {
    return new CadreError("tool_failed", `${name} failed: ${shorten(messageOf(cause), 2000)}`, { cause });
  }
  const status = statusOf(cause);
  if (unreachable(cause) || (status !== undefined && status < 500)) {
    const message = `${name} was not called: ${reasonOf(cause)}.`;
    return new CadreError("server_unavailable", message, { cause, transient: !refusesUs(status) });
  }
  const closed = cause instanceof SdkError && cause.code === SdkErrorCode.ConnectionClosed;
  if (cause instanceof SdkError && !closed && !status) return unusable(name, reasonOf(cause), call, cause);
  const reason =
    local && closed ? `${await local.child.ended}.${local.child.lastWords}` : `${reasonOf(cause)}.`;
  const message = `The server was lost before ${name} answered: ${reason}`;
  return new CadreError("connection_lost", message, { cause, transient: true });
}
