// Writes the plans that a run's agents made down as steps.

import { resolve } from "node:path";
import { datesIn } from "../../core/dates.js";
import { isCadreError } from "../../core/errors.js";
import { framesResults, INLINE_CHARS, inputNameFor, lastSteps } from "../../core/handover.js";
import { asText, type Json, type JsonObject, shorten, stringsIn } from "../../core/json.js";
import { needsOf, referencesIn } from "../../core/needs.js";
import type { Agent, Organisation } from "../../core/organisation.js";
import { calendarOf } from "../../core/periods.js";
import type { Plan, Step, Steps } from "../../core/plan.js";
import { keys, type Outcome } from "../../journal/kinds.js";
import { hasCondition, isForEach } from "../../units/lead/cues.js";
import { type Round, roundKey } from "../../units/lead/rounds.js";
import { datingOf } from "../dates.js";
import { PICK, typedFromData } from "../doubts.js";
import { evidenceOf, wordsOf } from "../evidence.js";
import type { Recording } from "../recording.js";
import { reworded, textOf, wordedFields } from "../steps.js";
import { escapedValue, piecesOf, reference, withDates } from "../wording.js";
import { shortened } from "./shorten.js";
import { type Handle, type Handles, inputHandle, MustPlan, Sight } from "./sight.js";

/** A run that succeeded, and what freezing it finds. */
export interface Past extends Recording {
  organisation: Organisation;
  /** The organisation's folder. */
  dir: string;
  request: string;
  /** The skills that called a model. */
  thinking: Set<string>;
  warnings: string[];
}

/** One agent's work on one brief. */
export interface Work {
  agent: Agent;
  /** Its step's scope in the run's records. */
  scope: string;
  skill?: string;
  inputs: Handles;
  /** The results that were put into its task. */
  told: Handle[];
  /** Its own task, without the results. */
  task: string;
  /** The words of the request and of the tasks down to its own, which are the same in every run. */
  words: string;
}

/** A plan to write down, and what its step must pass in for it. */
type Frozen = Plan & { with: JsonObject };

function lastAttempt({ records }: Past, scope: string): string {
  let attempt = 1;
  while (records.get(keys.retried(`${scope}/${attempt}`))) attempt++;
  return `${scope}/${attempt}`;
}

/** Throws if this plan holds something of that one run. */
function checkPlanned(past: Past, work: Work, scope: string, { plan, next }: Round): void {
  const { records, request, clock, organisation } = past;
  if (records.get(roundKey(scope, 2)))
    throw new MustPlan(next === "ask" ? "asked you a question first" : "saw results before it went on");
  const steps = Object.values(plan.steps);
  if (steps.length === 0) throw new MustPlan("answered by itself");
  const [date] = datesIn(steps.map((step) => asText([step.if, step.forEach])).join("\n"), clock.date);
  if (date && !request.includes(date)) throw new MustPlan(`compared with the date ${date}`);
  const given = [...Object.values(work.inputs), ...work.told]
    .filter(({ fresh }) => fresh)
    .map(({ value }) => value);
  if (given.length === 0) return;
  const evidence = evidenceOf(past, organisation, {
    agent: work.agent.name,
    task: work.task,
    tasks: work.words,
    given,
  });
  const copied = typedFromData([...steps, { output: plan.output }], evidence);
  if (copied)
    throw new MustPlan(`typed "${shorten(copied, 40)}" from an earlier step's result into its plan`);
  if (hasCondition(work.task) && steps.every((step) => (step.if ?? step.forEach) === undefined))
    throw new MustPlan("judged its task's condition while it planned");
}

/** Has the dates that a planner worked out move with the run. Throws if they should, and cannot. */
function dated(past: Past, { words }: Work, planned: Step, written: Step): Step {
  const { moved, stuck, stale } = datingOf(textOf(planned), {
    today: past.clock.date,
    request: past.request,
    words,
  });
  if (stale) throw new MustPlan(`worked out ${stuck.join(" and ")}, which Cadre cannot move with the run`);
  if (stuck.length > 0) {
    past.warnings.push(
      `A planner chose ${stuck.join(" and ")}, and each run will use the same. To move with the run, use \${{ run.date }} or \${{ run.lastMonth }}.`,
    );
  }
  return reworded(written, (text) => withDates(text, moved));
}

