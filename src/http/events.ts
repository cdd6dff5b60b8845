import { streamSSE } from "hono/streaming";
import { z } from "zod";
import type { Cadre } from "../api.js";
import { checked, type Route, route } from "./route.js";

/** Proxies drop a connection that has been silent for a minute or so. */
const HEARTBEAT_MS = 15_000;

const seqSchema = z.coerce.number("Give the number of the last event that you have.").int().min(0);

export function eventRoute(cadre: Cadre, report: (error: unknown) => void): Route {
  return route(
    {
      name: "streamEvents",
      method: "get",
      path: "/api/runs/{id}/events",
      summary: "A run's events until it ends. Last-Event-ID, or else `after`, says where to go on.",
      query: z.strictObject({
        after: seqSchema.optional(),
        follow: z.enum(["true", "false"]).optional().describe("With false, only the events stored so far."),
      }),
      reply: "text/event-stream",
    },
    async ({ param, query, context }) => {
      const after = checked(seqSchema, context.req.header("Last-Event-ID") ?? query.after ?? 0);
      // Once the stream has begun, its status can no longer say that there is no such run.
      const { id } = await cadre.show(param("id"));
      const { signal } = context.req.raw;
      context.header("X-Accel-Buffering", "no");
      return streamSSE(context, async (stream) => {
        const heartbeat = setInterval(() => stream.write(":\n\n"), HEARTBEAT_MS);
        try {
          for await (const event of cadre.events(id, { after, follow: query.follow !== "false", signal })) {
            await stream.writeSSE({ id: String(event.seq), data: JSON.stringify(event) });
          }
        } catch (error) {
          if (!signal.aborted) report(error);
        } finally {
          clearInterval(heartbeat);
        }
      });
    },
  );
}
