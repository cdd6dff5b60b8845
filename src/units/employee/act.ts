import { CadreError, errorCodes, errorFrom, failureOf, suggest } from "../../core/errors.js";
import { asText, isObject, type JsonObject } from "../../core/json.js";
import type { ToolCall, ToolOffer } from "../../core/model.js";
import { isTransient, passHalts } from "../../journal/halt.js";
import { priorsUnder } from "../../journal/place.js";
import { type Deed, deedKey } from "../../journal/records.js";
import { callTool } from "../../tools/gate/gate.js";
import { type Desk, type Frame, scopeOf } from "../brief.js";
import { skillBody, usableSkills } from "../roster.js";
import { runStep } from "../steps/step.js";
import { fill } from "../steps/work.js";
import type { Loop, Observation } from "./turns.js";

const TEXT = { type: "string" };

function offer(
  name: string,
  description: string,
  required: JsonObject,
  optional: JsonObject = {},
): ToolOffer {
  return {
    name,
    description,
    inputSchema: {
      type: "object",
      properties: { ...required, ...optional },
      required: Object.keys(required),
    },
  };
}

/** The loop's own tools, each only once it is of use. */
export function ownTools(loop: Loop): ToolOffer[] {
  const skills = usableSkills(loop.desk.run, loop.desk.agent).map(({ name }) => name);
  const tools = [offer("decline", "Give the task up, saying why it cannot be done.", { reason: TEXT })];
  if (skills.length > 0)
    tools.push(
      offer(
        "use_skill",
        "Start one of your skills.",
        { name: { ...TEXT, enum: skills } },
        { inputs: { type: "object" } },
      ),
    );
  if (loop.skills.some(({ files }) => Object.keys(files).length > 0)) {
    tools.push(
      offer(
        "read_skill_file",
        "Read a file of the skill in use.",
        { path: TEXT },
        { offset: { type: "integer" } },
      ),
    );
  }
  if (loop.abridged) {
    tools.push(
      offer(
        "read_result",
        "Read more of a result or input, such as results.r1, from a character on.",
        { handle: TEXT },
        { offset: { type: "integer" } },
      ),
    );
  }
  return tools;
}

export function frameOf({ brief, results }: Loop): Frame {
  return {
    author: "model",
    inputs: brief.inputs,
    given: brief.inputs,
    files: brief.files,
    steps: {},
    more: { results },
  };
}

/** The desk as the skills in use narrow it. A model has chosen its calls, so every earlier effect bears on each. */
export function deskOf({ desk, skills, turns }: Loop): Desk {
  const only =
    skills.length > 0 && skills.every(({ tools }) => tools.length > 0)
      ? skills.flatMap(({ tools }) => tools)
      : undefined;
  // A skill that failed may have written first, and neither a second go nor work by hand may repeat that.
  const halfDone = turns.flatMap(({ said, seen }, turn) =>
    said.toolCalls.flatMap(({ name, args }, at) =>
      name === "use_skill" && isObject(args) && seen[at]?.error
        ? priorsUnder(desk, `${desk.scope}/${asText(args.name)}~${turn + 1}.${at}`, true)
        : [],
    ),
  );
  return { ...desk, only, prior: [...desk.prior, ...halfDone].map((prior) => ({ ...prior, pinned: true })) };
}

function page(text: string, { offset }: JsonObject, chars: number): Observation {
  const from = Math.max(0, Number(offset) || 0);
  const to = from + chars;
  return {
    text:
      text.slice(from, to) + (to < text.length ? `\n[Characters ${from} to ${to} of ${text.length}.]` : ""),
  };
}

function readSkillFile({ skills }: Loop, args: JsonObject, chars: number): Observation {
  const path = asText(args.path).replace(/^\.\//, "");
  const file = skills.findLast(({ files }) => Object.hasOwn(files, path))?.files[path];
  if (file !== undefined) return page(Buffer.from(file, "base64").toString(), args, chars);
  return {
    text: `There is no file "${path}". ${suggest(
      path,
      skills.flatMap(({ files }) => Object.keys(files)),
    )}`,
  };
}

async function useSkill(loop: Loop, name: string, args: JsonObject): Promise<Observation> {
  const { run, agent, scope } = loop.desk;
  const skills = usableSkills(run, agent);
  const skill = skills.find((each) => each.name === args.name);
  if (!skill) {
    throw new CadreError(
      "unknown_tool",
      `You have no skill "${asText(args.name)}". ${suggest(
        asText(args.name),
        skills.map((each) => each.name),
      )}`,
    );
  }
  if (!skill.plan && !skill.entry) return { text: skillBody(skill), skill: skill.name };
  const segment = `${skill.name}~${name}`;
  const step = { skill: skill.name, with: isObject(args.inputs) ? args.inputs : {} };
  const { result, error } = await runStep(
    { ...deskOf(loop), only: undefined },
    { segment },
    step,
    frameOf(loop),
  );
  if (error && errorCodes[error.code].final) throw errorFrom(error);
  return error
    ? { error, writes: run.records.deedsUnder(`${scope}/${segment}`).length > 0 }
    : { result, files: run.records.filesUnder(`${scope}/${segment}`) };
}

interface Terms {
  willRetry: boolean;
  /** The length of a page that a call reads. */
  chars: number;
}

async function perform(
  loop: Loop,
  name: string,
  { name: tool, args }: ToolCall,
  { willRetry, chars }: Terms,
): Promise<Observation> {
  const { desk } = loop;
  if (typeof args === "string")
    throw new CadreError("invalid_arguments", `The arguments of ${tool} are not a JSON object.`);
  switch (tool) {
    case "decline":
      return { text: asText(args.reason) };
    case "use_skill":
      return useSkill(loop, name, args);
    case "read_skill_file":
      return readSkillFile(loop, args, chars);
    case "read_result": {
      const path = asText(args.handle)
        .replace(/[${}\s]/g, "")
        .replace(/^(?=r\d+$)/, "results.");
      return page(desk.run.results.textOf(fill(desk, `\${{ ${path} }}`, frameOf(loop))), args, chars);
    }
    default: {
      const references = { author: "model" as const, scope: scopeOf(desk, frameOf(loop)) };
      const { id, files } = await callTool(deskOf(loop), { name, tool, args, references, willRetry });
      return { result: id, ...(files.length > 0 && { files }) };
    }
  }
}

/** Makes one of a turn's calls. A fault that the model can act on becomes its observation; any other is thrown. */
export async function observe(loop: Loop, name: string, call: ToolCall, terms: Terms): Promise<Observation> {
  const { run, scope, step, signal } = loop.desk;
  try {
    return await perform(loop, name, call, terms);
  } catch (thrown) {
    passHalts(thrown, signal);
    const error = run.redact(failureOf(thrown, step));
    if (errorCodes[error.code].final || (terms.willRetry && isTransient(thrown))) throw thrown;
    return { error, writes: run.records.get<Deed>(deedKey(scope, name))?.effect !== undefined };
  }
}
