import type { ScheduleStatus } from "../core/routine.js";
import type { Setup } from "../runs/company.js";
import type { Engine } from "../runs/engine.js";
import { readLedger } from "./ledger.js";
import { type Timetable, timetablesOf } from "./timetable.js";

const iso = (time: number) => new Date(time).toISOString();

function upcomingOf(timetable: Timetable): Omit<ScheduleStatus, "recent"> {
  const { graph, schedule, timezone } = timetable;
  return { graph, cron: schedule.cron, timezone, next: timetable.first(3, Date.now()).map(iso) };
}

/** What the files alone tell: it needs no store. */
export const upcoming = ({ organisation }: Setup) => timetablesOf(organisation).map(upcomingOf);

/** Opens the store only if something is scheduled. */
export function scheduleStatuses(setup: Setup, engine: () => Promise<Engine>): Promise<ScheduleStatus[]> {
  return Promise.all(
    timetablesOf(setup.organisation).map(async (timetable) => {
      const { slots = [] } = (await readLedger((await engine()).store, timetable)) ?? {};
      const recent = slots
        .toReversed()
        .map(({ at, outcome, runId }) => ({ at: iso(at), outcome, ...(runId && { runId }) }));
      return { ...upcomingOf(timetable), recent };
    }),
  );
}
