import { messageOf } from "../core/errors.js";
import { reachesServer } from "../core/permissions.js";
import type { Tool } from "../core/tool.js";
import type { Setup } from "./company.js";

/** Whether some agent holds a tool of this server. */
export const isUsed = ({ organisation }: Setup, server: string): boolean =>
  Object.values(organisation.agents)
    .flatMap((agent) => agent.tools)
    .some((pattern) => reachesServer(pattern, server));

/** The servers that some agent would use, and that lack a variable. */
export function unconfigured(setup: Setup): string[] {
  return Object.entries(setup.settings.servers).flatMap(([name, { missing = [] }]) =>
    missing.length > 0 && isUsed(setup, name)
      ? `The server ${name} is not configured: set ${missing.join(" and ")} in .env.`
      : [],
  );
}

export function defaultModel({ models }: Setup): string | undefined {
  try {
    return models.get().name ?? "default";
  } catch {
    return undefined;
  }
}

/** Lists each pattern by itself, so that a server that will not start hides no other. */
export async function listTools(
  { tools, redact }: Setup,
  patterns: string[],
  onProblem?: (message: string) => void,
): Promise<Tool[]> {
  const lists = patterns.map((pattern) =>
    tools.list([pattern]).catch((error) => {
      if (!onProblem) throw error;
      onProblem(redact(messageOf(error)));
      return [];
    }),
  );
  const byName = new Map((await Promise.all(lists)).flat().map((tool) => [tool.name, tool]));
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
