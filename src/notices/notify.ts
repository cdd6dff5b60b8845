import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageOf } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import { personNamed } from "../runs/credentials.js";
import type { Engine } from "../runs/engine.js";
import { type Channel, channelsOf, notifyFor } from "./channels.js";
import { attempt, deliveryKey } from "./delivery.js";
import { type Notice, runNotice } from "./notices.js";
import { parkedNotices } from "./parked.js";
import { contactsOf, personalNotices } from "./personal.js";

const OWED = "notices.owed";
/** A pause this short is waited out. After a longer one, the next sweep of any process takes the notice up. */
const SHORT_PAUSE_MS = 2000;
const CLOSING_MS = 15_000;
const MOST_AT_ONCE = 16;

/**
 * A watch is stored as a driver takes a run up, and so before there is any news: a process that dies as
 * its run fails leaves the watch for the next one to find.
 */
type Owed = { version: 1 } & ({ watch: string } | { notice: Notice; channel: Channel });

/** Sends notices, apart from the runs that they are about: nothing here can fail a run or hold one up. */
class Courier {
  onProblem: ((message: string) => void) | undefined;
  private readonly engine: Engine;
  private readonly tasks = new Map<string, Promise<void>>();
  /** For each run that this process drives, a promise of the key under which its watch was stored, if it has one. */
  private readonly watches = new Map<string, Promise<string | undefined>>();
  private readonly closing = new AbortController();
  private readonly limit = pLimit(MOST_AT_ONCE);
  private sweptAt = 0;

  constructor(engine: Engine) {
    this.engine = engine;
    setMaxListeners(0, this.closing.signal);
  }

  readonly hear = ({ type, runId, seq }: RunEvent): void => {
    if (type === "run.started" && this.isWanted()) {
      const watching = this.watch(runId, seq);
      this.watches.set(runId, watching);
      this.start(`store ${runId}/${seq}`, () => watching);
    }
    const watching = type === "run.finished" ? this.watches.get(runId) : undefined;
    if (!watching) return;
    this.watches.delete(runId);
    this.start(`end ${runId}/${seq}`, async () => {
      const key = await watching.catch(() => undefined);
      await this.resolve(key, runId);
      // Where no server runs, each run takes up what earlier ones could not deliver.
      if (Date.now() - this.sweptAt > SHORT_PAUSE_MS) await this.sweep();
    });
  };

  /** Resolves once the notice is stored, for each channel that wants it. Posting it again sends nothing. */
  async post(given: Notice): Promise<void> {
    const { company, store } = this.engine;
    const notify = notifyFor(company.setup, given.graph);
    // `on` chooses what the shared receivers hear. Only an empty one keeps approvers from being told too.
    if (notify.on && (given.to ? notify.on.length === 0 : !notify.on.includes(given.occasion))) return;
    const notice = { ...company.setup.redact(given), key: given.key, to: given.to };
    const channels = given.to ? contactsOf(personNamed(this.engine, given.to.name)) : channelsOf(notify);
    for (const channel of channels) {
      const owed: Owed = { version: 1, notice, channel };
      await store.documents.put(OWED, deliveryKey(notice, channel), owed);
      this.takeUp(deliveryKey(notice, channel), owed);
    }
  }

  /** Takes up whatever any process has left owed. A process with no `notify` leaves it to those that have. */
  async sweep(): Promise<void> {
    if (!this.isWanted()) return;
    this.sweptAt = Date.now();
    for (const [key, owed] of (await this.engine.store.documents.list(OWED)) as [string, Owed][]) {
      if (owed.version === 1) this.takeUp(key, owed);
    }
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.closing.abort(), CLOSING_MS);
    while (this.tasks.size > 0) await Promise.all(this.tasks.values());
    clearTimeout(timer);
  }

  private isWanted(): boolean {
    const { settings, organisation } = this.engine.company.setup;
    return (
      !!settings.notify ||
      this.reachesPeople() ||
      Object.values(organisation.graphs).some((graph) => graph.notify)
    );
  }

  private reachesPeople(): boolean {
    return Object.values(this.engine.company.setup.settings.people).some(
      (person) => contactsOf(person).length > 0,
    );
  }

  private async watch(runId: string, seq: number): Promise<string | undefined> {
    const { store, company } = this.engine;
    const row = await store.getRun(runId);
    if (channelsOf(notifyFor(company.setup, row?.job.graph)).length === 0 && !this.reachesPeople())
      return undefined;
    // Each turn has its own key, so that clearing an old watch never clears a new one.
    const key = `watch ${runId}/${seq}`;
    await store.documents.put(OWED, key, { version: 1, watch: runId } satisfies Owed);
    return key;
  }

  private takeUp(key: string, owed: Owed): void {
    if (this.closing.signal.aborted) return;
    this.start(key, () =>
      "watch" in owed ? this.resolve(key, owed.watch) : this.deliver(key, owed.notice, owed.channel),
    );
  }

  private async resolve(key: string | undefined, runId: string): Promise<void> {
    const { store } = this.engine;
    const row = await store.getRun(runId);
    if (row?.status === "running") return;
    const notice = row && (await runNotice(this.engine, row));
    if (notice) await this.post(notice);
    for (const parked of row ? await parkedNotices(this.engine, row) : []) await this.post(parked);
    for (const personal of row ? await personalNotices(this.engine, row) : []) await this.post(personal);
    if (key) await store.documents.delete(OWED, key);
  }

  private async deliver(key: string, notice: Notice, channel: Channel): Promise<void> {
    const { signal } = this.closing;
    for (;;) {
      const progress = await this.limit(() =>
        signal.aborted ? undefined : attempt(this.engine, notice, channel, signal),
      );
      if (!progress) return;
      const { status, tried, at, error } = progress;
      const pauseMs = at - Date.now();
      if (status === "pending" && pauseMs <= SHORT_PAUSE_MS && !signal.aborted) {
        await sleep(Math.max(0, pauseMs));
        continue;
      }
      if (status !== "pending") await this.engine.store.documents.delete(OWED, key);
      if (!tried || !error) return;
      const next = status === "failed" ? "It is given up." : "A server, or a later run, will try again.";
      return this.report(`The notice "${notice.subject}" was not sent by ${channel}. ${error} ${next}`);
    }
  }

  private start(name: string, work: () => Promise<unknown>): void {
    if (this.tasks.has(name)) return;
    const task = work().then(
      () => {},
      (error) => this.report(`A notice is held up. ${messageOf(error)}`),
    );
    this.tasks.set(
      name,
      task.finally(() => this.tasks.delete(name)),
    );
  }

  private report(message: string): void {
    const text = this.engine.company.setup.redact(message);
    if (this.onProblem) this.onProblem(text);
    else process.emitWarning(text, "CadreWarning");
  }
}

const couriers = new WeakMap<Engine, Courier>();

export function courierOf(engine: Engine): Courier {
  const courier = couriers.get(engine) ?? new Courier(engine);
  couriers.set(engine, courier);
  return courier;
}

/** Sends the notices of the runs that this engine drives. Returns a function that waits for those on their way. */
export function sendNotices(engine: Engine): () => Promise<void> {
  const courier = courierOf(engine);
  engine.listeners.add(courier.hear);
  return () => courier.close();
}
