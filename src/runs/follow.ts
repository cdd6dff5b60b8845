import { setTimeout as sleep } from "node:timers/promises";
import { isCadreError } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import { hasEnded } from "../core/run.js";
import { drive, LEASE_MS, type Reopening } from "./drive.js";
import { type Engine, rowOf } from "./engine.js";

const POLL_MS = 200;
const PAGE = 1000;

/** Asks whoever holds the run to stop, or stops it here if nobody does. Waits for that, within reason. */
export async function cancel(engine: Engine, id: string): Promise<void> {
  await rowOf(engine, id);
  await engine.store.requestCancel(id);
  await engine.driving.get(id)?.poll();
  const deadline = Date.now() + 2 * LEASE_MS;
  while (!(await drive(engine, id)) && Date.now() < deadline && !engine.closing) await sleep(POLL_MS / 4);
}

export interface Carrying {
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  reopening?: Reopening;
}

/** Drives a run until it ends or waits. While another driver has it, follows it instead, ready to take over. */
export async function carryOn(
  engine: Engine,
  id: string,
  { signal, onEvent, reopening }: Carrying,
): Promise<void> {
  const { store } = engine;
  const tell = teller(id, onEvent ? (await rowOf(engine, id)).seq : 0, onEvent);
  const stop = () =>
    void store
      .requestCancel(id)
      .then(() => engine.driving.get(id)?.poll())
      .catch(() => {});
  if (onEvent) engine.listeners.add(tell.hear);
  signal?.addEventListener("abort", stop);
  try {
    if (signal?.aborted) await store.requestCancel(id);
    for (let again = reopening; ; again = undefined) {
      const driven = await drive(engine, id, again).catch((error) => {
        if (isCadreError(error) && error.code === "lease_lost") return false;
        throw error;
      });
      if (!driven)
        await Promise.race([
          sleep(POLL_MS),
          ...(engine.driving.has(id) ? [engine.driving.get(id)?.done] : []),
        ]);
      const row = driven || engine.closing ? undefined : await rowOf(engine, id);
      if (onEvent && (!driven || tell.behind()))
        for (const event of await store.events(id, tell.seq())) tell.hear(event);
      if (!row || hasEnded(row.status) || (row.status === "waiting" && row.holder === null))
        return tell.finish();
    }
  } finally {
    engine.listeners.delete(tell.hear);
    signal?.removeEventListener("abort", stop);
  }
}

/** Passes on each of a run's events once and in order. A listener that throws does not disturb the run. */
function teller(runId: string, after: number, onEvent?: (event: RunEvent) => void) {
  let seq = after;
  let latest = after;
  const thrown: unknown[] = [];
  return {
    seq: () => seq,
    behind: () => latest > seq || seq === after,
    hear(event: RunEvent): void {
      if (event.runId !== runId) return;
      latest = Math.max(latest, event.seq);
      if (event.seq !== seq + 1) return;
      seq++;
      try {
        onEvent?.(event);
      } catch (error) {
        thrown[0] ??= error;
      }
    },
    finish(): void {
      if (thrown.length > 0) throw thrown[0];
    },
  };
}

/** The stored events of a run. With `follow`, also those to come, until it has ended. */
export async function* eventsOf(
  engine: Engine,
  id: string,
  { after = 0, follow, signal }: { after?: number; follow?: boolean; signal?: AbortSignal },
): AsyncGenerator<RunEvent> {
  for (let seq = after; !signal?.aborted; ) {
    const row = await rowOf(engine, id);
    const events = row.seq > seq ? await engine.store.events(id, seq, PAGE) : [];
    yield* events;
    seq = events.at(-1)?.seq ?? seq;
    if (events.length === PAGE) continue;
    if (!follow || hasEnded(row.status)) return;
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
    if (engine.closing) return;
  }
}

/** A run as its events, and then what `start` resolves to. Leaving early aborts the signal that `start` got. */
export async function* streamOf<T>(
  start: (carrying: Carrying) => Promise<T>,
  signal?: AbortSignal,
): AsyncGenerator<RunEvent, T> {
  const left = new AbortController();
  const queue: RunEvent[] = [];
  let wake = () => {};
  let settled = false;
  const onEvent = (event: RunEvent) => {
    queue.push(event);
    wake();
  };
  const result = start({ signal: signal ? AbortSignal.any([signal, left.signal]) : left.signal, onEvent });
  const over = Promise.allSettled([result]).then(() => {
    settled = true;
    wake();
  });
  try {
    while (queue.length > 0 || !settled) {
      if (queue.length > 0) yield* queue.splice(0);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    return await result;
  } finally {
    if (!settled) left.abort();
    await over;
  }
}
