import { z } from "zod";
import type { Cadre } from "../api.js";
import { startedBy } from "../core/people.js";
import {
  backfillSchema,
  pauseSchema,
  scheduleStatusSchema,
  slotChoiceSchema,
  timingSchema,
} from "../core/routine.js";
import { runIdSchema, runSchema } from "../core/run.js";
import { type Route, route } from "./route.js";

export function scheduleRoutes(cadre: Cadre, report: (error: unknown) => void): Route[] {
  const { routines } = cadre;
  const reply = z.array(scheduleStatusSchema);
  return [
    route(
      {
        name: "listSchedules",
        method: "get",
        path: "/api/schedules",
        summary: "Schedules, with their next and latest slots.",
        reply,
      },
      () => cadre.schedules(),
    ),
    route(
      {
        name: "setSchedule",
        method: "put",
        path: "/api/schedules/{graph}",
        summary: "Write a schedule into a graph's file, or change one.",
        body: timingSchema,
        reply,
      },
      ({ param, body }) => routines.schedule(param("graph"), body),
    ),
    route(
      {
        name: "removeSchedule",
        method: "delete",
        path: "/api/schedules/{graph}",
        summary: "Take a schedule out of a graph's file.",
        query: z.strictObject({
          schedule: z.coerce.number().int().positive().optional().describe("Counted from 1."),
        }),
        reply,
      },
      ({ param, query }) => routines.unschedule(param("graph"), query),
    ),
    route(
      {
        name: "pauseSchedule",
        role: "operator",
        method: "post",
        path: "/api/schedules/{graph}/pause",
        summary: "Pause a graph's schedules.",
        body: pauseSchema,
        reply,
      },
      ({ param, body }) => routines.pause(param("graph"), body),
    ),
    route(
      {
        name: "resumeSchedule",
        role: "operator",
        method: "post",
        path: "/api/schedules/{graph}/resume",
        summary: "End a pause.",
        reply,
      },
      ({ param }) => routines.resume(param("graph")),
    ),
    route(
      {
        name: "runSchedule",
        role: "operator",
        method: "post",
        path: "/api/schedules/{graph}/run",
        summary: "Queue a run with a schedule's inputs, or a rehearsal of its next slot.",
        body: slotChoiceSchema.extend({ id: runIdSchema.optional() }),
        reply: runSchema,
        status: 202,
      },
      async ({ param, who, body: { id, ...choice } }) =>
        cadre.submit(startedBy(who, { ...(await routines.job(param("graph"), choice)), id })),
    ),
    route(
      {
        name: "listSlots",
        method: "get",
        path: "/api/schedules/{graph}/slots",
        summary: "The slots of a range of days, as a backfill would find them.",
        query: backfillSchema.omit({ dryRun: true }).extend({ force: z.stringbool().optional() }),
        reply: z.array(
          z.object({ at: z.string(), run: runSchema.pick({ id: true, status: true }).optional() }),
        ),
      },
      async ({ param, query }) => {
        const slots = [];
        for (const { id = "", slot } of await routines.slots(param("graph"), query))
          slots.push({ at: slot?.at ?? "", run: await routines.latestTry(id) });
        return slots;
      },
    ),
    route(
      {
        name: "backfillSchedule",
        role: "operator",
        method: "post",
        path: "/api/schedules/{graph}/backfill",
        summary: "Run the slots of a range of days in the background, in order and once each.",
        body: backfillSchema,
        reply: z.array(z.object({ at: z.string().optional(), runId: z.string().optional() })),
        status: 202,
      },
      async ({ param, body, who }) => {
        const jobs = await routines.slots(param("graph"), body);
        routines.backfill(param("graph"), body, (job) => cadre.run(startedBy(who, job))).catch(report);
        return jobs.map(({ slot, id }) => ({ at: slot?.at, runId: id }));
      },
    ),
  ];
}
