/*
 * The director, every manager, and an employee with `mode: plan` all work in rounds:
 *
 *   plan ──▶ dispatch ──▶ review ──▶ end
 *    ▲ │ repair             │ replan, look or ask
 *    └─┴────────────────────┘
 *
 * Only `plan` calls a model. Steps that a person wrote enter at `dispatch` and end there. A step that a lead
 * above planned for one of this manager's members enters there too, as the manager's own first round.
 */

import { CadreError, errorCodes, type Failure, failureOf } from "../../core/errors.js";
import { framesResults, lastSteps } from "../../core/handover.js";
import { asText, type Json, shorten } from "../../core/json.js";
import { expand } from "../../core/references.js";
import { missingEffect, underPlan } from "../../effects/ledger.js";
import { emit } from "../../journal/context.js";
import { withRetries } from "../../journal/retry.js";
import { askPerson } from "../../journal/wait.js";
import { type Bindings, isReached } from "../brief.js";
import type { LEAD } from "../edges.js";
import { flagFigures, noteGuesses } from "../figures.js";
import { type Assignment, end, type Move, type Nodes, type Progress } from "../graph.js";
import { callModel, REPAIRS } from "../model-call.js";
import { dispatch as runSteps } from "../steps/dispatch.js";
import { runWritten } from "../steps/written.js";
import { conversation, questionOf, withRepair } from "./conversation.js";
import { writesOpen } from "./debts.js";
import { checked } from "./faults.js";
import { offerTo } from "./offer.js";
import { conclude, lastResults, stall } from "./outcome.js";
import { remember } from "./remember.js";
import {
  failuresIn,
  finished,
  firstRounds,
  openFailure,
  type Round,
  roundKey,
  segmentsFor,
  stepsOf,
  viewsOf,
} from "./rounds.js";
import { withRoutines } from "./routines.js";
import { refusalOf, seenRound } from "./seen.js";

const REPLANS = 2;

/** One model call, checked by code. A plan with faults goes round the repair edge. */
async function plan(assignment: Assignment, progress: Progress): Promise<Move> {
  const { ctx, brief } = assignment;
  const { records, results, constants } = ctx.run;
  const { turn, tries } = progress;
  const onward = { to: "dispatch", progress: { turn, tries: 0 } };
  if (records.get(roundKey(ctx.scope, turn))) return onward;
  function adopt(round: Round): Move {
    const { plan, next, remember } = records.put(roundKey(ctx.scope, turn), round);
    emit(ctx, { type: "plan.made", round: turn, plan, next, ...(remember && { remember }) });
    return onward;
  }
  const seen = turn === 1 && seenRound(ctx);
  if (seen) return adopt(seen);

  const rounds = firstRounds(ctx, turn - 1);
  const steps = await viewsOf(ctx, finished(ctx, rounds));
  const owes = missingEffect(ctx, brief.effects) !== undefined;
  const hasRead = Object.keys({ ...steps, ...brief.inputs }).length > 0;
  const terms = { writes: await writesOpen(assignment, rounds), waivable: owes && brief.waivable && hasRead };
  const offer = await withRetries(ctx, () => offerTo(assignment, terms));
  const { messages, sources } = await conversation(assignment, rounds, offer, terms);
  const request = {
    purpose: "plan",
    messages: withRepair(assignment, messages, progress),
    schema: offer.schema,
    schemaInPrompt: true,
  } as const;
  const scope = { ...constants, inputs: brief.inputs, steps };
  const fill = (text: string) => results.textOf(expand(text, scope, "model", results));
  const answer = owes || brief.outputSchema ? undefined : { key: "output", fill };
  const reply = await withRetries(ctx, () => callModel(ctx, `plan${turn}.${tries}`, request, answer));

  const proposed = await checked(assignment, reply, { offer, terms, rounds, tries });
  if (Array.isArray(proposed)) {
    const faults = [...new Set(proposed)].slice(0, 8).map((fault) => shorten(fault, 400));
    emit(ctx, { type: "plan.refused", faults });
    if (tries < REPAIRS) return { to: "plan", progress: { turn, tries: tries + 1, note: faults.join("\n") } };
    const why = `${ctx.agent.name} gave no usable plan in ${REPAIRS + 1} tries. ${faults[0]}`;
    return end(progress, {
      error: openFailure(ctx, rounds) ?? failureOf(new CadreError("invalid_plan", why), ctx.step),
    });
  }
  const { plan, next } = proposed;
  noteGuesses(
    ctx,
    Object.values(plan.steps)
      .map(({ task }) => task)
      .join("\n"),
    sources,
  );
  if (next === "finish") flagFigures(ctx, asText(plan.output), sources, brief.task);
  return adopt({ ...proposed, segments: segmentsFor(ctx, proposed, rounds) });
}

