// Carries out the calls of one turn.
import { CadreError, errorCodes, errorFrom, failureOf, suggest } from "../../core/errors.js";
import { asText, isObject, type JsonObject, shorten } from "../../core/json.js";
import type { ToolCall } from "../../core/model.js";
import { callTool } from "../../effects/gate.js";
import { grantedTools } from "../../effects/grant.js";
import { chosenByModel } from "../../effects/ledger.js";
import { passHalts } from "../../journal/halt.js";
import { keys } from "../../journal/kinds.js";
import { willRetry } from "../../journal/retry.js";
import { scopeOf, type UnitContext } from "../brief.js";
import { usableSkills } from "../roster.js";
import { skillBody } from "../skill-text.js";
import { runStep } from "../steps/step.js";
import { fill } from "../steps/work.js";
import { FIND_TOOLS, findTools } from "../tool-search.js";
import { callForEachRow, checkNotMadeUp, isForEachRow } from "./each.js";
import { bindingsOf, type Loop, type Observation } from "./turns.js";

/** The context of the calls that the model chooses. The skills in use narrow its tools. */
export function contextOf({ ctx, brief, skills, turns }: Loop): UnitContext {
  const narrowed = skills.length > 0 && skills.every(({ tools }) => tools.length > 0);
  // Nothing may repeat unasked what a skill wrote before it failed, or what was written for each row.
  const guarded = turns.flatMap(({ reply, seen }, turn) =>
    reply.toolCalls.flatMap(({ name, args }, at) => {
      if (!isObject(args)) return [];
      if (name === "use_skill")
        return seen[at]?.error ? `${ctx.scope}/${asText(args.name)}~${turn + 1}.${at}` : [];
      return isForEachRow(args) ? `${ctx.scope}/each~${turn + 1}.${at}` : [];
    }),
  );
  return chosenByModel(
    {
      ...ctx,
      only: narrowed ? skills.flatMap(({ tools }) => tools) : undefined,
      skills: skills.map(({ name }) => name),
      background: () => ({ task: brief.task, read: turns.flatMap(({ shown }) => shown) }),
    },
    guarded,
  );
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
  const { run, agent, scope } = loop.ctx;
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
  const inputs = isObject(args.inputs) ? args.inputs : {};
  if (!skill.plan && !skill.entry)
    return { text: skillBody(skill, loop.brief.task, inputs.arguments), skill: skill.name };
  const ctx = { ...contextOf(loop), only: undefined };
  if (isForEachRow(inputs)) return callForEachRow(ctx, loop, name, { skill: skill.name }, inputs);
  const segment = `${skill.name}~${name}`;
  const step = { skill: skill.name, with: inputs };
  const { result, error } = await runStep(ctx, { segment }, step, bindingsOf(loop));
  if (error && errorCodes[error.code].final) throw errorFrom(error);
  return error
    ? { error, writes: run.records.callsUnder(`${scope}/${segment}`).length > 0 }
    : { result, files: run.records.filesUnder(`${scope}/${segment}`) };
}

interface Terms {
  /** Which try at this turn's calls it is, from 1. */
  attempt: number;
  /** The length of a page that a call reads. */
  chars: number;
}

async function perform(
  loop: Loop,
  name: string,
  { name: tool, args }: ToolCall,
  { attempt, chars }: Terms,
): Promise<Observation> {
  const { ctx } = loop;
  if (typeof args === "string")
    throw new CadreError("invalid_arguments", `The arguments of ${tool} are not a JSON object.`);
  switch (tool) {
    // These end the task, once the turn's other calls have returned.
    case "decline":
    case "not_needed":
    case "finish":
      return { text: asText(args.reason) };
    case FIND_TOOLS:
      return findTools(await grantedTools(contextOf(loop)), asText(args.query));
    case "use_skill":
      checkNotMadeUp(loop, args);
      return useSkill(loop, name, args);
    case "read_skill_file":
      return readSkillFile(loop, args, chars);
    case "read_result": {
      const path = asText(args.handle)
        .replace(/[${}\s]/g, "")
        .replace(/^(?=r\d+$)/, "results.");
      return page(ctx.run.results.withData(fill(ctx, `\${{ ${path} }}`, bindingsOf(loop))), args, chars);
    }
    default: {
      checkNotMadeUp(loop, args);
      if (isForEachRow(args)) return callForEachRow(contextOf(loop), loop, name, { tool }, args);
      const references = { author: "model" as const, scope: scopeOf(ctx, bindingsOf(loop)) };
      const { id, files } = await callTool(contextOf(loop), { name, tool, args, references, attempt });
      const revised = ctx.run.records.get(keys.revised(ctx.scope, name));
      const text =
        revised &&
        `The approver had this call changed. It was made with: ${shorten(JSON.stringify(revised), chars)}`;
      return { result: id, ...(text && { text }), ...(files.length > 0 && { files }) };
    }
  }
}

/** Makes one of a turn's calls. A fault that the model can act on becomes its observation; any other is thrown. */
export async function observe(loop: Loop, name: string, call: ToolCall, terms: Terms): Promise<Observation> {
  const { run, scope, step, signal } = loop.ctx;
  try {
    return await perform(loop, name, call, terms);
  } catch (thrown) {
    passHalts(thrown, signal);
    const error = run.redact(failureOf(thrown, step));
    if (errorCodes[error.code].final || willRetry(thrown, terms.attempt)) throw thrown;
    return { error, writes: run.records.get(keys.call(scope, name))?.effect !== undefined };
  }
}
