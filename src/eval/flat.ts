import { type Agent, isLead, type Organisation } from "../core/organisation.js";
import type { AgentDefinition } from "../index.js";

/** What describes the hierarchy, and so is left out of the flat agent's copy. */
export const HIERARCHY = ["agents", ".claude/agents", "graphs"];

/** One agent on the director's model, with every employee's tools, skills and instructions. */
export function flatAgent({ agents, director }: Organisation): AgentDefinition {
  const everyone = Object.values(agents);
  const employees = everyone.filter((agent) => !isLead(agent) && !agent.graph);
  const all = (of: (agent: Agent) => string[]) => [...new Set(employees.flatMap(of))];
  const areas = all(({ description, instructions }) => [
    `- ${description} ${instructions}`.replace(/\s+/g, " ").trim(),
  ]);
  return {
    name: "flat",
    description: "Does every job alone.",
    instructions: ["You do each of these jobs yourself. Follow the line that fits the task.", ...areas].join(
      "\n",
    ),
    tools: all(({ tools }) => tools),
    skills: all(({ skills }) => skills),
    model: agents[director]?.model,
    memory: agents[director]?.memory,
  };
}
