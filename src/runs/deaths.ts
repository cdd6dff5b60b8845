/*
 * A run that kills its process would kill each one that takes it over. So the deaths are counted, and the run is
 * failed at the fourth. The runs beside it die with it, so from the second they take turns, which tells them apart.
 */
import { hostname } from "node:os";
import type { Failure } from "../core/errors.js";
import type { RunRow } from "../core/store.js";
import { RunTree } from "../core/tree.js";
import { type Deaths, keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import type { Engine } from "./engine.js";

export const SUSPECT_AT = 2;
export const FAIL_AT = 4;
/** A suspect that has lived this long no longer keeps the others waiting. */
const TRIAL_MS = 30_000;

/** The lease's holder, if that was a process on this machine which has died. Its lease need not run out first. */
export function deadHolder({ holder }: RunRow): string | undefined {
  const [host, pid] = holder?.split(":") ?? [];
  if (holder === null || host !== hostname()) return undefined;
  try {
    process.kill(Number(pid), 0);
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH" ? holder : undefined;
  }
}

/**
 * The deaths of a run whose last process went away without letting it go. One counts on from those before it if
 * the run has finished nothing since, or the same call was under way again.
 */
export async function deathsOf({ store, holder }: Engine, row: RunRow): Promise<Deaths | undefined> {
  const gone = deadHolder(row) ?? row.abandonedBy;
  // This process lets go of a run when the store is away, which is no fault of the run.
  if (gone === undefined || gone === holder) return undefined;
  const before = (await readRecords(store, row.id, keys.deaths)).get(keys.deaths());
  const tree = new RunTree();
  for (const event of await store.events(row.id)) tree.add(event);
  const nodes = [...tree.nodes.values()];
  const finished = nodes.filter(({ status }) => status === "succeeded" || status === "failed").length;
  const open = nodes.filter(({ status }) => status === "running");
  const calls = open.filter(({ kind }) => kind === "tool call" || kind === "model call");
  const again = calls.find(({ id }) => before?.calls.includes(id));
  const call = again ?? calls.at(-1);
  // A slow store or a busy machine lets leases run out too. A process that was counted and is back has not died,
  // unless a tool had blocked it.
  const isBack =
    again?.kind !== "tool call" && [holder, gone].some((name) => before?.holders?.includes(name));
  const earlier = before && !isBack && (again || finished === before.finished) ? before : undefined;
  return {
    count: (earlier?.count ?? 0) + 1,
    holders: [...(earlier?.holders ?? []), gone],
    finished,
    calls: calls.map(({ id }) => id),
    step: (call?.parent ?? open.at(-1))?.id,
    tool: call?.kind === "tool call" ? call.label : undefined,
  };
}

export function failureOfDeaths({ count, step, tool }: Deaths): Failure {
  const where = tool ? `while this run was calling ${tool}` : "at this point of the run";
  return {
    code: "crashed",
    message:
      `The process died ${count} times in a row ${where}, so the run is not taken up again. ` +
      "It may run out of memory there, or call code that ends or blocks the process. The process's own output says which.",
    step,
    resumable: true,
  };
}

const trials = new WeakMap<Engine, { until: number }>();

/** Takes this process's one place for a suspect. Returns the way to give it back, or undefined if it is taken. */
export function beginTrial(engine: Engine): (() => void) | undefined {
  if ((trials.get(engine)?.until ?? 0) > performance.now()) return undefined;
  const trial = { until: performance.now() + TRIAL_MS };
  trials.set(engine, trial);
  return () => {
    trial.until = 0;
  };
}
