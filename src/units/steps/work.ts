import { toMs } from "../../core/duration.js";
import { CadreError } from "../../core/errors.js";
import { INLINE_CHARS, inputNameFor } from "../../core/handover.js";
import { asText, type Json, type JsonObject } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import { referencesIn } from "../../core/needs.js";
import { demandsWrite, type Step } from "../../core/plan.js";
import { expand } from "../../core/references.js";
import { addressFor } from "../../effects/approvers.js";
import { filesToShow } from "../../effects/files.js";
import { callTool, holdsHandle } from "../../effects/gate.js";
import { missingEffect } from "../../effects/ledger.js";
import type { ContextWith } from "../../journal/context.js";
import { askPerson, questionId } from "../../journal/wait.js";
import {
  type Bindings,
  type Brief,
  isReached,
  type StepResult,
  scopeOf,
  type UnitContext,
} from "../brief.js";
import { fitted, missingRows, review } from "../checks.js";
import { flagFigures } from "../figures.js";
import { complete } from "../model-call.js";
import { instructionsFor } from "../prompts.js";
import { callGraph } from "./graph.js";
import { wait } from "./wait.js";

type Terms = Pick<Brief, "effects" | "waivable" | "feedback">;

export function fill(ctx: ContextWith<"constants" | "results">, value: Json, bindings: Bindings): Json {
  return bindings.author ? expand(value, scopeOf(ctx, bindings), bindings.author, ctx.run.results) : value;
}

const fillText = (ctx: UnitContext, text: string, bindings: Bindings) =>
  ctx.run.results.textOf(fill(ctx, text, bindings));

/** The bindings inside a step: they have the step's `with`, and the results that the step needs. */
function bindingsInside(ctx: UnitContext, step: Step, bindings: Bindings): Bindings {
  const passed = fill(ctx, step.with ?? {}, bindings) as JsonObject;
  // In a model's plan, a step that was skipped has nothing to tell the next agent.
  const needed = Object.entries(bindings.steps).filter(
    ([, view]) => bindings.author !== "model" || view.status !== "skipped",
  );
  const given = {
    ...bindings.given,
    ...Object.fromEntries(needed.map(([id, view]) => [id, view.output])),
    ...passed,
  };
  const files = [...new Set([...bindings.files, ...needed.flatMap(([, view]) => view.files)])];
  return { ...bindings, inputs: { ...bindings.inputs, ...passed }, given, files };
}

function briefFor(ctx: UnitContext, step: Step, bindings: Bindings, terms: Terms): Brief {
  const { skill, outputSchema, steps, output, task = "" } = step;
  const inputs = { ...bindings.given };
  const asInput = (value: Json) => {
    const name = inputNameFor(value, Object.entries(inputs));
    inputs[name] = value;
    return name;
  };
  const handOn = (value: Json) => {
    const text = ctx.run.results.textOf(value);
    return text.length <= INLINE_CHARS ? text : `\${{ inputs.${asInput(value)} }}`;
  };
  // The full stop keeps a task that is exactly one reference from being taken for a value.
  const words =
    bindings.author === "model"
      ? asText(
          expand(`${task}.`, scopeOf(ctx, bindings), "model", {
            textOf: handOn,
            citedBy: ctx.run.results.citedBy,
          }),
        ).slice(0, -1)
      : fillText(ctx, task, bindings);
  const rows = step.rows === undefined ? undefined : asInput(fill(ctx, step.rows, bindings));
  const { files, others, done, now } = bindings;
  const brief = { task: words, inputs, files, others, done, now, skill, rows, outputSchema, ...terms };
  const written = steps && { plan: { steps, output }, bindings };
  // When its review has sent back what a lead above planned for it, the manager plans for itself.
  return isReached({ written }) && terms.feedback && words ? brief : { ...brief, written };
}

/** A prompt gets what its step needs or was given, even where its text does not refer to it. */
async function prompt(ctx: UnitContext, step: Step, bindings: Bindings, text: string): Promise<Json> {
  const read = new Set(referencesIn(text, bindings.author ?? "model").map(([, name]) => name));
  const unread = [...(step.needs ?? []), ...Object.keys(step.with ?? {})].filter((name) => !read.has(name));
  const { forModel } = ctx.run.results;
  const extras = unread.map((name) => `${name}:\n${forModel.textOf(bindings.given[name] ?? null)}`);
  const words = bindings.author ? expand(text, scopeOf(ctx, bindings), bindings.author, forModel) : text;
  const asked = [forModel.textOf(words), ...extras].join("\n\n");
  const instructions = instructionsFor(ctx, ctx.agent.instructions);
  const messages: Message[] = [
    ...(instructions ? [{ role: "system" as const, text: instructions }] : []),
    { role: "user", text: asked },
  ];
  const reply = await complete(ctx, "prompt", { purpose: "prompt", messages, schema: step.outputSchema });
  flagFigures(ctx, asText(reply), [asked, instructions, asText(step.outputSchema)]);
  return reply;
}

