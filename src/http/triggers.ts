import { z } from "zod";
import type { Cadre } from "../api.js";
import { receiptSchema, signalSchema } from "../core/signals.js";
import { triggerStatusSchema } from "../core/triggers.js";
import { type Route, route } from "./route.js";

export function triggerRoutes(cadre: Cadre): Route[] {
  return [
    route(
      {
        name: "signal",
        method: "post",
        path: "/api/signals",
        role: "operator",
        summary: "Tell the runs that wait for an event that it has happened. It is kept if none waits yet.",
        body: signalSchema,
        reply: receiptSchema,
        status: 202,
      },
      ({ body }) => cadre.signal(body),
    ),
    route(
      {
        name: "listTriggers",
        method: "get",
        path: "/api/triggers",
        summary: "Webhook, file and mail triggers, with their latest events.",
        reply: z.array(triggerStatusSchema),
      },
      () => cadre.triggers(),
    ),
  ];
}

/** It has a secret of its own, and so needs neither a token nor a listed name. */
export const webhookRoute = (cadre: Cadre): Route =>
  route(
    {
      name: "callWebhook",
      method: "post",
      path: "/hooks/{graph}",
      role: "anybody",
      summary:
        "Start a graph that has a webhook, with any JSON or form. Sign it, or send the webhook's secret.",
      reply: z.object({ outcome: z.string(), runId: z.string().optional() }),
      status: 202,
    },
    async ({ param, context }) => {
      const { outcome, runId } = await cadre.webhook(param("graph"), context.req.raw);
      return { outcome, runId };
    },
  );
