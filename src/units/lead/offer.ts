import type { Json, JsonObject } from "../../core/json.js";
import { REMEMBER } from "../../core/memory.js";
import { isLead } from "../../core/organisation.js";
import { demandsWrite } from "../../core/plan.js";
import { holdsTool } from "../../core/plan-check.js";
import { grantedTools } from "../../effects/grant.js";
import type { Assignment } from "../graph.js";
import { modelOf } from "../model-call.js";
import { instructionsFor, render } from "../prompts.js";
import { skillLine, skillsAt, toolLine, unavailableTo } from "../roster.js";
import { skillBody } from "../skill-text.js";
import { guidesTo, toolsToPlan } from "../tool-search.js";
import type { OpenWrites } from "./debts.js";
import { NOBODY } from "./outline.js";
import { type RoutineOffer, routineOffer } from "./routine-offer.js";
import { type Member, teamOf } from "./team.js";
import { waitsFor } from "./waits.js";

/** What a planner may use: as names, as a prompt, and as the schema of its reply. */
export interface Offer {
  team: Member[];
  skills: string[];
  tools: string[];
  system: string;
  schema: JsonObject;
}

/** What is open to a planner in this round. */
export interface Terms {
  writes: OpenWrites;
  /** It has seen results, and may conclude from them that the change which it was asked for is not needed. */
  waivable: boolean;
}

/** A small model that starts to repeat itself goes on to the end of the list. More can be planned after a `look`. */
const MOST_OFFERED_STEPS = 16;

const TEXT = { type: "string" };
const oneOf = (values: string[]) => ({ type: "string", enum: [...new Set(values)] });
const listOf = (items: Json) => ({ type: "array", maxItems: MOST_OFFERED_STEPS, items });

/** The order of the fields is the order in which a model that is held to the schema writes them. */
const objectOf = (required: JsonObject, optional: JsonObject = {}, closing: JsonObject = {}): JsonObject => ({
  type: "object",
  properties: { ...required, ...optional, ...closing },
  required: Object.keys({ ...required, ...closing }),
  additionalProperties: false,
});

const replyOf = (step: Json, { waivable }: Terms) =>
  objectOf(
    { steps: listOf(step) },
    { next: oneOf(["finish", "look", "ask", "decline", ...(waivable ? ["not_needed"] : [])]), output: TEXT },
  );

/** Only those who can do a kind of step can be named for it, and a manager only if its members cannot. */
function outlineSchema(
  team: Member[],
  remembers: boolean,
  waits: JsonObject[],
  terms: Terms,
  routines: RoutineOffer,
): JsonObject {
  const takers = team.filter(({ open }) => !open);
  const namesOf = (members: Member[]) => oneOf([...members.map(({ agent }) => agent.name), NOBODY]);
  const skillFrom = (skills: string[]): JsonObject =>
    skills.length > 0 ? { skill: oneOf(skills), with: { type: "object" } } : {};
  const skill = skillFrom(takers.flatMap((member) => member.readingSkills));
  const writing = takers.filter(({ writes }) => writes);
  const agent = { $ref: "#/$defs/finder" };
  const find = { $ref: "#/$defs/find" };
  const change = (fields: JsonObject) =>
    terms.writes.all > 0
      ? [
          objectOf(
            { do: TEXT, agent: namesOf(writing), ...fields },
            skillFrom(writing.flatMap(({ skills }) => skills)),
          ),
        ]
      : [];
  const pauses = [objectOf({ wait: TEXT }), ...waits, objectOf({ ask: TEXT })];
  const branch = { $ref: "#/$defs/branch" };
  // A small model forgets to look data up unless it has to fill in `first`. A branch already has its data.
  const work = [
    find,
    ...change({ first: listOf(find) }),
    objectOf({ if: TEXT, agent }, skill, { then: branch, otherwise: branch }),
    objectOf({ forEach: TEXT, agent }, skill, { then: branch }),
    ...pauses,
  ];
  const graph = oneOf(routines.graphs);
  const zone = { timezone: TEXT };
  const anyOf = [
    ...work,
    ...(routines.graphs.length > 0 && terms.writes.all > 0
      ? [objectOf({ graph }, { with: { type: "object" } })]
      : []),
    ...(routines.creates
      ? [objectOf({ routine: TEXT, cron: TEXT }, zone, { then: listOf({ anyOf: work }) })]
      : []),
    ...(routines.manages
      ? [
          objectOf({ schedule: graph, cron: TEXT }, zone),
          objectOf({ pause: graph }, { until: TEXT }),
          objectOf({ resume: graph }),
        ]
      : []),
    ...(remembers ? [objectOf({ remember: TEXT }, { replaces: TEXT })] : []),
  ];
  const finder = namesOf(takers.filter((member) => !demandsWrite(member.agent.effects)));
  const finding = objectOf({ find: TEXT, agent }, { ...skill, parallel: { type: "boolean" } });
  return {
    ...replyOf({ anyOf }, terms),
    $defs: { finder, find: finding, branch: listOf({ anyOf: [find, ...change({}), ...pauses] }) },
  };
}

