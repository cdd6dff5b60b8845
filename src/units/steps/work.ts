import { timeOf, toMs } from "../../core/duration.js";
import { CadreError } from "../../core/errors.js";
import { INLINE_CHARS, inputNameFor } from "../../core/handover.js";
import { asText, type Json, type JsonObject } from "../../core/json.js";
import type { Message } from "../../core/model.js";
import { referencesIn } from "../../core/needs.js";
import type { Step } from "../../core/plan.js";
import { expand } from "../../core/references.js";
import type { Place } from "../../journal/place.js";
import { callTool, holdsHandle } from "../../tools/gate/gate.js";
import { askPerson } from "../../tools/gate/question.js";
import { type Brief, type Desk, type Ending, type Frame, scopeOf } from "../brief.js";
import { fitted, missingEffect, review } from "../checks.js";
import { flagFigures } from "../figures.js";
import { complete } from "../model-call.js";

export function fill(place: Place, value: Json, frame: Frame): Json {
  return frame.author ? expand(value, scopeOf(place, frame), frame.author, place.run.results.textOf) : value;
}

const fillText = (place: Place, text: string, frame: Frame) =>
  place.run.results.textOf(fill(place, text, frame));

/** The frame inside a step: it has the step's `with`, and the results that the step needs. */
function frameInside(desk: Desk, step: Step, frame: Frame): Frame {
  const passed = fill(desk, step.with ?? {}, frame) as JsonObject;
  const needed = Object.entries(frame.steps);
  const given = {
    ...frame.given,
    ...Object.fromEntries(needed.map(([id, view]) => [id, view.output])),
    ...passed,
  };
  const files = [...new Set([...frame.files, ...needed.flatMap(([, view]) => view.files)])];
  return { ...frame, inputs: { ...frame.inputs, ...passed }, given, files };
}

function briefFor(desk: Desk, step: Step, frame: Frame): Brief {
  const { skill, outputSchema, steps, output, task = "" } = step;
  const inputs = { ...frame.given };
  const handOn = (value: Json) => {
    const text = desk.run.results.textOf(value);
    if (text.length <= INLINE_CHARS) return text;
    const name = inputNameFor(value, Object.entries(inputs));
    inputs[name] = value;
    return `\${{ inputs.${name} }}`;
  };
  // The full stop keeps a task that is exactly one reference from being taken for a value.
  const words =
    frame.author === "model"
      ? asText(expand(`${task}.`, scopeOf(desk, frame), "model", handOn)).slice(0, -1)
      : fillText(desk, task, frame);
  const written = steps && { plan: { steps, output }, frame };
  return { task: words, inputs, files: frame.files, skill, outputSchema, written };
}

/** A prompt gets what its step needs or was given, even where its text does not refer to it. */
async function prompt(desk: Desk, step: Step, frame: Frame, text: string): Promise<Json> {
  const read = new Set(referencesIn(text, frame.author ?? "model").map(([, name]) => name));
  const unread = [...(step.needs ?? []), ...Object.keys(step.with ?? {})].filter((name) => !read.has(name));
  const extras = unread.map((name) => `${name}:\n${desk.run.results.textOf(frame.given[name] ?? null)}`);
  const asked = [fillText(desk, text, frame), ...extras].join("\n\n");
  const { instructions } = desk.agent;
  const messages: Message[] = [
    ...(instructions ? [{ role: "system" as const, text: instructions }] : []),
    { role: "user", text: asked },
  ];
  const reply = await complete(desk, "prompt", { purpose: "prompt", messages, schema: step.outputSchema });
  flagFigures(desk, asText(reply), [asked, instructions, asText(step.outputSchema)]);
  return reply;
}

async function ask(desk: Desk, step: Step, frame: Frame, text: string): Promise<Json> {
  const choices = step.choices?.map((choice) => fillText(desk, choice, frame));
  const timeoutMs = step.timeout === undefined ? undefined : toMs(step.timeout);
  const answer = await askPerson(desk, "ask", { question: fillText(desk, text, frame), choices }, timeoutMs);
  if ("answer" in answer) return answer.answer;
  if ("refusal" in answer) throw new CadreError("rejected", answer.refusal);
  if (step.default !== undefined) return fill(desk, step.default, frame);
  throw new CadreError("unanswered", `Nobody answered within ${step.timeout}, and the step has no default.`);
}

function wait(desk: Desk, written: NonNullable<Step["wait"]>, frame: Frame): Json {
  const { run, scope } = desk;
  const time =
    typeof written === "object"
      ? timeOf(asText(fill(desk, written.until, frame)))
      : Date.now() + toMs(written);
  const { at } =
    run.records.get<{ at: number }>(`${scope}!wait`) ?? run.records.put(`${scope}!wait`, { at: time });
  if (at > Date.now()) throw run.inbox.waitUntil(at);
  return new Date(at).toISOString();
}

async function byKind(desk: Desk, step: Step, outside: Frame, extra: Partial<Brief>): Promise<Ending> {
  const { results } = desk.run;
  if (step.tool !== undefined) {
    const references = outside.author && { author: outside.author, scope: scopeOf(desk, outside) };
    return {
      result: (await callTool(desk, { name: "tool", tool: step.tool, args: step.with ?? {}, references })).id,
    };
  }
  const frame = frameInside(desk, step, outside);
  const keep = (output: Json) => ({ result: results.keep(output).id });
  if (step.template !== undefined) return keep(fill(desk, step.template, frame));
  if (step.prompt !== undefined) return keep(await prompt(desk, step, frame, step.prompt));
  if (step.ask !== undefined) return keep(await ask(desk, step, frame, step.ask));
  if (step.wait !== undefined) return keep(wait(desk, step.wait, frame));
  const brief = { ...briefFor(desk, step, frame), ...extra };
  const givenHandle = step.skill !== undefined && outside.author === "model" && holdsHandle(step.with ?? {});
  const ending = await desk.perform(givenHandle ? { ...desk, givenHandle } : desk, brief);
  const criteria = step.agent && !step.steps && !desk.run.job.planOnly && desk.agent.review?.criteria;
  if (criteria && ending.result && !ending.error)
    await review(desk, criteria, brief, await results.get(ending.result));
  return ending;
}

/** One attempt at a step, and the checks by code that decide whether it is done. */
export async function work(at: Desk, step: Step, frame: Frame, feedback?: string): Promise<Ending> {
  const inWords = step.agent !== undefined && step.task !== undefined && !at.readOnly && !at.run.job.planOnly;
  const effects = step.effects ?? (inWords ? at.agent.effects : undefined);
  const desk = effects === "none" ? { ...at, readOnly: true } : at;
  const ending = await byKind(desk, step, frame, { effects, feedback });
  if (ending.error) return ending;
  const missing = missingEffect(desk, effects);
  if (missing) throw missing;
  if (!step.outputSchema || !ending.result) return ending;
  const { output } = await desk.run.results.get(ending.result);
  return { result: desk.run.results.keep(fitted(output, step.outputSchema)).id };
}
