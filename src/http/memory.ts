import { z } from "zod";
import type { Cadre } from "../api.js";
import { memoryEntrySchema, recallSchema } from "../core/memory.js";
import { type Route, route } from "./route.js";

const standing = z.boolean().optional().describe("Whether it is a rule. By default its words say so.");

export function memoryRoutes(cadre: Cadre): Route[] {
  return [
    route(
      {
        name: "previewRecall",
        method: "get",
        path: "/api/memory/recall",
        summary: "The entries that each agent would be given for a task, and those that it has no room for.",
        query: z.strictObject({ task: z.string().optional() }),
        reply: z.array(recallSchema),
      },
      ({ query }) => cadre.memory.recall(query.task),
    ),
    route(
      {
        name: "listMemory",
        method: "get",
        path: "/api/memory",
        summary: "What agents remember.",
        reply: z.array(memoryEntrySchema),
      },
      () => cadre.memory.list(),
    ),
    route(
      {
        name: "addMemory",
        method: "post",
        path: "/api/memory",
        summary: "Add an entry. One that is there already is returned, and not stored twice.",
        body: z.strictObject({
          text: z.string(),
          scope: z.string().optional().describe("`organisation` by default, or an agent that has memory."),
          standing,
        }),
        reply: memoryEntrySchema,
        status: 201,
      },
      ({ body }) => cadre.memory.add(body.text, body.scope, body),
    ),
    route(
      {
        name: "editMemory",
        method: "put",
        path: "/api/memory/{id}",
        summary: "Rewrite an entry.",
        body: z.strictObject({ text: z.string(), standing }),
        reply: memoryEntrySchema,
      },
      ({ param, body }) => cadre.memory.edit(param("id"), body.text, body),
    ),
    route(
      {
        name: "deleteMemory",
        method: "delete",
        path: "/api/memory/{id}",
        summary: "Forget an entry.",
        reply: z.object({ deleted: z.number() }),
      },
      async ({ param }) => {
        await cadre.memory.delete(param("id"));
        return { deleted: 1 };
      },
    ),
  ];
}