/** Throws if a step takes one row where its task is about them all. Otherwise `only` stops a run that has others. */
function checkPicks({ warnings }: Past, { agent, words }: Work, step: Step): void {
  const texts = [...stringsIn([wordedFields(step), step.if, step.forEach])];
  const tags = [...texts.flatMap((text) => text.match(/\$\{\{[^{}]*\}\}/g) ?? []), asText(step.if)];
  const byPlace = tags.find((tag) => PICK.test(tag));
  if (isForEach(words) && (byPlace || tags.some((tag) => tag.includes("| only"))))
    throw new MustPlan("planned for one row, where its task is for each");
  if (byPlace)
    warnings.push(
      `${agent.name} takes a row by its place, in ${byPlace}. Every run will pass over the other rows.`,
    );
}

/** The inputs as a list reaches them. A step outside that has the id of one inside is passed in by `with`. */
function inputsInside({ organisation }: Past, work: Work, steps: Steps, passed: JsonObject): Handles {
  const inputs: Handles = {};
  for (const [name, input] of Object.entries(organisation.skills[work.skill ?? ""]?.inputs ?? {})) {
    if (Object.hasOwn(work.inputs, name)) continue;
    inputs[name] = inputHandle(name, input.default ?? null);
    passed[name] = escapedValue(input.default ?? null);
  }
  for (const [name, outer] of Object.entries(work.inputs)) {
    const path = (inText: boolean) => {
      const found = outer.path(inText);
      if (found[0] !== "steps" || !Object.hasOwn(steps, found[1] ?? "")) return found;
      const alias = found[2] === outer.path(false)[2] ? name : `${name}_text`;
      passed[alias] = reference(found);
      return ["inputs", alias];
    };
    inputs[name] = { ...outer, path: outer.fresh ? path : outer.path };
  }
  return inputs;
}

/** What the lead's review gave: the plan's `output` where that could be used, and else the last results. */
function outputOf(plan: Plan, sight: Sight): Json | undefined {
  const { steps, output } = plan;
  const whole = (id: string | undefined) => reference(["steps", id ?? "", "output"]);
  const last = lastSteps(Object.entries(steps).map(([id, step]) => ({ id, step }))).map(({ id }) => id);
  let given: Json =
    last.length === 1 ? whole(last[0]) : Object.fromEntries(last.map((id) => [id, whole(id)]));
  try {
    if (framesResults(plan)) given = sight.liquid(output ?? null);
  } catch (error) {
    if (!isCadreError(error) || error.code !== "bad_reference") throw error;
  }
  return given === whole(Object.keys(steps).at(-1)) ? undefined : given;
}

async function freezePlan(past: Past, work: Work, scope: string, round: Round): Promise<Frozen> {
  checkPlanned(past, work, scope, round);
  const { plan } = round;
  const views: JsonObject = {};
  for (const id of Object.keys(plan.steps)) {
    const { result, status } = past.records.get(keys.outcome(`${scope}/${id}`)) as Outcome;
    const { output = null, text = "" } = result ? await past.results.get(result) : {};
    const files = past.records.filesUnder(`${scope}/${id}`).map((file) => resolve(past.dir, file));
    views[id] = { output, text, status, files, error: null };
  }
  const passed: JsonObject = {};
  const run = { id: past.row.id, ...past.clock, ...calendarOf(past.clock.date) };
  const sight = new Sight(inputsInside(past, work, plan.steps, passed), views, run, past.results);
  const steps: Steps = {};
  for (const [id, step] of Object.entries(plan.steps)) {
    steps[id] = await freezeStep(past, step, sight, { ...work, scope: `${scope}/${id}` });
  }
  warnOf(past, work, plan);
  const output = outputOf(plan, sight);
  return { steps, output: dated(past, work, { output }, { output }).output, with: passed };
}

/** The plan that an agent made, as written steps. Undefined if it made none, or must plan anew each time. */
export async function freezeWork(past: Past, work: Work): Promise<Frozen | undefined> {
  const scope = lastAttempt(past, work.scope);
  const round = past.records.get(roundKey(scope, 1));
  const warned = past.warnings.length;
  try {
    if (round) return await freezePlan(past, work, scope, round);
  } catch (error) {
    const unread = isCadreError(error) && error.code === "bad_reference";
    if (!unread && !(error instanceof MustPlan)) throw error;
    const reason = unread ? "refers to data that this run did not have" : error.message;
    past.warnings.splice(
      warned,
      Number.POSITIVE_INFINITY,
      `${work.agent.name} ${reason}, so it will plan again in each run.`,
    );
  }
  const thought = past.records.all(keys.model).some((call) => call.scope.startsWith(scope));
  if (work.skill && thought) past.thinking.add(work.skill);
  return undefined;
}

