import { hasCome, type Pause, pauseAt, pausesOf } from "../core/pauses.js";
import type { ScheduleStatus } from "../core/routine.js";
import type { Store } from "../core/store.js";
import type { Setup } from "../runs/company.js";
import type { Engine } from "../runs/engine.js";
import { readSlotLog } from "./slots.js";
import { type Timetable, timetablesOf } from "./timetable.js";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

const iso = (time: number) => new Date(time).toISOString();

function upcomingOf(timetable: Timetable): Omit<ScheduleStatus, "recent"> {
  const { graph, schedule, timezone } = timetable;
  return { graph, cron: schedule.cron, timezone, next: timetable.first(3, Date.now()).map(iso) };
}

/** Works out the next slots from the files alone, without opening the store. */
export const upcoming = ({ organisation }: Setup) => timetablesOf(organisation).map(upcomingOf);

/** The first slots after a pause, which may be years of slots away. */
function slotsAfter(timetable: Timetable, { until }: Pause): number[] {
  if (until === undefined) return [];
  let from = Math.max(Date.now(), Date.parse(until) - 2 * DAY_MS);
  while (!hasCome(until, from + MINUTE_MS, timetable.timezone))
    from += hasCome(until, from + HOUR_MS, timetable.timezone) ? MINUTE_MS : HOUR_MS;
  return timetable
    .first(64, from)
    .filter((at) => hasCome(until, at, timetable.timezone))
    .slice(0, 3);
}

async function statusOf(store: Store, timetable: Timetable): Promise<ScheduleStatus> {
  const { graph, timezone, schedule } = timetable;
  const { slots = [], missed } = (await readSlotLog(store, timetable)) ?? {};
  const recent = slots.toReversed().map(async ({ at, outcome, runId, behind }) => {
    const run = await store.getRun(runId ?? timetable.runId(at));
    return {
      at: iso(at),
      outcome,
      ...(runId && { runId }),
      ...(run && { runId: run.id, status: run.status }),
      ...(behind && { behind }),
    };
  });
  const ends = await Promise.all(
    (missed ? [missed.from, missed.to] : []).map((at) => store.getRun(timetable.runId(at))),
  );
  const pause = pauseAt(await pausesOf(store, graph), Date.now(), timezone);
  return {
    ...upcomingOf(timetable),
    ...(schedule.inputs && { inputs: schedule.inputs }),
    ...(pause && {
      paused: { since: iso(pause.from), ...(pause.until && { until: pause.until }) },
      next: slotsAfter(timetable, pause).map(iso),
    }),
    recent: await Promise.all(recent),
    ...(missed &&
      !ends.every(Boolean) && { missed: { ...missed, from: iso(missed.from), to: iso(missed.to) } }),
  };
}

/** Opens the store only if something is scheduled. */
export const scheduleStatuses = (setup: Setup, engine: () => Promise<Engine>): Promise<ScheduleStatus[]> =>
  Promise.all(
    timetablesOf(setup.organisation).map(async (timetable) => statusOf((await engine()).store, timetable)),
  );
