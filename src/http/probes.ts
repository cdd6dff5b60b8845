import { z } from "zod";
import type { Service } from "../api.js";
import { CadreError } from "../core/errors.js";
import { type Route, route } from "./route.js";

const okSchema = z.object({ status: z.literal("ok") });
const OK = { status: "ok" } as const;

export const healthRoute: Route = route(
  {
    name: "health",
    method: "get",
    path: "/health",
    summary: "The process is up.",
    role: "anybody",
    reply: okSchema,
  },
  () => OK,
);

export function probeRoutes(service: Service): Route[] {
  return [
    route(
      {
        name: "ready",
        method: "get",
        path: "/ready",
        summary: "The process can do work.",
        reply: okSchema,
      },
      async () => {
        const hindrance = await service.hindrance();
        if (hindrance === undefined) return OK;
        throw new CadreError("store_failed", hindrance);
      },
    ),
    route(
      { name: "metrics", method: "get", path: "/metrics", summary: "For Prometheus.", reply: "text/plain" },
      async ({ context }) =>
        context.body(await service.metrics(), 200, {
          "Content-Type": "text/plain; version=0.0.4; charset=utf-8",
        }),
    ),
  ];
}
