import type { Decided, PendingRow, RunRow, Store } from "../core/store.js";
import { Halt } from "./halt.js";
import type { Writer } from "./writer.js";

/** What a run waits for: people's decisions, and times. */
export class Inbox {
  /** The items that work has stopped at, since this process took the run. */
  readonly awaited = new Set<string>();
  /** The earliest time at which some waiting step can go on by itself. */
  wakeAt: number | null = null;
  /** How many decisions have been read from the store. */
  seen: number;
  /** Goes up whenever waiting steps should look again. */
  news = 0;
  private rows: Map<string, PendingRow>;
  /** For each step's path, the last decision that a person made in that step or below it. */
  private readonly lastIn = new Map<string, Decided>();
  private readonly listeners = new Set<() => void>();
  private readonly store: Store;
  private readonly writer: Writer;
  private readonly runId: string;

  constructor(store: Store, writer: Writer, run: RunRow, rows: PendingRow[]) {
    this.store = store;
    this.writer = writer;
    this.runId = run.id;
    this.seen = run.decisions;
    this.rows = new Map(rows.map((row) => [row.id, row]));
    for (const row of rows) this.index(row);
  }

  get(id: string): PendingRow | undefined {
    return this.rows.get(id);
  }

  /** Notes what a step waits for, and raises the item unless it stands already. Steps use `wait.ts`. */
  suspend(item: Omit<PendingRow, "runId"> | undefined, until: number | undefined): Halt {
    if (item && !this.rows.has(item.id)) {
      const { id, kind, tool, question } = item;
      const row = { ...item, runId: this.runId };
      this.rows.set(id, row);
      this.writer.draft.pending.push(row);
      this.writer.emit(item, { type: "pending.raised", id, kind, tool, question });
    }
    if (item) this.awaited.add(item.id);
    if (until !== undefined) this.wakeAt = Math.min(until, this.wakeAt ?? until);
    return Object.assign(new Halt("waiting"), { forTime: !item });
  }

  /** Closes an item whose time has run out. A decision that got there first stands. */
  async expire(id: string): Promise<void> {
    await this.writer.flush();
    await this.store.decide(this.runId, [
      [id, { decision: { action: "expire" }, by: "cadre", at: Date.now() }],
    ]);
    await this.read();
  }

  /** Wakes the waiting steps if a time has come, or if the store counts more `decisions` than have been read. */
  async poll(decisions: number): Promise<void> {
    const due = this.wakeAt !== null && this.wakeAt <= Date.now();
    if (decisions > this.seen) await this.read();
    else if (!due) return;
    this.seen = Math.max(this.seen, decisions);
    this.wakeAll();
  }

  /** Has every waiting step look again. */
  wakeAll(): void {
    this.wakeAt = null;
    this.news++;
    for (const listener of this.listeners) listener();
  }

  /** Returns the way to stop listening. */
  onNews(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  decided(): PendingRow[] {
    return [...this.rows.values()].filter((row) => row.decided);
  }

  lastDecisionIn(step: string): Decided | undefined {
    return this.lastIn.get(step);
  }

  private index({ step, decided }: PendingRow): void {
    if (!decided || decided.decision.action === "expire") return;
    for (const { index } of step.matchAll(/[/[]|$/g)) {
      const path = step.slice(0, index);
      if ((this.lastIn.get(path)?.at ?? 0) <= decided.at) this.lastIn.set(path, decided);
    }
  }

  private async read(): Promise<void> {
    for (const row of await this.store.pending(this.runId)) {
      if (!row.decided) continue;
      this.rows.set(row.id, row);
      this.index(row);
    }
  }
}
