import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError, SseError } from "@modelcontextprotocol/client";
import { CadreError, type ErrorDetails } from "../../core/errors.js";
import { shorten } from "../../core/json.js";
import { causes, faultOf, neverConnected, refusedByHttp, refusedByRpc } from "../doubt.js";
import { type Call, TOO_LARGE, timedOut, unusable } from "../source.js";
import { ChildTransport, NotSent } from "./stdio.js";

/** Codes of the errors that our transport puts in the place of an answer that never came. */
export const STREAM_ENDED = -39_001;
export const STREAM_OVERFLOWED = -39_002;

/** A 429 or a 503. Our fetch throws it, since the client's own error would not keep the wait that it asks for. */
export class TurnedAway extends Error {
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, retryAfterMs: number | undefined) {
    super(status === 429 ? "too many requests" : "service unavailable");
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export function statusOf(error: unknown): number | undefined {
  for (const cause of causes(error)) {
    if (cause instanceof SdkHttpError || cause instanceof TurnedAway) return cause.status;
    if (cause instanceof SseError) return cause.code;
    // The SSE transport gives the status of a refused request in words only.
    const [, status] = /^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(cause.message) ?? [];
    if (status) return Number(status);
  }
  return undefined;
}

export const unreachable = (error: unknown): boolean =>
  neverConnected(error) || [...causes(error)].some((cause) => cause instanceof NotSent);

export const overflowed = (error: unknown): boolean =>
  [...causes(error)].some(
    ({ code }) => code === STREAM_OVERFLOWED || code === "UND_ERR_RES_EXCEEDED_MAX_SIZE",
  );

export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

const refusesUs = (status: number | undefined): boolean => status === 401 || status === 403;

/** The outage that a fault shows, if it shows one, and the wait that the server asked for. */
export function outageIn(error: unknown): Pick<ErrorDetails, "outage" | "retryAfterMs"> {
  const status = statusOf(error);
  const { retryAfterMs } = [...causes(error)].find((cause) => cause instanceof TurnedAway) ?? {};
  if (status === 429) return { outage: "busy", retryAfterMs };
  if (status === 502 || status === 503 || status === 504) return { outage: "down", retryAfterMs };
  return neverConnected(error) ? { outage: "silent" } : {};
}

/** The error for a call that is known not to have been made. */
export const notCalled = (name: string, cause: unknown): CadreError =>
  new CadreError("server_unavailable", `${name} was not called: ${reasonOf(cause)}.`, {
    cause,
    transient: !refusesUs(statusOf(cause)),
    ...outageIn(cause),
  });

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
    return faultOf(name, cause.message, call.readOnly || refusedByRpc(cause.code, cause.message), cause);
  }
  const status = statusOf(cause);
  if (unreachable(cause) || refusedByHttp(status)) return notCalled(name, cause);
  const closed = cause instanceof SdkError && cause.code === SdkErrorCode.ConnectionClosed;
  if (cause instanceof SdkError && !closed && !status) return unusable(name, reasonOf(cause), call, cause);
  const reason =
    local && closed ? `${await local.child.ended}.${local.child.lastWords}` : `${reasonOf(cause)}.`;
  const message = `The server was lost before ${name} answered: ${reason}`;
  return new CadreError("connection_lost", message, { cause, transient: true, ...outageIn(cause) });
}
