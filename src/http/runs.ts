import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { limitsSchema } from "../core/limits.js";
import { savedSchema, saveSchema } from "../core/routine.js";
import { jobSchema, runIdSchema, runSchema, runStatusSchema, runSummarySchema } from "../core/run.js";
import { type Route, route } from "./route.js";
import { resultSchema } from "./schemas.js";

const RESUME_WAIT_MS = 500;

const filterSchema = z.strictObject({
  status: runStatusSchema.optional(),
  graph: z.string().optional(),
  thread: z.string().optional(),
  before: z.string().optional().describe("The id of the last run of the page before."),
  limit: z.coerce.number().int().min(1).max(1000).optional().describe("50 by default."),
});
const resumeSchema = z.strictObject({ limits: limitsSchema.optional(), yes: z.boolean().optional() });
const rerunSchema = z.strictObject({
  from: z.string().optional().describe("A step's path; by default what failed."),
  id: runIdSchema.optional().describe("For the new run."),
});
const pruneSchema = z.strictObject({
  olderThan: z.string().optional().describe("A duration; 30 days by default."),
  keep: z.int().min(0).optional().describe("This many of the newest stay."),
});

export function runRoutes(cadre: Cadre, report: (error: unknown) => void): Route[] {
  const queued = { method: "post", reply: runSchema, status: 202 } as const;
  return [
    route(
      {
        ...queued,
        name: "startRun",
        path: "/api/runs",
        summary: "Queue a request or a graph. An id that is in use returns that run.",
        body: jobSchema,
      },
      ({ body }) => cadre.submit(body),
    ),
    route(
      {
        name: "listRuns",
        method: "get",
        path: "/api/runs",
        summary: "List runs, newest first.",
        query: filterSchema,
        reply: z.array(runSummarySchema),
      },
      ({ query }) => cadre.runs(query),
    ),
    route(
      { name: "getRun", method: "get", path: "/api/runs/{id}", summary: "Show a run.", reply: runSchema },
      ({ param }) => cadre.show(param("id")),
    ),
    route(
      {
        name: "getResult",
        method: "get",
        path: "/api/runs/{id}/results/{result}",
        summary: "The whole of a result that an event names.",
        reply: resultSchema,
      },
      ({ param }) => cadre.result(param("id"), param("result")),
    ),
    route(
      { ...queued, name: "cancelRun", path: "/api/runs/{id}/cancel", summary: "Cancel a run." },
      ({ param }) => cadre.cancel(param("id")),
    ),
    route(
      {
        ...queued,
        name: "resumeRun",
        path: "/api/runs/{id}/resume",
        summary: "Carry a run on in the background, perhaps with other limits.",
        body: resumeSchema,
      },
      async ({ param, body }) => {
        const resumed = cadre.resume(param("id"), body);
        // A refusal comes at once and is the caller's. A fault after the reply can only be reported.
        await Promise.race([resumed, setTimeout(RESUME_WAIT_MS)]);
        resumed.catch(report);
        return cadre.show(param("id"));
      },
    ),
    route(
      {
        ...queued,
        name: "rerunRun",
        path: "/api/runs/{id}/rerun",
        summary: "Queue a new, linked run that keeps what does not depend on a step.",
        body: rerunSchema,
      },
      ({ param, body }) => cadre.rerun(param("id"), body),
    ),
    route(
      {
        name: "saveRun",
        method: "post",
        path: "/api/runs/{id}/save",
        summary: "Write a finished run to graphs/.",
        body: saveSchema,
        reply: savedSchema,
        status: 201,
      },
      ({ param, body }) => cadre.save(param("id"), body),
    ),
    route(
      {
        name: "pruneRuns",
        method: "post",
        path: "/api/prune",
        summary: "Delete old runs that have ended.",
        body: pruneSchema,
        reply: z.object({ deleted: z.number() }),
      },
      async ({ body }) => ({ deleted: await cadre.prune(body) }),
    ),
  ];
}
