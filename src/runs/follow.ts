import { setTimeout as sleep } from "node:timers/promises";
import { isCadreError } from "../core/errors.js";
import type { AnswerDelta, RunEvent } from "../core/events.js";
import { hasEnded } from "../core/run.js";
import { listenForAnswer, settleFromStore } from "./answer.js";
import { type Caller, drive, LEASE_MS } from "./drive.js";
import { type Engine, rowOf } from "./engine.js";

export const POLL_MS = 200;

/** Asks whoever holds the run to stop, or stops it here if nobody does. Waits up to two leases for it to stop. */
export async function cancel(engine: Engine, id: string): Promise<void> {
  await rowOf(engine, id);
  await engine.store.requestCancel(id);
  await engine.driving.get(id)?.poll();
  const deadline = Date.now() + 2 * LEASE_MS;
  while (!(await drive(engine, id)) && Date.now() < deadline && !engine.closing) await sleep(POLL_MS / 4);
}

export interface Carrying extends Caller {
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  onDelta?(delta: AnswerDelta): void;
}

/** Drives a run until it ends or waits. While another driver has it, follows it instead, ready to take over. */
export async function carryOn(
  engine: Engine,
  id: string,
  { signal, onEvent, onDelta, reopening, ...caller }: Carrying,
): Promise<void> {
  const { store } = engine;
  // A listener that throws must not disturb the run, so its first error is kept until the run has stopped.
  const thrown: unknown[] = [];
  const guarded =
    <T>(listener?: (value: T) => void) =>
    (value: T) => {
      try {
        listener?.(value);
      } catch (error) {
        thrown[0] ??= error;
      }
    };
  const tell = teller(id, onEvent ? (await rowOf(engine, id)).seq : 0, guarded(onEvent));
  const stopListening = onDelta && listenForAnswer(engine, id, guarded(onDelta));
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
      const driven = await drive(engine, id, { ...caller, reopening: again }).catch((error) => {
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
      if (!row || hasEnded(row.status) || (row.status === "waiting" && row.holder === null)) break;
    }
    if (onDelta) await settleFromStore(engine, id);
    if (thrown.length > 0) throw thrown[0];
  } finally {
    stopListening?.();
    engine.listeners.delete(tell.hear);
    signal?.removeEventListener("abort", stop);
  }
}

/** Passes on each of a run's events once and in order. */
function teller(runId: string, after: number, onEvent: (event: RunEvent) => void) {
  let seq = after;
  let latest = after;
  return {
    seq: () => seq,
    behind: () => latest > seq || seq === after,
    hear(event: RunEvent): void {
      if (event.runId !== runId) return;
      latest = Math.max(latest, event.seq);
      if (event.seq !== seq + 1) return;
      seq++;
      onEvent(event);
    },
  };
}
