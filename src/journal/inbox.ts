import type { PendingRow, RunRow, Store } from "../core/store.js";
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
  }

  get(id: string): PendingRow | undefined {
    return this.rows.get(id);
  }

  /** Raises the item unless it stands already. Throw what this returns. */
  waitFor(item: Omit<PendingRow, "runId">): Halt {
    if (!this.rows.has(item.id)) {
      const { id, kind, tool, question } = item;
      const row = { ...item, runId: this.runId };
      this.rows.set(id, row);
      this.writer.draft.pending.push(row);
      this.writer.emit(item, { type: "pending.raised", id, kind, tool, question });
    }
    this.awaited.add(item.id);
    return item.dueAt ? this.waitUntil(Date.parse(item.dueAt)) : new Halt("waiting");
  }

  waitUntil(time: number): Halt {
    this.wakeAt = Math.min(time, this.wakeAt ?? time);
    return new Halt("waiting");
  }

  /** Closes a question whose time has run out. An answer that got there first stands. */
  async expire(id: string): Promise<void> {
    await this.writer.flush();
    await this.store.decide(this.runId, [
      [id, { decision: { action: "expire" }, by: "cadre", at: Date.now() }],
    ]);
    await this.read();
  }

  /** Takes in new decisions, given the store's count of them, and times that have come. */
  async poll(decisions: number): Promise<void> {
    const due = this.wakeAt !== null && this.wakeAt <= Date.now();
    if (decisions > this.seen) await this.read();
    else if (!due) return;
    this.seen = Math.max(this.seen, decisions);
    this.stir();
  }

  /** Has every waiting step look again. */
  stir(): void {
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

  private async read(): Promise<void> {
    for (const row of await this.store.pending(this.runId)) if (row.decided) this.rows.set(row.id, row);
  }
}
