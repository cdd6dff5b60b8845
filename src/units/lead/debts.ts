/*
 * The writes that a lead's plans have left open. Its first plan is its reading of the task, made before any result
 * could mislead it. So a later plan may make only the writes that are left of that one, and must make them all.
 */
import { type Failure, failureOf } from "../../core/errors.js";
import { isLead } from "../../core/organisation.js";
import { demandsWrite, type Step } from "../../core/plan.js";
import { droppedEffect, missingEffect } from "../../effects/ledger.js";
import type { Assignment } from "../graph.js";
import { mayWrite } from "../roster.js";
import { type Ended, failuresIn, hasSteps, type Round, stepsOf } from "./rounds.js";

export const doerOf = ({ ctx }: Assignment, { agent }: Step) =>
  ctx.run.organisation.agents[agent?.split("/").at(-1) ?? ctx.agent.name] ?? ctx.agent;

/** What a step must change, by its plan or else by its agent's file. */
export function effectsOf(assignment: Assignment, step: Step): Step["effects"] {
  const usual = step.agent !== undefined && !assignment.ctx.readOnly;
  return step.effects ?? (usual ? doerOf(assignment, step).effects : undefined);
}

const isOpen = ({ outcome }: Ended) => outcome.status === "failed" || outcome.status === "blocked";

/**
 * The unfinished steps that `counts`, less those that a later step has taken over. A step that demands a write takes
 * over one of them, whatever then comes of it, and a step that made several writes takes over as many.
 */
function unsettled(assignment: Assignment, rounds: Round[], counts: (ended: Ended) => boolean): Ended[] {
  const { run, scope } = assignment.ctx;
  const open: Ended[] = [];
  for (const [index, round] of rounds.entries()) {
    const steps = stepsOf(assignment.ctx, round).filter(({ outcome }) => (outcome.round ?? 0) > index);
    for (const { step, segment } of steps) {
      const made = run.records
        .callsUnder(`${scope}/${segment}`)
        .filter(({ effect, result }) => effect && result);
      open.splice(0, Math.max(made.length, demandsWrite(effectsOf(assignment, step)) ? 1 : 0));
    }
    open.push(...steps.filter((ended) => isOpen(ended) && counts(ended)));
  }
  return open;
}

/** How many steps that write a lead may plan in this round: in all, and with no condition or rows to guard them. */
export interface OpenWrites {
  all: number;
  unguarded: number;
}

export async function writesOpen(assignment: Assignment, rounds: Round[]): Promise<OpenWrites> {
  const { ctx, brief } = assignment;
  const any = Number.POSITIVE_INFINITY;
  if (ctx.readOnly) return { all: 0, unguarded: 0 };
  // A plan that ends in a question is not yet whole, and neither is a list of steps that ends in `look`.
  const partial = ({ next, outline }: Round) => next === "ask" || (next === "look" && !outline);
  if (rounds.filter(hasSteps).every(partial)) return { all: any, unguarded: any };

  const writers = new Set<Step>();
  for (const { step, outcome } of rounds.flatMap((round) => stepsOf(ctx, round)).filter(isOpen)) {
    if ((step.agent ?? step.graph) === undefined || step.effects === "none" || step.effects === "read")
      continue;
    // A step that was declined may have been a write that went to the wrong agent.
    const meant = step.effects ?? outcome.error?.code === "declined";
    if (meant || (await mayWrite(ctx.run, doerOf(assignment, step)))) writers.add(step);
  }
  const open = unsettled(assignment, rounds, ({ step }) => writers.has(step));
  const owes = !brief.written && open.length === 0 && missingEffect(ctx, brief.effects) !== undefined;
  if (owes) return { all: any, unguarded: any };
  // A manager's task may be split among any number of its members.
  const count = (steps: Ended[]) =>
    steps.some(({ step }) => isLead(doerOf(assignment, step))) ? any : steps.length;
  const guarded = ({ step, outcome }: Ended) =>
    (step.rows ?? step.forEach ?? (outcome.status === "blocked" ? step.if : undefined)) !== undefined;
  return { all: count(open), unguarded: count(open.filter((ended) => !guarded(ended))) };
}

/** The failure that a planner must end with if its later plans have dropped a write that an earlier one demanded. */
export function droppedWrite(assignment: Assignment, rounds: Round[]): Failure | undefined {
  const { ctx } = assignment;
  const demands = ({ step }: Ended) => demandsWrite(effectsOf(assignment, step));
  const [dropped] = unsettled(assignment, rounds, demands);
  const round = dropped && rounds[(dropped.outcome.round ?? 1) - 1];
  if (round)
    return failuresIn(ctx, round)[0] ?? failureOf(new Error("A planned write was dropped."), ctx.step);
  // The ledger knows nothing of conditions, so it is not told of a demand that a later step found needless.
  const waived = rounds
    .slice(1)
    .some((each) =>
      stepsOf(ctx, each).some(
        (ended) => demands(ended) && (ended.outcome.status === "skipped" || ended.outcome.notNeeded),
      ),
    );
  const planned = rounds.map((each) =>
    stepsOf(ctx, each).map((ended) => ({
      ...ended,
      effects: waived ? undefined : effectsOf(assignment, ended.step),
    })),
  );
  return droppedEffect(ctx, planned);
}
