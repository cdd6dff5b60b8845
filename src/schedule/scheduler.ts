import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../core/errors.js";
import type { Organisation } from "../core/organisation.js";
import { hasEnded } from "../core/run.js";
import { createRun } from "../runs/create.js";
import { announceQueued, type Engine } from "../runs/engine.js";
import { advance, isOpen, LEDGERS, type Ledger, readLedger, settled } from "./ledger.js";
import { missedNotices } from "./notices.js";
import { courierOf } from "./notify.js";
import { type Timetable, timetablesOf } from "./timetable.js";

/** Starts the run of each slot. Any number of schedulers may share a store. */
export class Scheduler {
  private readonly engine: Engine;
  private organisation: Organisation | undefined;
  /** Each timetable, and when it next needs the store: an idle one costs a comparison. */
  private wakes = new Map<Timetable, number>();

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Does what is due. A fault in one schedule holds up no other. */
  async tick(): Promise<void> {
    await this.followEdits();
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
      if (!timetables.some((timetable) => timetable.key === key)) await store.documents.delete(LEDGERS, key);
    }
    this.wakes = new Map(timetables.map((timetable) => [timetable, 0]));
    this.organisation = organisation;
  }

  /** Decides first and acts afterwards, so that what a dead process decided is done by the next. */
  private async attend(timetable: Timetable): Promise<Ledger> {
    const { store } = this.engine;
    for (;;) {
      const stored = await readLedger(store, timetable);
      const next = await this.step(timetable, stored);
      if (isDeepStrictEqual(next, stored)) return next;
      await store.documents.swap(LEDGERS, timetable.key, stored, next);
    }
  }

  private async step(timetable: Timetable, ledger: Ledger | undefined): Promise<Ledger> {
    if (!ledger) return { version: 1, through: Date.now(), slots: [] };
    if (ledger.slots.some(({ owed }) => owed)) {
      await this.pay(timetable, ledger);
      return settled(ledger);
    }
    const last = ledger.lastRun === undefined ? undefined : await this.engine.store.getRun(ledger.lastRun);
    return advance(timetable, ledger, Date.now(), last && !hasEnded(last.status) ? last : undefined);
  }

  /** May be done twice: a run's id and a notice's key both come from the slot. */
  private async pay(timetable: Timetable, { slots }: Ledger): Promise<void> {
    const { graph, timezone, schedule } = timetable;
    const owed = slots.filter((slot) => slot.owed);
    for (const { at, runId: id } of owed) {
      if (id === undefined) continue;
      const slot = { at: new Date(at).toISOString(), timezone };
      const { created } = await createRun(this.engine, { graph, inputs: schedule.inputs, id, slot });
      if (created) announceQueued(this.engine, id);
    }
    for (const notice of missedNotices(timetable, owed)) await courierOf(this.engine).post(notice);
  }
}
