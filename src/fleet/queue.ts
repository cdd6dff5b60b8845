import pLimit from "p-limit";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { sparingly } from "../core/sparingly.js";
import { drive } from "../runs/drive.js";
import type { Engine } from "../runs/engine.js";

/** Hands runs to whoever has room. It may lose one: the store knows which runs are due, and is swept. */
export interface RunQueue {
  /** Ignores a run that the queue already holds. */
  add(runId: string): Promise<void>;
  ready(): Promise<boolean>;
  /** Takes no more runs, and waits for those in progress: drain the engine alongside. */
  close(): Promise<void>;
}

export interface QueueOptions {
  concurrency: number;
  /** Whether this process drives runs, or only adds them. */
  work: boolean;
  onProblem?(message: string): void;
}

const QUIET_MS = 30_000;

/** Drives a run, and never throws: after a fault the run comes due again. False if another driver has it. */
export type Turn = (runId: string) => Promise<boolean>;

function inProcess(turn: Turn, { concurrency, work }: QueueOptions): RunQueue {
  const limit = pLimit(concurrency);
  const held = new Map<string, Promise<unknown>>();
  let closed = false;
  return {
    async add(runId) {
      if (!work || closed || held.has(runId)) return;
      const taken = limit(() => closed || turn(runId)).finally(() => held.delete(runId));
      held.set(runId, taken);
    },
    ready: async () => !closed,
    async close() {
      closed = true;
      await Promise.all(held.values());
    },
  };
}

/** BullMQ for a store that machines share, and otherwise a queue in this process. */
export async function openQueue(engine: Engine, options: QueueOptions): Promise<RunQueue> {
  // LangGraph is loaded now, or the first run to wake would wait for that.
  if (options.work) await engine.perform();
  const report = sparingly(QUIET_MS, options.onProblem);
  const turn: Turn = (runId) =>
    drive(engine, runId).catch((error) => {
      const pruned = isCadreError(error) && error.code === "not_found";
      if (!pruned) report(`This process let go of the run ${runId}. ${messageOf(error)}`);
      return true;
    });
  if (engine.store.shared)
    return (await import("./bull.js")).openBullQueue(engine, turn, { ...options, onProblem: report });
  if (engine.company.setup.settings.queue) {
    throw new CadreError(
      "invalid_files",
      "`queue` is for workers that share PostgreSQL. Set `database` to a postgres:// URL, or remove `queue`.",
    );
  }
  return inProcess(turn, options);
}
