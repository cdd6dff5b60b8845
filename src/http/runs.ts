import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { limitsSchema } from "../core/limits.js";
import { modelCallSchema } from "../core/model-call.js";
import { startedBy } from "../core/people.js";
import { savedSchema, saveSchema } from "../core/routine.js";
import { jobSchema, runIdSchema, runSchema, runStatusSchema, runSummarySchema } from "../core/run.js";
import { jobInForm } from "./form.js";
import { type Route, route } from "./route.js";
import { resultSchema } from "./schemas.js";

const RESUME_WAIT_MS = 500;

/** A time, or a day in UTC, which stands for this time of it. */
const moment = (time: string) =>
  z
    .union(
      [z.iso.date(), z.iso.datetime({ offset: true })],
      "Write a day as 2027-01-31, or a time as 2027-01-31T09:00:00Z.",
    )
    .transform((text) => Date.parse(text.includes("T") ? text : `${text}T${time}Z`))
    .optional();

const filterSchema = z.strictObject({
  status: runStatusSchema.optional(),
  graph: z.string().optional(),
  thread: z.string().optional(),
  rerunOf: z.string().optional().describe("Only the reruns of this run."),
  q: z.string().max(200).optional().describe("Words that must each begin a word of the run."),
  from: moment("00:00:00.000").describe("Only runs that began then or later."),
  to: moment("23:59:59.999").describe("Only runs that began then or earlier."),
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

/** A model call streams only if somebody listens as it begins. This listens until the run first stops. */
async function watch(cadre: Cadre, id: string): Promise<void> {
  for await (const { type } of cadre.events(id, { follow: true, deltas: true }))
    if (type === "run.finished") return;
}

export function runRoutes(cadre: Cadre, report: (error: unknown) => void): Route[] {
  const queued = { method: "post", role: "operator", reply: runSchema, status: 202 } as const;
  return [
    route(
      {
        ...queued,
        name: "startRun",
        path: "/api/runs",
        summary: "Queue a request or a graph. An id that is in use returns that run.",
        body: jobSchema,
        form: jobInForm,
        query: z.object({
          watch: z
            .stringbool()
            .optional()
            .describe("Have its answer written in pieces, for a client that is about to follow it."),
        }),
      },
      async ({ body, query, who }) => {
        const run = await cadre.submit(startedBy(who, body));
        if (query.watch) watch(cadre, run.id).catch(report);
        return run;
      },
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
      {
        name: "getModelCall",
        method: "get",
        path: "/api/runs/{id}/model-call",
        role: "operator",
        summary: "What a model was sent, and what it said.",
        query: z.strictObject({ call: z.string().describe("The `call` of its events.") }),
        reply: modelCallSchema,
      },
      ({ param, query }) => cadre.modelCall(param("id"), query.call),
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
        // A refusal comes at once, and is sent to the caller. A fault that comes after the reply goes to the server's log.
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
      ({ param, body, who }) => cadre.rerun(param("id"), startedBy(who, body)),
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
