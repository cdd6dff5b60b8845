import { basename } from "node:path";
import { z } from "zod";
import type { Cadre, Service } from "../api.js";
import { scheduleStatusSchema } from "../core/routine.js";
import { memoryRoutes } from "./memory.js";
import { type Route, route } from "./route.js";
import { overviewSchema } from "./schemas.js";
import { serverRoutes } from "./servers.js";

export function organisationRoutes(cadre: Cadre, service: Service): Route[] {
  return [
    ...serverRoutes(cadre),
    ...memoryRoutes(cadre),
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
          unloaded: service.unloaded,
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
  ];
}
