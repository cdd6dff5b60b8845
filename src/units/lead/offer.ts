import type { JsonObject } from "../../core/json.js";
import { REMEMBER } from "../../core/memory.js";
import { isLead } from "../../core/organisation.js";
import { holdsTool } from "../../core/plan-check.js";
import { grantedTools } from "../../tools/gate/grant.js";
import type { Assignment } from "../graph.js";
import { render } from "../prompts.js";
import {
  agentLacks,
  membersOf,
  skillBody,
  skillLine,
  toolLine,
  unavailableTo,
  usableSkills,
} from "../roster.js";

/** What a planner may use, as names, as a prompt and as the schema of its reply. */
export interface Offer {
  names: Record<"agent" | "skill" | "tool", string[]>;
  system: string;
  schema: JsonObject;
}

/** A small model that starts to repeat itself goes on to the end of the list. More can be planned after a `look`. */
const MOST_OFFERED_STEPS = 16;

const TEXT = { type: "string" };
const choice = (name: string, values: string[]) =>
  values.length > 0 ? { [name]: { type: "string", enum: values } } : {};

const FACTS = {
  type: "array",
  maxItems: 10,
  items: {
    type: "object",
    properties: { text: TEXT, replaces: TEXT },
    required: ["text"],
    additionalProperties: false,
  },
};

function replySchema({ agent, skill, tool }: Offer["names"], lead: boolean, remembers: boolean): JsonObject {
  const needs = { type: "array", items: TEXT };
  const inputs = skill.length + tool.length > 0 ? { with: { type: "object" } } : undefined;
  const properties = lead
    ? {
        // A small model writes the first field best, so the choice of member comes first.
        ...choice("agent", agent),
        task: TEXT,
        ...choice("skill", skill),
        ...inputs,
        id: TEXT,
        needs,
        ...choice("effects", ["none", "required"]),
      }
    : { id: TEXT, ...choice("tool", tool), ...choice("skill", skill), ...inputs, prompt: TEXT, needs };
  const required = lead ? Object.keys(choice("agent", agent)) : ["id"];
  return {
    type: "object",
    properties: {
      steps: {
        type: "array",
        maxItems: MOST_OFFERED_STEPS,
        items: { type: "object", properties, required, additionalProperties: false },
      },
      ...choice("next", ["finish", "look", "ask", "decline"]),
      output: TEXT,
      ...(remembers && { remember: FACTS }),
    },
    required: ["steps", "next"],
    additionalProperties: false,
  } as JsonObject;
}

/** A planner sees its own team, or its own tools and skills, and nothing that is not set up. */
export async function offerTo({ desk, brief }: Assignment): Promise<Offer> {
  const { run, agent } = desk;
  const lead = isLead(agent);
  const inUse = brief.skill === undefined ? undefined : run.organisation.skills[brief.skill];
  const follows = inUse && !inUse.plan && !inUse.entry ? inUse : undefined;
  const members = membersOf(run, agent).filter((member) => agentLacks(run, member).length === 0);
  const skills = (lead ? members : follows ? [] : [agent]).flatMap((holder) => usableSkills(run, holder));
  const tools = lead ? [] : await grantedTools(desk);
  const names = {
    agent: members.map(({ name }) => name),
    skill: [...new Set(skills.map(({ name }) => name))],
    tool: tools.map(({ name }) => name),
  };
  const remembers = lead && !desk.readOnly && holdsTool(agent, REMEMBER);
  const system = render("plan", {
    lead,
    remembers,
    name: agent.name,
    instructions: agent.instructions || agent.description,
    skill: follows && skillBody({ ...follows, files: {} }),
    skilled: skills.length > 0,
    members: members.map((member) => ({ ...member, skills: usableSkills(run, member).map(skillLine) })),
    skills: skills.map(skillLine),
    tools: tools.map(toolLine),
    unavailable: unavailableTo(run, agent),
  });
  return { names, system, schema: replySchema(names, lead, remembers) };
}
