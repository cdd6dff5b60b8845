// The checks that a model's plan must pass before any of it runs.

import { messageOf } from "../../core/errors.js";
import { asText, hashValue, type Json } from "../../core/json.js";
import { referencesIn } from "../../core/needs.js";
import { isLead } from "../../core/organisation.js";
import { demandsWrite, type Step } from "../../core/plan.js";
import { checkPlan } from "../../core/plan-check.js";
import { expand } from "../../core/references.js";
import { missingEffect } from "../../effects/ledger.js";
import { flag } from "../../journal/context.js";
import type { RecordedReply } from "../../journal/kinds.js";
import { falseClaim } from "../claims.js";
import type { Assignment } from "../graph.js";
import { faultIn } from "../model-call.js";
import { wantsRows } from "../prompts.js";
import { doubtsAbout, leftOut } from "./cues.js";
import { doerOf, type OpenWrites } from "./debts.js";
import type { Offer, Terms } from "./offer.js";
import { type Proposed, readReply } from "./reply.js";
import { failuresIn, finished, hasSteps, type Round, stepsOf, viewsOf } from "./rounds.js";
import { routineFaults, unscheduled } from "./routines.js";

/** The steps of a plan that no earlier round has finished in just that form. */
function newSteps({ ctx }: Assignment, { plan }: Proposed, rounds: Round[]): [string, Step][] {
  const kept = new Set(finished(ctx, rounds).map(({ id, step }) => hashValue([id, step])));
  return Object.entries(plan.steps).filter(([id, step]) => !kept.has(hashValue([id, step])));
}

/** Refuses a lead's writes beyond those that are open. Where none is, its other new steps are held to reading. */
function addedWrites(
  assignment: Assignment,
  proposed: Proposed,
  rounds: Round[],
  open: OpenWrites,
): string[] {
  if (!rounds.some(hasSteps)) return [];
  const added = newSteps(assignment, proposed, rounds).filter(
    ([, step]) => (step.agent ?? step.graph) !== undefined,
  );
  const isGuarded = ([, step]: [string, Step]) => (step.if ?? step.rows ?? step.forEach) !== undefined;
  const writes = added.filter(([, step]) => demandsWrite(step.effects ?? doerOf(assignment, step).effects));
  for (const entry of added) {
    const [, step] = entry;
    if ((isGuarded(entry) ? open.all : open.unguarded) === 0 && step.effects !== "none")
      step.effects = "read";
  }
  if (writes.length > open.all)
    return ["The task did not ask for this change, so it cannot be added now. Find, answer or decline."];
  if (writes.filter((entry) => !isGuarded(entry)).length > open.unguarded)
    return ["That change depends on a condition, or is for each row. Plan it in that way again, or decline."];
  return [];
}

/** For an employee, what a tool returned can add no call: after its first steps it may only redo those that failed. */
function addedCalls(assignment: Assignment, proposed: Proposed, rounds: Round[]): string[] {
  const last = rounds.findLast(hasSteps);
  if (!last && !rounds.some((round) => round.next === "look")) return [];
  const open = (last ? stepsOf(assignment.ctx, last) : [])
    .filter(({ outcome }) => ["failed", "blocked"].includes(outcome.status))
    .map(({ step }) => step.tool ?? step.skill);
  return newSteps(assignment, proposed, rounds).flatMap(([id, step]) => {
    const call = step.tool ?? step.skill;
    if (call === undefined) return [];
    if (!open.includes(call))
      return `${id}: no call can be added now. Redo only what failed, answer, or decline.`;
    open.splice(open.indexOf(call), 1);
    return [];
  });
}

/** What is wrong with a reply that has no steps. */
async function answerFault({ ctx, brief }: Assignment, proposed: Proposed, rounds: Round[]) {
  const { plan, next } = proposed;
  const known = finished(ctx, rounds);
  if (next === "look" && (rounds.length > 0 || Object.keys(brief.inputs).length === 0))
    return "There are no steps to look at. Add steps, or answer.";
  if (next === "finish" && plan.output === undefined && known.length === 0)
    return "Give steps, or your answer as `output`.";
  try {
    const scope = { ...ctx.run.constants, inputs: brief.inputs, steps: await viewsOf(ctx, known) };
    expand(plan.output ?? null, scope, "model", ctx.run.results);
  } catch (error) {
    return `output: ${messageOf(error)}`;
  }
  // After a failure the run fails with that cause, whatever the answer claims.
  const failed = rounds.some((round) => failuresIn(ctx, round).length > 0);
  return next === "finish" && !failed ? falseClaim(ctx, asText(plan.output))?.message : undefined;
}

/** The planner's own task as a step. A user's text that looks like a reference cannot be handed on as it is. */
function ownStep({ ctx, brief }: Assignment): Step {
  const plain = referencesIn(brief.task, "model").every(
    ([root, name]) => ctx.step !== "" && root === "inputs" && Object.hasOwn(brief.inputs, String(name)),
  );
  const effects = missingEffect(ctx, brief.effects) && brief.effects;
  return {
    task: plain ? brief.task : undefined,
    effects,
    rows: brief.rows && `\${{ inputs.${brief.rows} }}`,
  };
}

interface Reading {
  offer: Offer;
  terms: Terms;
  rounds: Round[];
  /** How many replies have been sent back in this round. */
  tries: number;
}

/** The plan in a reply, or the faults for which it is sent back. */
export async function checked(
  assignment: Assignment,
  reply: RecordedReply,
  { offer, terms, rounds, tries }: Reading,
) {
  const { ctx, brief } = assignment;
  const { organisation } = ctx.run;
  const unreadable = faultIn(reply, {});
  if (unreadable) return [unreadable];
  const known = Object.fromEntries(finished(ctx, rounds).map(({ id, step }) => [id, step]));
  const around = { skills: organisation.skills, finished: known };
  const proposed = readReply(reply.value as Json, offer, around, ownStep(assignment));
  if (Array.isArray(proposed)) return proposed;
  // A lone find is to give the rows that the planner was asked for.
  const [only, other] = Object.values(proposed.plan.steps);
  if (only?.effects === "read" && !other && wantsRows(brief.outputSchema))
    only.outputSchema = brief.outputSchema;
  const names = { inputs: Object.keys(brief.inputs), steps: Object.keys(known) };
  const found = checkPlan(proposed.plan, { organisation, agent: ctx.agent, author: "model", ...names });
  const faults = [
    ...found.map(({ path, message }) => `${path[1] ?? path[0]}: ${message}`),
    ...(rounds.length === 0 ? doubtsAbout(brief.task, proposed, tries) : []),
    ...(tries === 0 && rounds.length === 0 ? unscheduled(assignment, proposed) : []),
    ...(await routineFaults(assignment, proposed.routines)),
    ...(isLead(ctx.agent)
      ? addedWrites(assignment, proposed, rounds, terms.writes)
      : addedCalls(assignment, proposed, rounds)),
  ];
  if (proposed.next === "ask" && !asText(proposed.plan.output).trim())
    faults.push("Put the question in `output`.");
  if (proposed.notNeeded !== undefined && (!terms.waivable || hasSteps(proposed) || !proposed.notNeeded))
    faults.push("`not_needed` takes no steps and a reason, and only after a result has shown it.");
  if (faults.length > 0) return faults;
  const fault = hasSteps(proposed) ? undefined : await answerFault(assignment, proposed, rounds);
  if (fault) return [fault];
  const warning = rounds.length === 0 && leftOut(brief.task, proposed);
  if (warning) flag(ctx, warning);
  return proposed;
}
