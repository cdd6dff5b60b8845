/*
 * A replay takes the one path that the run took. So the steps are also held to what was asked and planned, for
 * the parts that this path did not show.
 */
import { asText, hashValue, type JsonObject } from "../core/json.js";
import { expandedFields } from "../core/needs.js";
import type { Organisation } from "../core/organisation.js";
import { demandsWrite, type Plan, type Step } from "../core/plan.js";
import { isWithin } from "../journal/scope.js";
import { hasCondition } from "../units/lead/cues.js";
import { figuresIn } from "./doubts.js";
import type { Evidence, Planned } from "./evidence.js";
import type { Replayed } from "./replay.js";
import { everyoneUnder, isLive, runPaths, stepsIn } from "./steps.js";

const guardOf = (step: Step) => {
  const guard = step.if ?? step.forEach ?? step.rows;
  return typeof guard === "string" && step.fail === undefined ? guard : [];
};

const countGuards = (steps: Step[]) => new Set(steps.flatMap(guardOf)).size;

const calleeOf = ({ tool, skill, graph }: Step) => tool ?? skill ?? graph;

/** It had a branch or a write to make, and this run's data called for neither. */
const wasIdle = ({ path, step, calls }: Planned, _at: number, all: Planned[]) =>
  demandsWrite(step.effects)
    ? !calls.some(({ writes }) => writes)
    : calls.length === 0 &&
      countGuards(all.filter((outer) => isWithin(path, outer.path)).map((outer) => outer.step)) > 0;

function* conditionsLeftOut(steps: Step[], inputs: JsonObject, { task, planned, calls }: Evidence) {
  const plans = [...new Set(planned.map(({ plan }) => plan))];
  const most = Math.max(
    0,
    ...plans.map((name) => countGuards(planned.filter(({ plan }) => plan === name).map(({ step }) => step))),
  );
  const written = JSON.stringify([steps.map(({ description: _, ...step }) => step), inputs]);
  // An agent may have judged the task's condition by itself, with no step to show for it.
  const needsJudging = hasCondition(task) && !steps.some(isLive);
  if (countGuards(steps) < Math.max(most, needsJudging && !written.includes("{% if") ? 1 : 0))
    yield "the steps leave out a condition, a branch or a loop of the task";
  if (!needsJudging) return;
  const used = figuresIn(written + JSON.stringify(calls.map(({ args }) => args)));
  const clauses = task.split(/(?<=[.!?])\s+|[\n。]/).filter(hasCondition);
  // A count of days is in the dates that the calls have.
  const limit = figuresIn(clauses.join("\n").replace(/\d+[ -]?(day|week|month|天|周|个月)/gi, "")).find(
    (figure) => figure !== "0" && !used.includes(figure),
  );
  if (limit) yield `no condition has the figure ${limit} of the task`;
}

/** The conditions, waits and untaken branches of the work that these steps lack. */
export function* omissions(
  plan: Plan,
  inputs: JsonObject,
  evidence: Evidence,
  organisation: Organisation,
): Generator<string> {
  const steps = [...stepsIn(plan.steps)].map(([, step]) => step);
  const planned = evidence.planned.map(({ step }) => step);
  for (const kind of ["wait", "ask", "once", "continueOnError"] as const) {
    const count = (among: Step[]) => among.filter((step) => step[kind] !== undefined).length;
    if (count(steps) !== count(planned))
      yield `the plan has ${count(planned)} of \`${kind}\`, and the steps must have as many`;
  }
  yield* conditionsLeftOut(steps, inputs, evidence);
  const doerOf = ({ agent = organisation.director }: Step) => agent.split("/").at(-1) ?? "";
  const isUnder = (one: Step, other: Step) =>
    everyoneUnder(organisation, doerOf(other)).includes(doerOf(one));
  for (const { step } of evidence.planned.filter(wasIdle)) {
    const work = calleeOf(step) ?? (isLive(step) ? step.task : undefined);
    const keeps = (other: Step) =>
      isLive(other) ? isUnder(other, step) || isUnder(step, other) : calleeOf(other) === work;
    if (work !== undefined && !steps.some(keeps))
      yield `the steps leave out "${work}", which this run had no need of. Give ${step.agent ?? "its agent"} a task in words`;
  }
}

/** What a replay that made the same writes still leaves unproven. */
export function* unproven(
  plan: Plan,
  { calling, omitted }: Replayed,
  { calls, planned }: Evidence,
): Generator<string> {
  const callOf = (step: Step) => hashValue([calleeOf(step), step.with]);
  const written = new Set(planned.map(({ step }) => callOf(step)));
  for (const [path, step] of runPaths(plan.steps)) {
    const ran = calling.some((caller) => caller === path || caller.startsWith(`${path}/`));
    if (calleeOf(step) !== undefined && !ran && !written.has(callOf(step)))
      yield `the step ${path} makes no call on this data, so it cannot be proven. Give its agent a task in words`;
  }
  for (const agent of new Set(omitted.map((call) => call.agent))) {
    if (calls.every((call) => call.agent !== agent || !call.result || omitted.includes(call)))
      yield `the steps leave out all that ${agent} found`;
  }
  const uses = asText([
    [...stepsIn(plan.steps)].map(([, step]) => [
      expandedFields(step),
      step.tool ? [] : step.needs?.map((id) => `steps.${id}.`),
    ]),
    plan.output,
  ]);
  // With no `output`, the last step gives the answer.
  for (const [id, { tool }] of Object.entries(plan.steps).slice(
    0,
    plan.output === undefined ? -1 : undefined,
  )) {
    if (calls.some((call) => call.tool === tool && !call.writes) && !uses.includes(`steps.${id}.`))
      yield `nothing uses what the step ${id} reads, so what was made of it is fixed`;
  }
}
