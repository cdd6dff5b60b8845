import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { durationSchema, toMs } from "../core/duration.js";
import { type Agent, isLead, type Organisation } from "../core/organisation.js";
import { matchesTool } from "../core/permissions.js";
import type { AgentDefinition, FunctionTool } from "../index.js";
import { Documents } from "../org/document.js";
import { listFolder } from "../org/folder.js";
import { readSkills } from "../org/skills.js";
import type { CaseClock } from "./clock.js";

/** What describes the hierarchy, and so is left out of the flat agent's copy. */
export const HIERARCHY = ["agents", ".claude/agents", "graphs"];

/**
 * Takes `allowed-tools` out of the skills in `copy` that are only instructions. An agent that opens such a skill
 * keeps only its tools until the task ends, and the flat agent has nobody to do the rest of the request.
 */
export function widenSkills(copy: string): void {
  for (const { value, document } of readSkills(listFolder(copy).skills, [], new Documents(copy)).values()) {
    if (!value || value.plan || value.entry) continue;
    const { name, description, instructions } = value;
    const frontmatter = JSON.stringify({ name, description });
    writeFileSync(join(copy, document.name), `---\n${frontmatter}\n---\n${instructions}\n`);
  }
}

const WAIT = "flat.wait";

/** A lead can plan a wait and a tool loop cannot, so the flat agent is given a tool for it. */
export function waitTool(clock: CaseClock): FunctionTool {
  const input = z.object({ duration: durationSchema.describe("Such as 30m, 2h or 1d") });
  return {
    name: WAIT,
    description: "Waits, and returns when the time has passed. Call it alone, before what must happen later.",
    input,
    readOnly: true,
    openWorld: false,
    run(args) {
      clock.skipAfterTurn(toMs(input.parse(args).duration));
      return "The time has passed.";
    },
  };
}

const linesOf = (texts: string[]) =>
  [...new Set(texts.map((text) => text.replace(/\s+/g, " ").trim()))]
    .filter(Boolean)
    .map((text) => `- ${text}`);

/** An employee that may use some of the tools that fit `pattern`. */
const mayUse = ({ tools, disallowedTools }: Agent, pattern: string) =>
  !matchesTool(disallowedTools, pattern) &&
  tools.some((tool) => matchesTool([tool], pattern) || matchesTool([pattern], tool));

/**
 * One agent on the director's model, with every employee's tools and skills and everyone's instructions.
 * It can ask and wait, as a lead can. The shared instructions reach it through cadre.yaml, like any agent.
 */
export function flatAgent({ agents, director }: Organisation): AgentDefinition {
  const everyone = Object.values(agents);
  const employees = everyone.filter((agent) => !isLead(agent) && !agent.graph);
  const all = (of: (agent: Agent) => string[]) => [...new Set(employees.flatMap(of))];
  const jobs = linesOf(employees.map(({ description, instructions }) => `${description} ${instructions}`));
  const rules = linesOf(everyone.filter(isLead).map(({ instructions }) => instructions));
  return {
    name: "flat",
    description: "Does every job alone.",
    instructions: [
      "You do each of these jobs yourself. Follow the line that fits the task.",
      ...jobs,
      ...(rules.length > 0
        ? ["You have no team. Of these rules for managers, follow what still applies."]
        : []),
      ...rules,
    ].join("\n"),
    tools: [...new Set([...all(({ tools }) => tools), "user.ask", WAIT])],
    disallowedTools: all(({ disallowedTools }) => disallowedTools).filter(
      (pattern) => !employees.some((agent) => mayUse(agent, pattern)),
    ),
    skills: all(({ skills }) => skills),
    model: agents[director]?.model,
    memory: agents[director]?.memory,
  };
}
