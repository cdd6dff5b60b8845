// What a person can do with a graph's schedules while they stay as they are written.

import { conflict, named, parsed, wrongCall } from "../core/calls.js";
import { clockAt } from "../core/clock.js";
import { hasCome, setPause } from "../core/pauses.js";
import {
  type Backfill,
  backfillSchema,
  pauseSchema,
  type SlotChoice,
  slotChoiceSchema,
} from "../core/routine.js";
import type { Job, Run } from "../core/run.js";
import type { RunRow, Store } from "../core/store.js";
import type { Engine } from "../runs/engine.js";
import { prunedSlots } from "../runs/pruned-slots.js";
import { SLOT_LOGS } from "./slots.js";
import { type Timetable, timetablesOf } from "./timetable.js";

const MOST_BACKFILLED = 1000;
/** No zone is further than this from UTC. */
const ZONE_MS = 15 * 3_600_000;
const DAY_MS = 86_400_000;

function schedulesOf({ company }: Engine, graph: string): Timetable[] {
  const { organisation } = company.setup;
  named("graph", graph, organisation.graphs);
  const own = timetablesOf(organisation).filter((timetable) => timetable.graph === graph);
  if (own.length > 0) return own;
  throw wrongCall(
    `The graph ${graph} has no schedule. Give it one: cadre schedules set ${graph} --cron "0 8 * * 1"`,
  );
}

/** The zones of a graph's schedules. While the files have faults, only the store says that a server runs any. */
async function zonesOf(engine: Engine, graph: string): Promise<string[]> {
  const { fault } = engine.company.setup;
  if (!fault) return schedulesOf(engine, graph).map(({ timezone }) => timezone);
  const logs = await engine.store.documents.list(SLOT_LOGS, { prefix: `${graph}/` });
  if (logs.length === 0) throw wrongCall(`No server has run a schedule of a graph "${graph}".`);
  return [clockAt(Date.now()).zone];
}

export async function pause(engine: Engine, graph: string, given: { until?: string }): Promise<void> {
  const { until } = parsed(pauseSchema, given);
  const zones = await zonesOf(engine, graph);
  if (until !== undefined && zones.every((zone) => hasCome(until, Date.now(), zone)))
    throw wrongCall(`${until} has come already, so there would be no pause.`);
  await setPause(engine.store, graph, zones, until === undefined ? {} : { until });
}

export async function resume(engine: Engine, graph: string): Promise<void> {
  await setPause(
    engine.store,
    graph,
    schedulesOf(engine, graph).map(({ timezone }) => timezone),
  );
}

/** A run outside the timetable, with a schedule's inputs and zone. A rehearsal stands for the next slot. */
export function jobNow(engine: Engine, graph: string, given: SlotChoice): Job {
  const { schedule, dryRun } = parsed(slotChoiceSchema, given);
  const all = schedulesOf(engine, graph);
  const timetable = all[(schedule ?? 1) - 1];
  if (!timetable || (schedule === undefined && all.length > 1))
    throw wrongCall(
      `Say which schedule of ${graph} to use: ${all.map((each, at) => `${at + 1} is "${each.schedule.cron}"`).join(", ")}.`,
    );
  const [next = Date.now()] = dryRun ? timetable.first(1, Date.now()) : [];
  return { ...timetable.jobAt(next), id: undefined, dryRun };
}

/** The jobs of the slots that fell on these days, oldest first. Each has its slot's id, and so starts one run at most. */
export async function jobsBetween(engine: Engine, graph: string, given: Backfill): Promise<Job[]> {
  const { from, to = "9999-12-31", dryRun, force } = parsed(backfillSchema, given);
  if (to < from) throw wrongCall(`The range ends on ${to}, before it begins on ${from}.`);
  const end = Math.min(Date.now(), Date.parse(to) + DAY_MS + ZONE_MS);
  const slots = schedulesOf(engine, graph).flatMap((timetable) => {
    const dayOf = (at: number) => clockAt(at, timetable.timezone).date;
    let start = Date.parse(from) - ZONE_MS;
    while (dayOf(start + 1) < from) start += 900_000;
    const times = timetable.first(MOST_BACKFILLED + 1, start - 1, end).filter((at) => dayOf(at) <= to);
    return times.map((at) => ({ at, job: timetable.jobAt(at) }));
  });
  if (slots.length > MOST_BACKFILLED)
    throw wrongCall(`That range has over ${MOST_BACKFILLED} slots. Backfill it in shorter ranges.`);
  if (slots.length === 0) throw wrongCall(`No slot of ${graph} has passed in that range.`);
  const jobs = slots.sort((a, b) => a.at - b.at).map(({ job }) => ({ ...job, now: job.slot?.at }));
  const distinct = [...new Map(jobs.map((job) => [job.id, job])).values()];
  if (dryRun) return distinct.map((job) => ({ ...job, id: undefined, dryRun }));
  if (!force) await checkRemembered(engine, graph, distinct);
  return distinct;
}

/** Throws if a slot may have had a run that has since been pruned. */
async function checkRemembered({ store }: Engine, graph: string, jobs: Job[]): Promise<void> {
  const span = await prunedSlots(store, graph);
  if (!span) return;
  for (const { id = "", slot } of jobs) {
    const at = Date.parse(slot?.at ?? "");
    if (at < span.from || at > span.to || (await latestTry(store, id))) continue;
    const [first, last] = [at, span.to].map((time) => clockAt(time, slot?.timezone).date);
    throw conflict(
      `Runs of ${graph} have been pruned, so its slots from ${first} to ${last} may have run already. Choose other days, or run them all the same with --force.`,
    );
  }
}

/** A slot's run, or the rerun that has taken its place. */
export async function latestTry(store: Store, id: string): Promise<RunRow | undefined> {
  const [rerun] = await store.listRuns({ rerunOf: id, limit: 1 });
  return rerun ? latestTry(store, rerun.id) : store.getRun(id);
}

/** Runs the jobs one after another, since each may read the last. It stops at one that fails or waits. */
export async function inTurn(
  { store }: Engine,
  jobs: Job[],
  run: (job: Job) => Promise<Run>,
): Promise<Run[]> {
  const runs: Run[] = [];
  for (const job of jobs) {
    const earlier = job.id === undefined ? undefined : await latestTry(store, job.id);
    if (earlier?.status === "succeeded" || earlier?.status === "cancelled") continue;
    runs.push(await run({ ...job, id: earlier?.id ?? job.id }));
    if (runs.at(-1)?.status !== "succeeded") break;
  }
  return runs;
}
