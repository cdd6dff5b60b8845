import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../core/errors.js";
import type { Organisation } from "../core/organisation.js";
import { pausesOf } from "../core/pauses.js";
import { hasEnded } from "../core/run.js";
import { missedNotices } from "../notices/notices.js";
import { courierOf } from "../notices/notify.js";
import { createRun } from "../runs/create.js";
import { announceQueued, type Engine } from "../runs/engine.js";
import { advance, isOpen, readSlotLog, SLOT_LOGS, type SlotLog, settled } from "./slots.js";
import { type Timetable, timetablesOf } from "./timetable.js";

/** Starts the run of each slot. Any number of schedulers may share a store. */
export class Scheduler {
  private readonly engine: Engine;
  private organisation: Organisation | undefined;
  /** Each timetable, with the time at which it next needs the store. Until then no query is made for it. */
  private wakes = new Map<Timetable, number>();
  private tickedAt = 0;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Does what is due. A fault in one schedule holds up no other. */
  async tick(): Promise<void> {
    await this.followEdits();
    // The times to wake at mean nothing once the clock has gone back.
    if (Date.now() < this.tickedAt) for (const timetable of this.wakes.keys()) this.wakes.set(timetable, 0);
    this.tickedAt = Date.now();
    const faults: string[] = [];
    for (const [timetable, wakeAt] of this.wakes) {
      if (wakeAt > Date.now() || this.engine.closing) continue;
      try {
        const { slots, through } = await this.attend(timetable);
        const [next = Number.POSITIVE_INFINITY] = timetable.first(1, through);
        this.wakes.set(timetable, slots.some(isOpen) ? 0 : next);
      } catch (error) {
        faults.push(`The schedule of ${timetable.graph} is held up. ${messageOf(error)}`);
      }
    }
    if (faults.length > 0 && !this.engine.closing) throw new Error(faults.join("\n"));
  }

  private async followEdits(): Promise<void> {
    const { company, store } = this.engine;
    const { organisation } = company.setup;
    if (organisation === this.organisation) return;
    const timetables = timetablesOf(organisation);
    // A schedule that is taken out and put back has missed nothing in between.
    for (const { key } of this.wakes.keys()) {
      if (!timetables.some((timetable) => timetable.key === key))
        await store.documents.delete(SLOT_LOGS, key);
    }
    this.wakes = new Map(timetables.map((timetable) => [timetable, 0]));
    this.organisation = organisation;
  }

  /** Stores each decision before acting on it, so that another process can act on it if this one dies. */
  private async attend(timetable: Timetable): Promise<SlotLog> {
    const { store } = this.engine;
    for (;;) {
      const stored = await readSlotLog(store, timetable);
      const next = await this.step(timetable, stored);
      if (isDeepStrictEqual(next, stored)) return next;
      await store.documents.swap(SLOT_LOGS, timetable.key, stored, next);
    }
  }

  private async step(timetable: Timetable, log: SlotLog | undefined): Promise<SlotLog> {
    if (!log) return { version: 1, through: Date.now(), slots: [] };
    if (log.slots.some(({ owed }) => owed)) {
      await this.pay(timetable, log);
      return settled(log);
    }
    const last = log.lastRun === undefined ? undefined : await this.engine.store.getRun(log.lastRun);
    const pauses = await pausesOf(this.engine.store, timetable.graph);
    return advance(timetable, log, Date.now(), last && !hasEnded(last.status) ? last : undefined, pauses);
  }

  /** This is safe to repeat, because a run's id and a notice's key both come from the slot. */
  private async pay(timetable: Timetable, { slots }: SlotLog): Promise<void> {
    const owed = slots.filter((slot) => slot.owed);
    for (const { at, runId: id } of owed) {
      if (id === undefined) continue;
      const { created } = await createRun(this.engine, { ...timetable.jobAt(at), id });
      if (created) announceQueued(this.engine, id);
    }
    for (const notice of missedNotices(timetable, owed)) await courierOf(this.engine).post(notice);
  }
}
