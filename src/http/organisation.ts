import { basename } from "node:path";
import { z } from "zod";
import type { Cadre, Service } from "../api.js";
import { memoryEntrySchema } from "../core/memory.js";
import { scheduleStatusSchema } from "../core/routine.js";
import { type Route, route } from "./route.js";
import { overviewSchema } from "./schemas.js";

export function organisationRoutes(cadre: Cadre, service: Service): Route[] {
  return [
    route(
      {
        name: "getOrganisation",
        method: "get",
        path: "/api/organisation",
        summary: "Agents, skills, graphs and warnings.",
        reply: overviewSchema,
      },
      async () => {
        const { director, agents, skills, graphs } = cadre.organisation;
        return overviewSchema.parse({
          name: basename(cadre.dir),
          director,
          agents: Object.values(agents),
          skills: Object.values(skills),
          graphs: Object.values(graphs),
          problem: service.problem,
          ...(await cadre.check()),
        });
      },
    ),
    route(
      {
        name: "listSchedules",
        method: "get",
        path: "/api/schedules",
        summary: "Schedules, with their next and latest slots.",
        reply: z.array(scheduleStatusSchema),
      },
      () => cadre.schedules(),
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
        }),
        reply: memoryEntrySchema,
        status: 201,
      },
      ({ body }) => cadre.memory.add(body.text, body.scope),
    ),
    route(
      {
        name: "editMemory",
        method: "put",
        path: "/api/memory/{id}",
        summary: "Rewrite an entry.",
        body: z.strictObject({ text: z.string() }),
        reply: memoryEntrySchema,
      },
      ({ param, body }) => cadre.memory.edit(param("id"), body.text),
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
