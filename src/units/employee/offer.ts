// What an employee's model is given in each turn: its prompt, and its tools with the loop's own beside them.
import type { JsonObject } from "../../core/json.js";
import type { Message, ToolOffer } from "../../core/model.js";
import type { Skill } from "../../core/organisation.js";
import { demandsWrite } from "../../core/plan.js";
import type { Tool } from "../../core/tool.js";
import { writesMade } from "../../effects/ledger.js";
import { briefText, history, instructionsFor, render, roomFor } from "../prompts.js";
import { skillLine, unavailableTo } from "../roster.js";
import { skillBody } from "../skill-text.js";
import { contextOf } from "./act.js";
import { type Loop, shareOf } from "./turns.js";

const TEXT = { type: "string" };
const OFFSET = { offset: { type: "integer" } };

function offer(
  name: string,
  description: string,
  required: JsonObject = {},
  optional: JsonObject = {},
): ToolOffer {
  const properties = { ...required, ...optional };
  return { name, description, inputSchema: { type: "object", properties, required: Object.keys(required) } };
}

/** The handles of what could show that a change is not needed. There are none if it has to be made. */
export function evidenceFor({ ctx, brief, results }: Loop): string[] {
  if (!brief.waivable || !demandsWrite(brief.effects) || writesMade(ctx).length > 0) return [];
  return [
    ...Object.keys(results).map((name) => `results.${name}`),
    ...Object.keys(brief.inputs).map((name) => `inputs.${name}`),
  ];
}

/** The loop's own tools. They change as little as possible from turn to turn, so that prompt caches hit. */
export function ownTools(loop: Loop, granted: Tool[], offered: Skill[]): ToolOffer[] {
  const skills = offered.map(({ name }) => name);
  const { waivable, effects } = loop.brief;
  const tools = [
    offer("decline", "Give the task up, saying why it cannot be done.", { reason: TEXT }),
    skills.length > 0 &&
      offer(
        "use_skill",
        "Start one of your skills.",
        { name: { ...TEXT, enum: skills } },
        { inputs: { type: "object" } },
      ),
    skills.length + granted.length > 0 &&
      offer("finish", "Add this to your last calls if their results, as they stand, are the whole answer."),
    waivable &&
      demandsWrite(effects) &&
      offer(
        "not_needed",
        "End the task with no change, because what you have read shows that none is needed.",
        {
          reason: TEXT,
          evidence: { ...TEXT, description: "The handle of the result or input that shows it" },
        },
      ),
    loop.skills.some(({ files }) => Object.keys(files).length > 0) &&
      offer("read_skill_file", "Read a file of the skill in use.", { path: TEXT }, OFFSET),
    loop.abridged &&
      offer(
        "read_result",
        "Read more of a result or input, such as results.r1, from a character on.",
        { handle: TEXT },
        OFFSET,
      ),
  ];
  return tools.filter((tool) => tool !== false);
}

/** The messages before the first turn. */
export function opening(loop: Loop, skills: Skill[], contextTokens: number): Message[] {
  const { ctx, brief } = loop;
  const { run, agent } = ctx;
  const named = loop.skills.find(
    ({ name }) =>
      name === brief.skill && !loop.turns.some(({ seen }) => seen.some(({ skill }) => skill === name)),
  );
  const system = render("employee", {
    name: agent.name,
    instructions: instructionsFor(ctx),
    rows: brief.rows,
    repeats: agent.tools.length > 0 && !ctx.readOnly,
    skill: named && skillBody(named, brief.task, brief.inputs.arguments),
    skills: skills.filter((skill) => skill !== named).map(skillLine),
    unavailable: unavailableTo(run, agent),
  });
  const values = Object.values(brief.inputs);
  const chars = shareOf(contextTokens, values.length);
  loop.abridged ||=
    brief.rows !== undefined ||
    values.some((value) => run.results.textOf(value).length > roomFor(run, brief, value, chars));
  return [
    { role: "system", text: system },
    ...history(ctx, contextTokens),
    { role: "user", text: briefText(contextOf(loop), brief, chars) },
  ];
}
