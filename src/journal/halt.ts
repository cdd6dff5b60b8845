import { setTimeout as sleep } from "node:timers/promises";
import { isCadreError } from "../core/errors.js";

/** From the weakest to the strongest: when several steps halt, the run takes the strongest reason. */
const REASONS = ["waiting", "limit", "drain", "cancel", "lost"] as const;

/** Stops work without ending it. No step fails of a halt, and nothing may swallow one. */
export class Halt extends Error {
  override readonly name = "Halt";
  readonly reason: (typeof REASONS)[number];

  constructor(reason: Halt["reason"], message: string = reason) {
    super(message);
    this.reason = reason;
  }
}

/** A halt outranks any error, such as the time-out of a step further out. */
export function stronger(a: unknown, b: unknown): unknown {
  const rank = (error: unknown) => (error instanceof Halt ? REASONS.indexOf(error.reason) : -1);
  return a === undefined || rank(b) > rank(a) ? b : a;
}

export const isWaiting = (error: unknown): boolean => error instanceof Halt && error.reason === "waiting";

/** A store that is away is no step's failure: it halts the run, for the next driver to carry on. */
export const haltIfStoreIsAway = (error: unknown): unknown =>
  isCadreError(error) && error.code === "store_failed" && error.transient
    ? new Halt("lost", error.message)
    : error;

/** Call this first in a `catch`: it throws whatever is not the caught work's own failure. */
export function passHalts(error: unknown, signal: AbortSignal): void {
  const halt = haltIfStoreIsAway(error);
  if (halt instanceof Halt) throw halt;
  signal.throwIfAborted();
}

/** How often a fault that may pass is tried again, where a step's `retries` does not say. */
export const TRANSIENT_RETRIES = 3;

const LONGEST_BACKOFF_MS = 120_000;

export const isTransient = (error: unknown): boolean => isCadreError(error) && error.transient;

/** Doubles from a quarter of a second, with jitter, and is never less than the other side asked for. */
export function backoffMs(retry: number, error?: unknown): number {
  const asked = (isCadreError(error) && error.retryAfterMs) || 0;
  const own = 250 * 2 ** (retry - 1) * (1 + Math.random() / 2);
  return Math.round(Math.min(LONGEST_BACKOFF_MS, Math.max(asked, own)));
}

export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}
