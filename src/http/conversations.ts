import { z } from "zod";
import type { Cadre } from "../api.js";
import { diagramSchema } from "../core/diagram.js";
import { threadSchema } from "../core/threads.js";
import { type Route, route } from "./route.js";

/** Threads, and the pictures of plans. */
export function conversationRoutes(cadre: Cadre): Route[] {
  return [
    route(
      {
        name: "listThreads",
        method: "get",
        path: "/api/threads",
        summary: "List threads, the one with the newest run first.",
        query: z.strictObject({
          before: z.string().optional().describe("The `latest.id` of the last thread of the page before."),
          limit: z.coerce.number().int().min(1).max(1000).optional().describe("50 by default."),
        }),
        reply: z.array(threadSchema),
      },
      ({ query }) => cadre.threads(query),
    ),
    route(
      {
        name: "getRunDiagram",
        method: "get",
        path: "/api/runs/{id}/diagram",
        summary: "A run's written and planned steps, in words, with their order.",
        reply: diagramSchema,
      },
      ({ param }) => cadre.diagram({ run: param("id") }),
    ),
    route(
      {
        name: "getGraphDiagram",
        method: "get",
        path: "/api/graphs/{graph}/diagram",
        summary: "A graph's steps, in words, with their order.",
        reply: diagramSchema,
      },
      ({ param }) => cadre.diagram({ graph: param("graph") }),
    ),
  ];
}