function warnOf({ warnings }: Past, { agent, inputs }: Work, plan: Plan): void {
  const reads = referencesIn(plan, "model").some(([root]) => root === "inputs");
  const handsOn = Object.values(plan.steps).some((step) => step.agent ?? step.skill);
  if (!reads && !handsOn && Object.values(inputs).some(({ fresh }) => fresh)) {
    warnings.push(
      `${agent.name} was given earlier results, and refers to none. Check that its steps suit every run.`,
    );
  }
}

/** What the step's brief holds, as the dispatcher builds it. `extra` is what the task alone handed on. */
function briefOf(past: Past, step: Step, sight: Sight) {
  const inputs = { ...sight.inputs };
  for (const need of needsOf(step, "model")) inputs[need] = sight.handle(["steps", need, "output"]);
  for (const [name, written] of Object.entries(step.with ?? {})) {
    const paths = referencesIn(written, "model");
    const [lone, ...others] = typeof written === "string" ? piecesOf(written) : [];
    const fresh = paths.some((path) => sight.handle(path).fresh);
    const alias = fresh && Array.isArray(lone) && others.length === 0 ? sight.handle(lone) : undefined;
    inputs[name] = alias ?? inputHandle(name, sight.valueOf(written), fresh);
  }
  const extra: JsonObject = {};
  /** The input under which a long value travels, so that no model reads it as part of its task. */
  const nameOf = (handle: Handle): string | undefined => {
    if (past.results.textOf(handle.value).length <= INLINE_CHARS) return undefined;
    const name = inputNameFor(
      handle.value,
      Object.entries(inputs).map(([key, { value }]) => [key, value]),
    );
    if (inputs[name]?.value === handle.value) return name;
    if (step.skill) return undefined;
    inputs[name] = handle;
    extra[name] = reference(handle.path(false));
    return name;
  };
  const told = referencesIn(step.task, "model").map((path) => sight.handle(path));
  for (const handle of told) nameOf(handle);
  return { inputs, told, extra, nameOf };
}

/** The scope in which the last agent of a path worked. Undefined if a manager on the way planned the work anew. */
function scopeAtEnd(past: Past, outer: string, [_head, ...below]: string[]): string | undefined {
  let scope = outer;
  for (const name of below) {
    const attempt = lastAttempt(past, scope);
    if (attempt !== `${scope}/1` || past.records.get(roundKey(attempt, 2))) return undefined;
    scope = `${attempt}/${name}`;
  }
  return scope;
}

async function freezeStep(past: Past, step: Step, sight: Sight, outer: Work): Promise<Step> {
  const { agent: name, task, skill, tool, effects, forEach } = step;
  const steering = {
    if: typeof step.if === "string" ? sight.condition(step.if) : step.if,
    forEach: typeof forEach === "string" ? sight.list(forEach) : forEach && (sight.liquid(forEach) as Json[]),
  };
  const written = (fields: Step) => {
    checkPicks(past, outer, { ...fields, ...steering });
    return dated(past, outer, step, { ...fields, ...steering });
  };
  if (tool !== undefined || (name === undefined && skill === undefined))
    return written({ ...step, ...(sight.liquid(wordedFields(step) as JsonObject) as Step) });

  const given = sight.liquid(step.with ?? {}) as JsonObject;
  const path = (name ?? outer.agent.name).split("/");
  const agent = past.organisation.agents[path.at(-1) ?? ""] as Agent;
  const scope = (step.rows ?? forEach) === undefined ? scopeAtEnd(past, outer.scope, path) : undefined;
  const { inputs, told, extra, nameOf } = briefOf(past, step, sight);
  const words = `${outer.words}\n${wordsOf(step)}`;
  const frozen =
    scope && (await freezeWork(past, { agent, scope, skill, inputs, told, task: wordsOf(step), words }));
  const needs = needsOf(step, "model");
  if (!frozen) {
    const byName = (handle: Handle) => nameOf(handle) && `the input "${nameOf(handle)}"`;
    const worded = task && (sight.liquid(task, byName) as string);
    const rows = step.rows && (sight.liquid(step.rows) as string);
    return written({ ...step, task: worded, rows, needs, with: { ...given, ...extra } });
  }
  const own = written({ with: { ...given, ...extra, ...frozen.with } });
  return shortened({
    description: task?.replace(/\$\{\{\s*(?:steps|inputs)\.([^.\s{}]+)[^{}]*\}\}/g, "$1"),
    agent: path.join("/"),
    needs,
    outputSchema: step.outputSchema,
    effects: effects ?? (name && task !== undefined ? agent.effects : undefined),
    ...frozen,
    ...own,
  });
}