async function ask(ctx: UnitContext, step: Step, bindings: Bindings, text: string): Promise<Json> {
  const choices = step.choices?.map((choice) => fillText(ctx, choice, bindings));
  const timeoutMs = step.timeout === undefined ? undefined : toMs(step.timeout);
  const address = addressFor(ctx, step);
  // Somebody who answers by link sees nothing else of the run.
  const showsFiles = (address.approvers ?? address.escalation) && !ctx.run.inbox.get(questionId(ctx, "ask"));
  const files = showsFiles ? await filesToShow(ctx, bindings.files) : undefined;
  const answer = await askPerson(
    ctx,
    "ask",
    { question: fillText(ctx, text, bindings), choices, files, ...address },
    timeoutMs,
  );
  if ("answer" in answer) return answer.answer;
  if ("refusal" in answer) throw new CadreError("rejected", answer.refusal);
  if (step.default !== undefined) return fill(ctx, step.default, bindings);
  throw new CadreError("unanswered", `Nobody answered within ${step.timeout}, and the step has no default.`);
}

async function byKind(ctx: UnitContext, step: Step, outside: Bindings, terms: Terms): Promise<StepResult> {
  const { results } = ctx.run;
  if (step.tool !== undefined) {
    const references = outside.author && { author: outside.author, scope: scopeOf(ctx, outside) };
    return {
      result: (await callTool(ctx, { name: "tool", tool: step.tool, args: step.with ?? {}, references })).id,
    };
  }
  if (step.graph !== undefined) return callGraph(ctx, step, outside);
  const bindings = bindingsInside(ctx, step, outside);
  const keep = (output: Json) => ({ result: results.keep(output).id });
  if (step.template !== undefined) return keep(fill(ctx, step.template, bindings));
  if (step.prompt !== undefined) return keep(await prompt(ctx, step, bindings, step.prompt));
  if (step.ask !== undefined) return keep(await ask(ctx, step, bindings, step.ask));
  if (step.fail !== undefined) {
    const error = { code: "declined", message: fillText(ctx, step.fail, bindings), step: ctx.step } as const;
    return { error: bindings.author === "person" ? { ...error, endsRun: true } : error };
  }
  if (step.wait !== undefined) return keep(await wait(ctx, step, bindings));
  const brief = briefFor(ctx, step, bindings, terms);
  const givenHandle = step.skill !== undefined && outside.author === "model" && holdsHandle(step.with ?? {});
  const ending = await ctx.perform(givenHandle ? { ...ctx, givenHandle } : ctx, brief);
  const missing = ending.error || ending.notNeeded ? undefined : missingRows(ctx, brief);
  if (missing) throw missing;
  const criteria =
    step.agent &&
    (!step.steps || outside.author === "model") &&
    !ctx.run.job.planOnly &&
    ctx.agent.review?.criteria;
  if (criteria && ending.result && !ending.error)
    await review(ctx, criteria, brief, await results.get(ending.result, ctx.scope));
  return ending;
}

/**
 * What a step may and must change. A person's step overrides its agent's file. A model's cannot: it neither lets an
 * agent that only reads write, nor turns a write that a person demanded into one that can be waived.
 */
function termsOf({ agent, readOnly, run }: UnitContext, step: Step, author: Bindings["author"]) {
  const inWords = step.agent !== undefined && step.task !== undefined && !readOnly && !run.job.planOnly;
  const usual = inWords ? agent.effects : undefined;
  const planned = author === "model" && step.agent !== undefined;
  const effects =
    planned && step.effects === "required" && demandsWrite(usual) ? usual : (step.effects ?? usual);
  const limits = [readOnly, effects, planned && agent.effects];
  const limit = (["none", "read"] as const).find((kind) => limits.includes(kind));
  return { effects, waivable: planned && !demandsWrite(usual), readOnly: limit ?? false } as const;
}

/** One attempt at a step, and the checks by code that decide whether it is done. */
export async function work(
  at: UnitContext,
  step: Step,
  bindings: Bindings,
  feedback?: string,
): Promise<StepResult> {
  const { effects, waivable, readOnly } = termsOf(at, step, bindings.author);
  const ctx = { ...at, readOnly, batch: at.batch ?? (step.rows === undefined ? undefined : at.step) };
  const ending = await byKind(ctx, step, bindings, { effects, waivable, feedback });
  if (ending.error) return ending;
  const missing = missingEffect(ctx, effects);
  if (missing && !(waivable && ending.notNeeded)) throw missing;
  if (!step.outputSchema || !ending.result) return ending;
  const { results } = ctx.run;
  const { output } = await results.get(ending.result, ctx.scope);
  return { ...ending, result: results.keep(fitted(output, step.outputSchema, results)).id };
}
