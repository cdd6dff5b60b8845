import { setImmediate as nextTick } from "node:timers/promises";
import type { EventBody, RunEvent } from "../core/events.js";
import type { Batch, Lease, RunState, Store } from "../core/store.js";
import { Halt } from "./halt.js";

type Draft = Required<Omit<Batch, "state">>;

const empty = (): Draft => ({
  events: [],
  records: [],
  results: [],
  effects: [],
  pending: [],
  onceDone: [],
  sync: false,
});

export interface WriterHooks {
  /** Written whole with the first batch and the last. In between, only what has been spent can change. */
  state(): Partial<RunState>;
  onEvent(event: RunEvent): void;
  /** Nothing more can be written. */
  onBroken(error: unknown): void;
}

/** Writes what a run does, in order and under its lease. What is drafted in one tick commits together. */
export class Writer {
  private batch: Draft | undefined;
  private last: Promise<void> = Promise.resolve();
  private seq: number;
  private begun = false;
  private readonly store: Store;
  private readonly lease: Lease;
  private readonly hooks: WriterHooks;

  constructor(store: Store, lease: Lease, seq: number, hooks: WriterHooks) {
    this.store = store;
    this.lease = lease;
    this.seq = seq;
    this.hooks = hooks;
  }

  /** The batch that commits next. */
  get draft(): Draft {
    if (this.batch) return this.batch;
    const batch = empty();
    this.batch = batch;
    this.last = this.last.then(() => nextTick()).then(() => this.commit(batch));
    this.last.catch(() => {});
    return batch;
  }

  emit(at: Pick<RunEvent, "step" | "agent">, body: EventBody): void {
    this.draft.events.push(this.stamp(at, body, ++this.seq));
  }

  /** Resolves when all that has been drafted is stored. */
  flush(): Promise<void> {
    return this.last;
  }

  /** Writes the last event and gives the lease up, unless the store refuses because of `seen`. */
  async release(agent: string, last: EventBody, state: Partial<RunState>, seen?: number): Promise<boolean> {
    await this.flush();
    const event = this.stamp({ step: "", agent }, last, this.seq + 1);
    const batch = { events: [event], state: { ...this.hooks.state(), ...state } };
    const released = await this.store.release(this.lease, batch, seen);
    if (released) this.hooks.onEvent(event);
    return released;
  }

  private stamp({ step, agent }: Pick<RunEvent, "step" | "agent">, body: EventBody, seq: number): RunEvent {
    return { ...body, runId: this.lease.runId, seq, at: new Date().toISOString(), step, agent };
  }

  private async commit(batch: Draft): Promise<void> {
    this.batch = undefined;
    const whole = this.hooks.state();
    // Setting a column rewrites its indexes, even to the same value.
    const state = this.begun ? { usage: whole.usage, activeMs: whole.activeMs } : whole;
    this.begun = true;
    try {
      await this.store.commit(this.lease, { ...batch, state });
    } catch (error) {
      this.hooks.onBroken(error);
      throw new Halt("lost");
    }
    for (const event of batch.events) this.hooks.onEvent(event);
  }
}
