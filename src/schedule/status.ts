import type { ScheduleStatus } from "../core/routine.js";
import type { Setup } from "../runs/company.js";
import type { Engine } from "../runs/engine.js";
import { readLedger } from "./ledger.js";
import { timetablesOf } from "./timetable.js";

const iso = (time: number) => new Date(time).toISOString();

/** Opens the store only if something is scheduled. */
export function scheduleStatuses(setup: Setup, engine: () => Promise<Engine>): Promise<ScheduleStatus[]> {
  return Promise.all(
    timetablesOf(setup.organisation).map(async (timetable) => {
      const { slots = [] } = (await readLedger((await engine()).store, timetable)) ?? {};
      return {
        graph: timetable.graph,
        cron: timetable.schedule.cron,
        timezone: timetable.timezone,
        next: timetable.first(3, Date.now()).map(iso),
        recent: slots
          .toReversed()
          .map(({ at, outcome, runId }) => ({ at: iso(at), outcome, ...(runId && { runId }) })),
      };
    }),
  );
}
