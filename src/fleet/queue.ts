import pLimit from "p-limit";
import { drive } from "../runs/drive.js";
import type { Engine } from "../runs/engine.js";

export interface RunQueue {
  /** Ignores a run that the queue already holds. */
  add(runId: string): Promise<void>;
  ready(): Promise<boolean>;
  /** Takes no more runs, and waits for those in progress: drain the engine alongside. */
  close(): Promise<void>;
}

export async function openQueue(
  engine: Engine,
  { concurrency, work }: { concurrency: number; work: boolean },
): Promise<RunQueue> {
  const limit = pLimit(concurrency);
  const held = new Map<string, Promise<unknown>>();
  let closed = false;
  return {
    async add(runId) {
      if (!work || closed || held.has(runId)) return;
      const turn = limit(() => closed || drive(engine, runId)).catch(() => {});
      held.set(
        runId,
        turn.finally(() => held.delete(runId)),
      );
    },
    ready: async () => !closed,
    async close() {
      closed = true;
      await Promise.all(held.values());
    },
  };
}
