import { CadreError, errorCodes, type Failure, failureOf, isCadreError } from "../../core/errors.js";
import { framesResults, lastSteps } from "../../core/handover.js";
import { asText, hashValue } from "../../core/json.js";
import { expand } from "../../core/references.js";
import { askPerson } from "../../tools/gate/question.js";
import type { Ending } from "../brief.js";
import { missingEffect } from "../checks.js";
import { type Assignment, end, type Move, type Progress } from "../graph.js";
import { questionOf } from "./plan.js";
import {
  type Done,
  failuresIn,
  finished,
  openFailure,
  type Round,
  roundsBefore,
  stepsOf,
  viewsOf,
} from "./rounds.js";

const DEFAULT_ROUNDS = 6;
const REPLANS = 2;

/** The results that no other step took in. Several are given by id, and read one after the other. */
async function lastResults({ desk }: Assignment, rounds: Round[]): Promise<string | undefined> {
  const last = lastSteps(finished(desk, rounds));
  if (last.length <= 1) return last[0]?.outcome.result;
  const views = Object.entries(await viewsOf(desk, last));
  const output = Object.fromEntries(views.map(([id, view]) => [id, view.output]));
  return desk.run.results.keep(output, views.map(([, view]) => view.text).join("\n\n")).id;
}

async function answer(assignment: Assignment, rounds: Round[], { plan }: Round): Promise<string | undefined> {
  const { desk, brief } = assignment;
  const { results, constants } = desk.run;
  const blind = Object.keys(plan.steps).length > 0 && !framesResults(plan);
  if (plan.output === undefined || blind) return lastResults(assignment, rounds);
  try {
    const scope = { ...constants, inputs: brief.inputs, steps: await viewsOf(desk, finished(desk, rounds)) };
    return results.keep(expand(plan.output, scope, "model", results.textOf)).id;
  } catch (error) {
    // The planner guessed at a field of a result that it had not seen. The work itself is done.
    if (isCadreError(error) && error.code === "bad_reference") return lastResults(assignment, rounds);
    throw error;
  }
}

/** A replan cannot drop an effect that an earlier plan called for, or a write that a step failed at. */
function droppedEffect({ desk }: Assignment, rounds: Round[]): Failure | undefined {
  const { records, organisation } = desk.run;
  const callsOf = ({ segment }: Done) =>
    records.deedsUnder(`${desk.scope}/${segment}`).filter(({ effect }) => effect);
  const madeIn = (some: Round[]) =>
    some.flatMap((round) => stepsOf(desk, round).flatMap(callsOf)).filter(({ result }) => result);
  for (const [index, round] of rounds.entries()) {
    const before = new Set(madeIn(rounds.slice(0, index + 1)).map(({ effect }) => effect));
    const since = madeIn(rounds.slice(index + 1)).filter(({ effect }) => !before.has(effect));
    for (const done of stepsOf(desk, round).filter(({ outcome }) => outcome.status !== "succeeded")) {
      const { step, outcome } = done;
      const calls = callsOf(done);
      const usual = desk.readOnly ? undefined : organisation.agents[step.agent ?? ""]?.effects;
      const tried = outcome.error?.code === "effect_missing" || calls.length > 0;
      const owed = step.effects ?? usual ?? (tried ? "required" : undefined);
      const failedAtWrite = calls.some(({ error }) => error && error.message === outcome.error?.message);
      const missing =
        missingEffect(desk, owed, [...calls.filter(({ result }) => result), ...since]) ??
        missingEffect(desk, failedAtWrite ? "required" : undefined, since);
      if (missing) return failuresIn(desk, round)[0] ?? failureOf(missing, desk.step);
    }
  }
  return undefined;
}

/** Why the lead may not go round again, if it may not. */
function stall({ desk }: Assignment, rounds: Round[], round: Round): CadreError | undefined {
  const { name, maxTurns = DEFAULT_ROUNDS } = desk.agent;
  if (rounds.slice(0, -1).some((earlier) => hashValue(earlier.plan) === hashValue(round.plan))) {
    return new CadreError("no_progress", `${name} made the same plan again, and was stopped.`);
  }
  return rounds.length < maxTurns
    ? undefined
    : new CadreError("no_progress", `${name} had not finished after ${maxTurns} plans (maxTurns).`);
}

/** The `review` node. It is code: the records say what was done, whatever a model claims. */
export async function review(assignment: Assignment, progress: Progress): Promise<Move> {
  const { desk } = assignment;
  const rounds = roundsBefore(desk, progress.turn + 1);
  const round = rounds.at(-1) as Round;
  const replan = { to: "plan", progress: { turn: progress.turn + 1, tries: 0 } };
  const fail = async (error: Failure): Promise<Move> =>
    end(progress, { error, result: await lastResults(assignment, rounds) });
  const cause = openFailure(desk, rounds);
  const failures = failuresIn(desk, round);
  const stalled = stall(assignment, rounds, round);

  if (cause && failures.length > 0) {
    // Planning again takes a model too.
    const final = failures.find(({ code }) => errorCodes[code].final || code === "model_unavailable");
    const spent = rounds.filter((each) => failuresIn(desk, each).length > 0).length > REPLANS;
    return final || spent || stalled ? fail(final ?? cause) : replan;
  }
  if (round.next === "decline") {
    const declined = new CadreError(
      "declined",
      `${desk.agent.name} declined: ${asText(round.plan.output) || "it gave no reason."}`,
    );
    return fail(cause ?? failureOf(declined, desk.step));
  }
  if (round.next !== "finish") {
    if (stalled) return fail(cause ?? failureOf(stalled, desk.step));
    const answered =
      round.next === "ask" ? await askPerson(desk, `plan${progress.turn}`, questionOf(round)) : {};
    return "refusal" in answered
      ? fail({ code: "rejected", message: String(answered.refusal), step: desk.step })
      : replan;
  }
  const error = cause ?? droppedEffect(assignment, rounds);
  return error
    ? fail(error)
    : end(progress, { result: await answer(assignment, rounds, round) } satisfies Ending);
}