async function offerToLead(assignment: Assignment, terms: Terms): Promise<Offer> {
  const { run, agent, readOnly } = assignment.ctx;
  const team = await teamOf(run, agent, modelOf(assignment.ctx).contextTokens);
  const skills = team.flatMap((member) => member.skills);
  const remembers = !readOnly && holdsTool(agent, REMEMBER);
  const waits = waitsFor(assignment);
  const routines = await routineOffer(assignment, modelOf(assignment.ctx).contextTokens);
  const system = render("lead", {
    routines,
    remembers,
    skilled: skills.length > 0,
    name: agent.name,
    instructions: instructionsFor(assignment.ctx),
    team: team.flatMap(({ lines }) => lines),
    unavailable: unavailableTo(run, agent),
  });
  return {
    team,
    skills,
    tools: [],
    system: system + waits.toLead,
    schema: outlineSchema(team, remembers, waits.steps, terms, routines),
  };
}

async function offerToEmployee({ ctx, brief }: Assignment, terms: Terms): Promise<Offer> {
  const { run, agent } = ctx;
  const inUse = brief.skill === undefined ? undefined : run.organisation.skills[brief.skill];
  const follows = inUse && !inUse.plan && !inUse.entry ? inUse : undefined;
  const usable = follows ? [] : await skillsAt(ctx);
  const granted = toolsToPlan(await grantedTools(ctx), brief.task);
  const [skills, tools] = [usable.map(({ name }) => name), granted.map(({ name }) => name)];
  const waits = waitsFor({ ctx, brief });
  const system = render("plan", {
    name: agent.name,
    instructions: [instructionsFor(ctx), ...guidesTo(granted)].join("\n\n"),
    skill: follows && skillBody({ ...follows, files: {} }, brief.task, brief.inputs.arguments),
    skills: usable.map(skillLine),
    tools: granted.map(toolLine),
    unavailable: unavailableTo(run, agent),
  });
  const step = objectOf(
    { id: TEXT },
    {
      ...(tools.length > 0 && { tool: oneOf(tools) }),
      ...(skills.length > 0 && { skill: oneOf(skills) }),
      ...{ if: TEXT, forEach: TEXT, with: { type: "object" }, prompt: TEXT, wait: TEXT, ask: TEXT },
      ...waits.fields,
      needs: { type: "array", items: TEXT },
    },
  );
  return { team: [], skills, tools, system: system + waits.toEmployee, schema: replyOf(step, terms) };
}

/** A lead is offered its people, and an employee its tools and skills. Neither is offered what is not set up. */
export const offerTo = (assignment: Assignment, terms: Terms): Promise<Offer> =>
  (isLead(assignment.ctx.agent) ? offerToLead : offerToEmployee)(assignment, terms);
