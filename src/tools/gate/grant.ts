import { CadreError, suggest } from "../../core/errors.js";
import { REMEMBER } from "../../core/memory.js";
import { matchesTool } from "../../core/permissions.js";
import { holdsTool, whoHolds } from "../../core/plan-check.js";
import type { Tool, Tools } from "../../core/tool.js";
import type { Place } from "../../journal/place.js";

const inSkill = ({ only }: Place, name: string) => !only || matchesTool(only, name);
const withheld = ({ readOnly }: Place, tool: Tool) => readOnly && tool.declaresWrites;

/** The tools that a model at this place is offered. */
export async function grantedTools(place: Place): Promise<Tool[]> {
  const { tools: patterns, memory } = place.agent;
  const tools = await place.run.tools.list(memory ? [...patterns, REMEMBER] : patterns);
  return tools.filter(
    (tool) => holdsTool(place.agent, tool.name) && inSkill(place, tool.name) && !withheld(place, tool),
  );
}

export async function findTool(tools: Tools, name: string): Promise<Tool> {
  const missing = tools.missing(name);
  if (missing.length > 0) {
    throw new CadreError(
      "server_unavailable",
      `${name} is not configured. Set ${missing.join(" and ")} in .env.`,
    );
  }
  const tool = (await tools.list([name])).find((listed) => listed.name === name);
  if (tool) return tool;
  const others = await tools.list([`${name.split(".")[0]}.*`]);
  const hint =
    others.length > 0
      ? suggest(
          name,
          others.map((other) => other.name),
        )
      : "`cadre tools` lists them.";
  throw new CadreError("unknown_tool", `There is no tool "${name}". ${hint}`);
}

export async function grantedTool(place: Place, name: string): Promise<Tool> {
  const { agent, run, only } = place;
  if (!holdsTool(agent, name)) {
    const hint = whoHolds(run.organisation.agents, name, agent.tools);
    throw new CadreError("unknown_tool", `${agent.name} does not hold the tool "${name}". ${hint}`);
  }
  if (!inSkill(place, name)) {
    throw new CadreError(
      "unknown_tool",
      `The skill in use does not list "${name}". It lists ${only?.join(", ")}.`,
    );
  }
  const tool = await findTool(run.tools, name);
  if (withheld(place, tool))
    throw new CadreError("denied", `${name} writes, and this step has \`effects: none\`.`);
  return tool;
}
