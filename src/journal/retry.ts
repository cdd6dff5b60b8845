// The one retry policy. Steps, an employee's retry edge and single calls all ask it when to try again.
// An outage of a model or a server does not come here, unless its step handles failure itself: see `outage.ts`.
import { setTimeout as sleep } from "node:timers/promises";
import { errorCodes, failureOf, isCadreError } from "../core/errors.js";
import { type ContextWith, emit } from "./context.js";

/** How often a fault that may pass is tried again, where nobody has set a number of retries. */
export const TRANSIENT_RETRIES = 3;
const FIRST_DELAY_MS = 250;
/** No pause in a process is longer than this. */
export const LONGEST_DELAY_MS = 120_000;
/** An unattended run holds its process through a pause of up to this long. */
export const IN_PLACE_MS = 5000;

type Context = ContextWith<"writer" | "redact">;

export const isTransient = (error: unknown): boolean => isCadreError(error) && error.transient;

/**
 * Whether another attempt follows attempt number `attempt`, counted from 1, which failed with `error`.
 * With a number of `retries`, any failure is tried again that often, unless it is final. Without one, a failure
 * that asks for a long wait is not tried again, since only a step can wait without a process.
 */
export function willRetry(error: unknown, attempt: number, retries?: number): boolean {
  if (isCadreError(error) && errorCodes[error.code].final) return false;
  const soon = isCadreError(error) && error.transient && (error.retryAfterMs ?? 0) <= LONGEST_DELAY_MS;
  return attempt <= (retries ?? (soon ? TRANSIENT_RETRIES : 0));
}

/** The delay doubles, has jitter, and is never less than the other side asked for. Rework starts at once. */
export function delayAfter(error: unknown, attempt: number): number {
  const { code, retryAfterMs = 0 } = isCadreError(error) ? error : {};
  if (code === "review_failed") return 0;
  const own = FIRST_DELAY_MS * 2 ** (attempt - 1) * (1 + Math.random() / 2);
  return Math.round(Math.max(retryAfterMs, Math.min(LONGEST_DELAY_MS, own)));
}

/** Announces that a failed attempt is tried again, and returns how many milliseconds to `pause` first. */
export function announceRetry(ctx: Context, error: unknown, attempt: number): number {
  const delayMs = delayAfter(error, attempt);
  emit(ctx, { type: "step.retried", attempt: attempt + 1, error: failureOf(error, ctx.step), delayMs });
  return delayMs;
}

export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Retries a call that has no retry edge or step of its own. */
export async function withRetries<T>(ctx: Context, call: (attempt: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call(attempt);
    } catch (error) {
      if (!willRetry(error, attempt)) throw error;
      await pause(announceRetry(ctx, error, attempt), ctx.signal);
    }
  }
}
