import { resolve } from "node:path";
import { isCadreError } from "../../core/errors.js";
import { framesResults, INLINE_CHARS, inputNameFor, lastSteps } from "../../core/handover.js";
import { type Json, type JsonObject, shorten, stringsIn } from "../../core/json.js";
import { needsOf, referencesIn } from "../../core/needs.js";
import type { Agent, Organisation } from "../../core/organisation.js";
import type { Plan, Step, Steps } from "../../core/plan.js";
import { withoutReferences } from "../../core/references.js";
import type { Outcome, Records } from "../../journal/records.js";
import type { Results } from "../../journal/results.js";
import type { Round } from "../../units/lead/rounds.js";
import { shortened } from "./shorten.js";
import { type Handle, type Handles, inputHandle, Sight } from "./sight.js";
import { datesIn, escapedValue, marksOf, mentions, piecesOf, reference } from "./wording.js";

/** A run that succeeded, and what freezing it finds. */
export interface Past {
  organisation: Organisation;
  records: Records;
  /** The organisation's folder. */
  dir: string;
  results: Results;
  request: string;
  run: { id: string; date: string };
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
  /** The words of the request and of the tasks above it, which are the same in every run. */
  words: string;
}

/** A plan to write down, and what its step must pass in for it. */
type Frozen = Plan & { with: JsonObject };

const ownWords = (value: unknown) => [...stringsIn(value)].map(withoutReferences).join("\n");
const wordsOf = ({ task, prompt, with: given }: Step) => ownWords([task, prompt, given]);

function lastAttempt({ records }: Past, scope: string): string {
  let attempt = 1;
  while (records.get(`${scope}/${attempt}!retried`)) attempt++;
  return `${scope}/${attempt}`;
}

/** Why this plan holds something of that one run, if it does. */
function objection({ records, results }: Past, work: Work, scope: string, round: Round): string | undefined {
  if (records.get(`${scope}!plan:2`)) {
    return round.next === "ask" ? "asked you a question first" : "saw results before it went on";
  }
  if (Object.keys(round.plan.steps).length === 0) return "answered by itself";
  const written = [...Object.values(round.plan.steps).map(wordsOf), ownWords(round.plan.output)].join("\n");
  const constant = `${work.words}\n${work.agent.instructions}`;
  const copied = [...Object.values(work.inputs), ...work.told]
    .filter(({ fresh }) => fresh)
    .flatMap(({ value }) => marksOf(results.textOf(value).slice(0, INLINE_CHARS), value))
    .find((mark) => mentions(written, mark) && !mentions(constant, mark));
  return copied && `typed "${shorten(copied, 40)}" from an earlier step's result into its plan`;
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

/** The plan that an agent made, as written steps. Undefined if it made none, or must plan anew each time. */
export async function freezeWork(past: Past, work: Work): Promise<Frozen | undefined> {
  const { agent } = work;
  const scope = lastAttempt(past, work.scope);
  const round = past.records.get<Round>(`${scope}!plan:1`);
  const reason = round && objection(past, work, scope, round);
  if (reason) past.warnings.push(`${agent.name} ${reason}, so it will plan again in each run.`);
  if (!round || reason) {
    const thinks = ([key]: [string, Json]) => key.startsWith(scope) && key.includes("!model:");
    if (work.skill && [...past.records.entries()].some(thinks)) past.thinking.add(work.skill);
    return undefined;
  }
  const { plan } = round;
  const views: JsonObject = {};
  for (const id of Object.keys(plan.steps)) {
    const { result, status } = past.records.get(`${scope}/${id}`) as Outcome;
    const { output = null, text = "" } = result ? await past.results.get(result) : {};
    const files = past.records.filesUnder(`${scope}/${id}`).map((file) => resolve(past.dir, file));
    views[id] = { output, text, status, files, error: null };
  }
  const passed: JsonObject = {};
  const sight = new Sight(inputsInside(past, work, plan.steps, passed), views, past.run, past.results);
  const steps: Steps = {};
  for (const [id, step] of Object.entries(plan.steps)) {
    steps[id] = await freezeStep(past, step, sight, { ...work, scope: `${scope}/${id}` });
  }
  warnOf(past, work, plan);
  return { steps, output: outputOf(plan, sight), with: passed };
}

function warnOf({ warnings }: Past, { agent, inputs }: Work, plan: Plan): void {
  if (agent.review)
    warnings.push(`The work of ${agent.name} is now written steps, which its review does not judge.`);
  const reads = referencesIn(plan, "model").some(([root]) => root === "inputs");
  const handsOn = Object.values(plan.steps).some((step) => step.agent ?? step.skill);
  if (!reads && !handsOn && Object.values(inputs).some(({ fresh }) => fresh)) {
    warnings.push(
      `${agent.name} was given earlier results, and refers to none. Check that its steps suit every run.`,
    );
  }
}

/** Today's date, if the planner wrote it and no other: one of two dates cannot move without the other. */
function movingDate({ request, run, warnings }: Past, step: Step): string | undefined {
  const dates = [...new Set(datesIn(wordsOf(step)))].filter((date) => !request.includes(date));
  if (dates.length === 1 && dates[0] === run.date) return run.date;
  if (dates.length > 0) {
    warnings.push(
      `A planner chose ${dates.join(" and ")}, and each run will use the same. To move with the run, use \${{ run.date }}.`,
    );
  }
  return undefined;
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

async function freezeStep(past: Past, step: Step, sight: Sight, outer: Work): Promise<Step> {
  const { agent: name, task, skill, tool, prompt, effects } = step;
  const today = movingDate(past, step);
  const given = sight.liquid(step.with ?? {}, today) as JsonObject;
  if (tool !== undefined) return { ...step, with: given };
  if (prompt !== undefined) return { ...step, prompt: sight.liquid(prompt, today) as string, with: given };

  const agent = past.organisation.agents[name ?? outer.agent.name] as Agent;
  const { inputs, told, extra, nameOf } = briefOf(past, step, sight);
  const words = `${outer.words}\n${wordsOf(step)}`;
  const frozen = await freezeWork(past, { agent, scope: outer.scope, skill, inputs, told, words });
  const needs = needsOf(step, "model");
  if (!frozen) {
    const byName = (handle: Handle) => nameOf(handle) && `the input "${nameOf(handle)}"`;
    const worded = task && (sight.liquid(task, today, byName) as string);
    return { ...step, task: worded, needs, with: { ...given, ...extra } };
  }
  return shortened({
    description: task?.replace(/\$\{\{\s*(?:steps|inputs)\.([^.\s{}]+)[^{}]*\}\}/g, "$1"),
    agent: agent.name,
    needs,
    effects: effects ?? (name && task !== undefined ? agent.effects : undefined),
    ...frozen,
    with: { ...given, ...extra, ...frozen.with },
  });
}
