import type { Failure } from "../core/errors.js";
import { Writer } from "../journal/writer.js";
import { type Engine, rowOf } from "./engine.js";
import { closeOpenStarts } from "./open-run.js";

/** The lease is not renewed, so it must outlast the reading of a long run's events. */
const ENDING_MS = 10_000;

/**
 * Ends a run that cannot be carried on, without opening it: as cancelled if somebody has asked for that, and
 * otherwise with this failure. `from` may hold its lease. Returns false if another driver does.
 */
export async function giveUp(engine: Engine, id: string, failure: Failure, from?: string): Promise<boolean> {
  const { store, holder, company } = engine;
  const lease = await store.claim(id, holder, ENDING_MS, from);
  if (!lease) return false;
  const row = await rowOf(engine, id);
  if (row.finishedAt !== null) return store.release(lease, {});
  const writer = new Writer(store, lease, row.seq, {
    state: () => ({ status: "running", wakeAt: null }),
    onEvent: (event) => engine.listeners.forEach((listener) => void listener(event)),
    onBroken() {},
  });
  if (row.status === "running") await closeOpenStarts(store, writer, row);
  writer.emit({ step: "", agent: row.agent }, { type: "run.started", resumed: row.seq > 0 });
  const status = row.cancelRequested ? "cancelled" : "failed";
  const error = row.cancelRequested ? undefined : company.setup.redact(failure);
  const last = { type: "run.finished", status, error, usage: row.usage } as const;
  return writer.release(row.agent, last, { status, error: error ?? null, finishedAt: Date.now() });
}