/** What a round's steps can see. After the first round, every step is given what the earlier ones found. */
async function bindingsFor({ ctx, brief }: Assignment, earlier: Round[]): Promise<Bindings> {
  if (brief.written && earlier.length === 0) return brief.written.bindings;
  const steps = await viewsOf(ctx, finished(ctx, earlier));
  const found = Object.fromEntries(Object.entries(steps).map(([id, { output }]) => [id, output]));
  const files = [...new Set([...brief.files, ...Object.values(steps).flatMap((view) => view.files)])];
  const { inputs, others, done, now } = brief;
  return { author: "model", inputs, given: { ...inputs, ...found }, files, steps, others, done, now };
}

/** Runs the round's steps, each as soon as those that it needs have ended. */
async function dispatch(assignment: Assignment, progress: Progress): Promise<Move> {
  const { ctx, brief } = assignment;
  const { records, results, job } = ctx.run;
  const { written } = brief;
  if (written && job.planOnly)
    return end(progress, { result: results.keep(written.plan as unknown as Json).id });
  if (written && !isReached(brief)) return end(progress, await runWritten(ctx, written));
  if (written && !records.get(roundKey(ctx.scope, 1)))
    records.put(roundKey(ctx.scope, 1), { plan: written.plan, next: "finish", segments: {} });

  const earlier = firstRounds(ctx, progress.turn);
  const round = earlier.pop() as Round;
  const { steps } = round.plan;
  if (job.planOnly) return end(progress, { result: results.keep(round.plan as unknown as Json).id });
  const refusal = await refusalOf(ctx, round, progress.turn);
  if (refusal) return end(progress, { error: refusal, result: await lastResults(assignment, earlier) });
  await remember(ctx, round, earlier);
  if (round.next === "decline") return { to: "review", progress };

  const [only, other] = lastSteps(Object.entries(steps).map(([id, step]) => ({ id, step })));
  const whole =
    round.plan.output === `\${{ steps.${only?.id}.output }}` || (!other && !framesResults(round.plan));
  const before = earlier.map((each) => stepsOf(ctx, each));
  const manager = written ? [{ agent: ctx.agent, recalled: brief.recalled ?? [] }] : [];
  const inside = {
    ...underPlan(ctx, before, Object.keys(steps)),
    managers: written ? [...(ctx.managers ?? []), ...manager] : [],
  };
  await runSteps(inside, steps, await bindingsFor(assignment, earlier), {
    naming: { round: progress.turn, segments: round.segments },
    last: round.next === "finish" && whole ? only?.id : undefined,
  });
  return { to: "review", progress };
}

/** Decides from the records whether to end or to plan again. */
async function review(assignment: Assignment, progress: Progress): Promise<Move> {
  const { ctx, brief } = assignment;
  const rounds = firstRounds(ctx, progress.turn);
  const round = rounds.at(-1) as Round;
  const replan = { to: "plan", progress: { turn: progress.turn + 1, tries: 0 } };
  const fail = async (error: Failure) =>
    end(progress, { error, result: await lastResults(assignment, rounds) });
  const cause = openFailure(ctx, rounds);
  const failures = failuresIn(ctx, round);
  const stalled = stall(assignment, rounds);

  if (cause && failures.length > 0) {
    // Planning again takes a model, and a task in words.
    const final = failures.find(
      ({ code, endsRun }) => endsRun || errorCodes[code].final || code === "model_unavailable",
    );
    const spent = rounds.filter((each) => failuresIn(ctx, each).length > 0).length > REPLANS;
    return final || spent || stalled || !brief.task ? fail(final ?? cause) : replan;
  }
  if (round.next === "decline") {
    const why = `${ctx.agent.name} declined: ${asText(round.plan.output) || "it gave no reason."}`;
    return fail(cause ?? failureOf(new CadreError("declined", why), ctx.step));
  }
  if (round.next === "finish")
    return cause
      ? fail(cause)
      : end(progress, await withRoutines(assignment, rounds, await conclude(assignment, rounds)));
  if (stalled) return fail(cause ?? stalled);
  const answered =
    round.next === "ask" ? await askPerson(ctx, `plan${progress.turn}`, questionOf(round)) : {};
  return "refusal" in answered
    ? fail({ code: "rejected", message: String(answered.refusal), step: ctx.step })
    : replan;
}

export const leadNodes: Nodes<typeof LEAD> = { plan, dispatch, review };
