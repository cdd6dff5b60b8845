// Which earlier success a run reads as `previous`.

import { type Clock, clockAt, clockOf } from "../core/clock.js";
import { asText } from "../core/json.js";
import { inOrder } from "../core/order.js";
import type { Graph } from "../core/organisation.js";
import { calendarOf } from "../core/periods.js";
import { expand } from "../core/references.js";
import { isTrial } from "../core/run.js";
import type { RunRow, Store } from "../core/store.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";

/** How many of the newest runs are searched for an earlier one. */
export const SEARCHED_RUNS = 1000;

type Timed = Pick<RunRow, "job" | "createdAt">;

export const clockFor = ({ job: { now, slot }, createdAt }: Timed): Clock =>
  now ? clockOf(now, slot?.timezone) : clockAt(slot?.at ?? createdAt, slot?.timezone);

/** The time that a run stands for, which need not be when it was made. */
const timeOf = ({ job: { now, slot }, createdAt }: Timed): number =>
  Date.parse(now ?? slot?.at ?? "") || createdAt;

function periodOf(template: string, run: Timed): string {
  const clock = clockFor(run);
  const scope = { run: { ...clock, ...calendarOf(clock.date) }, inputs: run.job.inputs ?? {} };
  return asText(expand(template, scope, "person"));
}

/** A rerun that goes on from an earlier run stands for that run's time, and so for its period. */
const asBegun = (store: Store, rows: RunRow[]): Promise<RunRow[]> =>
  Promise.all(
    rows.map(async (row) =>
      row.rerunOf === null ? row : { ...row, createdAt: Date.parse(await startOf(store, row)) },
    ),
  );

/**
 * The success that comes last before `run`, among a graph's successes from the newest down. With a `period`, that is the
 * last one for an earlier period, so a second run for November still reads October.
 */
export async function successBefore(
  run: Timed & { store: Store },
  successes: RunRow[],
  { period }: Pick<Graph, "period"> = {},
): Promise<RunRow | undefined> {
  const real = await asBegun(
    run.store,
    successes.filter(({ job }) => !isTrial(job)),
  );
  if (period === undefined) {
    const isGiven = (run.job.now ?? run.job.slot) !== undefined;
    const earlier = real.filter((row) => (isGiven ? timeOf(row) < timeOf(run) : timeOf(row) <= timeOf(run)));
    return earlier.sort((a, b) => timeOf(b) - timeOf(a))[0];
  }
  const own = periodOf(period, run);
  // A run from before the graph had one of these inputs belongs to no period.
  const named = [...period.matchAll(/inputs\.([\p{L}\p{N}_-]+)/gu)].map(([, name = ""]) => name);
  return real
    .filter(({ job }) => named.every((name) => Object.hasOwn(job.inputs ?? {}, name)))
    .map((row) => ({ row, period: periodOf(period, row) }))
    .filter((each) => inOrder.compare(each.period, own) < 0)
    .sort((a, b) => inOrder.compare(b.period, a.period))[0]?.row;
}

/** The successes that `previous` may still read: for the graph's next run, and for a second run of its latest. */
export async function stillRead(store: Store, successes: RunRow[], graph: Graph): Promise<string[]> {
  const latest = await successBefore({ store, job: {}, createdAt: Date.now() }, successes);
  const kept = [
    latest,
    latest && graph.period !== undefined && (await successBefore({ ...latest, store }, successes, graph)),
  ];
  return kept.flatMap((row) => (row ? row.id : []));
}

export const ownStartOf = (run: Timed): string =>
  new Date(run.job.now ? timeOf(run) : run.createdAt).toISOString();

/** When a run began to read. A rerun keeps what an earlier run read, so it began when that one did. */
export async function startOf(store: Store, row: RunRow): Promise<string> {
  const opening = (await readRecords(store, row.id, keys.opening)).get(keys.opening());
  return opening?.startedAt ?? ownStartOf(row);
}
