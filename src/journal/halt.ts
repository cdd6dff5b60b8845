import { type Failure, isCadreError } from "../core/errors.js";

/** From the weakest to the strongest: when several steps halt, the run takes the strongest reason. */
const REASONS = ["waiting", "outage", "limit", "drain", "cancel", "lost"] as const;

/** Stops work without ending it. A halt never fails a step, and no `catch` may swallow one. */
export class Halt extends Error {
  override readonly name = "Halt";
  readonly reason: (typeof REASONS)[number];
  /** What the run fails with, for an `outage`. */
  readonly failure: Failure | undefined;
  /** The work waits for a time alone, and for nobody's decision. */
  forTime = false;

  constructor(reason: Halt["reason"], message: string = reason, failure?: Failure) {
    super(message);
    this.reason = reason;
    this.failure = failure;
  }
}

/** A halt outranks any error, such as the time-out of a step further out. */
export function stronger(a: unknown, b: unknown): unknown {
  const rank = (error: unknown) => (error instanceof Halt ? REASONS.indexOf(error.reason) : -1);
  return a === undefined || rank(b) > rank(a) ? b : a;
}

export const isWaiting = (error: unknown): boolean => error instanceof Halt && error.reason === "waiting";

/** A store that cannot be reached is not the step's fault. It halts the run, and the next driver carries on. */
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
