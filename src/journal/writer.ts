import { setImmediate as nextTick } from "node:timers/promises";
import type { EventBody, RunEvent } from "../core/events.js";
import type { Batch, Lease, RunState, Store } from "../core/store.js";
import { Halt } from "./halt.js";
import { isWithin } from "./scope.js";

type Draft = Required<Omit<Batch, "state">>;

type Place = Pick<RunEvent, "step" | "agent"> & { time?: string };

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
  /** The run's state. It is written whole with the first and last batches; in between only its spending changes. */
  state(): Partial<RunState>;
  onEvent(event: RunEvent): void;
  /** Called when a commit has failed, after which nothing more can be written. */
  onBroken(error: unknown): void;
}

/** Writes what a run does, in order and under its lease. What is drafted in one tick commits together. */
export class Writer {
  private batch: Draft | undefined;
  private last: Promise<void> = Promise.resolve();
  private seq: number;
  private begun = false;
  /** The steps whose start is held back, outer ones first, each with the way to announce it. */
  private readonly asleep = new Map<string, () => void>();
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

  /** An event is of the present, unless `at.time` says when it happened. */
  emit(at: Place, body: EventBody): void {
    this.wake(at.step);
    this.draft.events.push(this.stamp(at, body, ++this.seq));
  }

  /** Holds `announce` back until something happens in this step or below it. */
  onWake(step: string, announce: () => void): void {
    this.asleep.set(step, announce);
  }

  /** Says that something has happened in this step, and so in those around it. */
  wake(step: string): void {
    for (const [path, announce] of this.asleep) {
      if (!isWithin(step, path)) continue;
      this.asleep.delete(path);
      announce();
    }
  }

  /** Drops what was held back for this step. Returns false if the step has woken. */
  leaveAsleep(step: string): boolean {
    return this.asleep.delete(step);
  }

  /** Resolves when all that has been drafted is stored. */
  flush(): Promise<void> {
    return this.last;
  }

  /** Writes the last event and gives the lease up, unless the run has had more than `seen` decisions. */
  async release(agent: string, last: EventBody, state: Partial<RunState>, seen?: number): Promise<boolean> {
    await this.flush();
    const event = this.stamp({ step: "", agent }, last, this.seq + 1);
    const batch = { events: [event], state: { ...this.hooks.state(), ...state } };
    const released = await this.store.release(this.lease, batch, seen);
    if (released) this.hooks.onEvent(event);
    return released;
  }

  private stamp(
    { step, agent, time = new Date().toISOString() }: Place,
    body: EventBody,
    seq: number,
  ): RunEvent {
    return { ...body, runId: this.lease.runId, seq, at: time, step, agent };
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
