import { basename } from "node:path";
import type { Cadre, Service } from "../api.js";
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
          unloaded: service.unloaded,
          ...(await cadre.check()),
        });
      },
    ),
  ];
}
