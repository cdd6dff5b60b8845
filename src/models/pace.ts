/*
 * One pace for each endpoint, shared by all the runs of a process. Calls go out freely until one is refused for
 * coming too soon. Then all of them hold off, and go on evenly spaced at the rate that the endpoint was seen to take.
 * That rate creeps up until the next refusal, and is forgotten after a minute without one.
 */
import { CadreError, isCadreError } from "../core/errors.js";

/**
 * How many calls may be out at first before anything is known of them. It is one run's usual `concurrency`.
 * The number doubles whenever that many in a row are taken while others wait, and starts again at a refusal.
 */
const FIRST_BURST = 16;
/** Refusals come at once, so a call that has been out for this long has been taken. */
const TAKEN_MS = 500;
const FIRST_HOLD_MS = 1000;
const LONGEST_HOLD_MS = 15_000;
/** A call does not wait in this process for a longer hold. It is refused here, and its run waits. */
const QUEUED_MS = 5000;
const FORGET_MS = 60_000;
/** A refusal after fewer calls than this says little. The rate then starts at two a second or more, and grows fast. */
const TELLING_CALLS = 4;

interface Sent {
  at: number;
  refused?: true;
}

export class Pace {
  readonly #queue = new Set<{ start(): void; refuse(error: CadreError): void }>();
  #timer: NodeJS.Timeout | undefined;
  #unproven = 0;
  #burst = FIRST_BURST;
  #takenInRow = 0;
  /** Calls a second, once there has been a refusal. */
  #rate: number | undefined;
  #guessing = false;
  #startedAt = Number.NEGATIVE_INFINITY;
  /** The calls since the rate was last worked out, or those of the last second while there is no rate. */
  #sent: Sent[] = [];
  /** In force from a refusal until the next call starts. */
  #hold: { until: number; error: CadreError } | undefined;
  #refusedAt = Number.NEGATIVE_INFINITY;
  /** Holds that have followed each other with no call taken in between. */
  #holds = 0;

  /** Makes the call in its turn. It must throw a `CadreError` with `outage: "busy"` if it is refused for its haste. */
  async keep<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    const sent = await this.#turn(signal);
    let open = true;
    const prove = (taken: boolean) => {
      if (!open) return;
      open = false;
      this.#unproven--;
      if (taken) this.#taken(sent);
      this.#advance();
    };
    // A busy process reads the refusals that have already come before it goes by the clock.
    const timer = setTimeout(() => setImmediate(prove, true), TAKEN_MS);
    try {
      const value = await call();
      prove(true);
      return value;
    } catch (error) {
      if (isCadreError(error) && error.outage) this.#refused(sent, error);
      throw error;
    } finally {
      clearTimeout(timer);
      prove(false);
    }
  }

  #turn(signal: AbortSignal): Promise<Sent> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.#queue.delete(waiter);
        signal.removeEventListener("abort", abort);
      };
      const abort = () => {
        leave();
        reject(signal.reason);
        this.#advance();
      };
      const waiter = {
        start: () => {
          leave();
          resolve(this.#start());
        },
        refuse(error: CadreError) {
          leave();
          reject(error);
        },
      };
      this.#queue.add(waiter);
      this.#advance();
      if (this.#queue.has(waiter)) signal.addEventListener("abort", abort);
    });
  }

  #advance(): void {
    clearTimeout(this.#timer);
    for (const waiter of this.#queue) {
      const now = performance.now();
      const heldMs = (this.#hold?.until ?? now) - now;
      if (this.#hold && heldMs > QUEUED_MS) {
        const { message, outage } = this.#hold.error;
        // The refused call may have been left in doubt, but this one is certainly not sent.
        const code =
          this.#hold.error.code === "model_unavailable" ? "model_unavailable" : "server_unavailable";
        waiter.refuse(
          new CadreError(code, message, { transient: true, outage, retryAfterMs: Math.ceil(heldMs) }),
        );
        continue;
      }
      const waitMs = Math.max(heldMs, this.#rate ? this.#startedAt + 1000 / this.#rate - now : 0);
      if (waitMs > 0) this.#timer = setTimeout(() => this.#advance(), waitMs);
      if (waitMs > 0 || this.#unproven >= this.#burst) return;
      waiter.start();
    }
  }

  #start(): Sent {
    const at = performance.now();
    if (at - this.#refusedAt > FORGET_MS) {
      this.#rate = undefined;
      while (this.#sent[0] && this.#sent[0].at < at - 1000) this.#sent.shift();
    } else if (this.#hold?.error.outage === "busy") this.#slowDown(at);
    this.#hold = undefined;
    this.#startedAt = at;
    this.#unproven++;
    const sent = { at };
    this.#sent.push(sent);
    return sent;
  }

  /** This waits for the end of the hold, when the calls that went out with the refused one have been heard of too. */
  #slowDown(now: number): void {
    const taken = this.#sent.filter(({ refused }) => !refused).length;
    const seen = (1000 * taken) / Math.max(1, now - (this.#sent[0]?.at ?? now));
    const rate = this.#rate;
    this.#sent = [];
    // An endpoint that takes nothing says nothing of its rate.
    if (rate !== undefined && taken === 0) return;
    this.#guessing = rate === undefined && taken < TELLING_CALLS;
    this.#rate = rate === undefined ? Math.max(seen, 2) : Math.min(0.9 * rate, Math.max(seen, rate / 3));
  }

  #taken({ at }: Sent): void {
    if (at <= this.#refusedAt) return;
    this.#holds = 0;
    if (this.#queue.size > 0 && ++this.#takenInRow === this.#burst) {
      this.#burst *= 2;
      this.#takenInRow = 0;
    }
    // Once it is no guess, the rate grows by a fiftieth for each call, and by no more than a tenth in a second.
    if (this.#rate) this.#rate += this.#guessing ? this.#rate / 4 : Math.min(this.#rate / 50, 0.1);
  }

  #refused(sent: Sent, error: CadreError): void {
    const now = performance.now();
    const askedMs = error.retryAfterMs;
    let holdMs = askedMs;
    if (error.outage === "busy") {
      sent.refused = true;
      this.#takenInRow = 0;
      this.#burst = FIRST_BURST;
      // The calls that were already out at the last refusal bring no news.
      if (sent.at > this.#refusedAt) {
        const first = this.#rate ? 1000 / this.#rate : FIRST_HOLD_MS;
        holdMs ??= Math.min(LONGEST_HOLD_MS, first * 2 ** this.#holds++);
        this.#refusedAt = now;
      }
    }
    if (holdMs !== undefined && now + holdMs > (this.#hold?.until ?? 0))
      this.#hold = { until: now + holdMs, error };
  }
}

const paces = new Map<string, Pace>();

/** `endpoint` names all that the other side counts calls by, such as a URL, a key and a model. */
export function paceOf(endpoint: string): Pace {
  const pace = paces.get(endpoint) ?? new Pace();
  paces.set(endpoint, pace);
  return pace;
}
