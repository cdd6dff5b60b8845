import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { demandRole, startedBy } from "../core/people.js";
import { jobSchema } from "../core/run.js";
import { bearerOf } from "./access.js";
import { jobInForm } from "./form.js";
import { checked, type Route, route } from "./route.js";

/** Proxies drop a connection that has been silent for a minute or so. */
const HEARTBEAT_MS = 15_000;
const RECHECK_MS = 1000;

const seqSchema = z.coerce.number("Give the number of the last event that you have.").int().min(0);
const flagSchema = z.enum(["true", "false"]).optional();

export function eventRoutes(cadre: Cadre, report: (error: unknown) => void): Route[] {
  function send(
    context: Context,
    id: string,
    range: { after: number; follow: boolean; deltas: boolean },
  ): Response {
    const { signal } = context.req.raw;
    context.header("X-Accel-Buffering", "no");
    return streamSSE(context, async (stream) => {
      const heartbeat = setInterval(() => stream.write(":\n\n"), HEARTBEAT_MS);
      try {
        let checkedAt = Date.now();
        for await (const event of cadre.events(id, { ...range, signal })) {
          // A stream can stay open for days, in which its token may be revoked.
          if (context.get("who").name !== undefined && Date.now() - checkedAt > RECHECK_MS) {
            demandRole(await cadre.people.identify(bearerOf(context) ?? ""), "viewer");
            checkedAt = Date.now();
          }
          // A delta has no id, so that Last-Event-ID always names a stored event.
          await stream.writeSSE({
            id: "seq" in event ? String(event.seq) : undefined,
            data: JSON.stringify(event),
          });
        }
      } catch (error) {
        if (!signal.aborted) report(error);
      } finally {
        clearInterval(heartbeat);
      }
    });
  }

  return [
    route(
      {
        name: "streamEvents",
        method: "get",
        path: "/api/runs/{id}/events",
        summary: "A run's events until it ends. Last-Event-ID, or else `after`, says where to go on.",
        query: z.strictObject({
          after: seqSchema.optional(),
          follow: flagSchema.describe("With false, only the events stored so far."),
          deltas: flagSchema.describe("With true, also the answer from its start, as it is written."),
        }),
        reply: "text/event-stream",
      },
      async ({ param, query, context }) => {
        const after = checked(seqSchema, context.req.header("Last-Event-ID") ?? query.after ?? 0);
        // Once the stream has begun, its status can no longer say that there is no such run.
        const { id } = await cadre.show(param("id"));
        return send(context, id, {
          after,
          follow: query.follow !== "false",
          deltas: query.deltas === "true",
        });
      },
    ),
    route(
      {
        name: "streamRun",
        method: "post",
        path: "/api/runs/stream",
        role: "operator",
        summary: "Queue a request or a graph, and reply with its events and its answer as it is written.",
        body: jobSchema,
        form: jobInForm,
        reply: "text/event-stream",
      },
      async ({ body, who, context }) =>
        send(context, (await cadre.submit(startedBy(who, body))).id, {
          after: 0,
          follow: true,
          deltas: true,
        }),
    ),
  ];
}
