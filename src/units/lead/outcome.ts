// What a planner's work came to. Code reads it from the records, whatever a model claims.
import { CadreError, type Failure, failureOf, isCadreError } from "../../core/errors.js";
import { framesResults, lastSteps } from "../../core/handover.js";
import { asText, hashValue, isObject, type Json, shorten } from "../../core/json.js";
import { referencesIn } from "../../core/needs.js";
import { asReference, expand, withoutReferences } from "../../core/references.js";
import { writesMade } from "../../effects/ledger.js";
import { flag } from "../../journal/context.js";
import type { StepResult, StepView } from "../brief.js";
import { falseClaim } from "../claims.js";
import type { Assignment } from "../graph.js";
import { keepReport } from "../reports.js";
import { doerOf, droppedWrite } from "./debts.js";
import { type Ended, finished, newest, type Round, stepsOf, viewsOf } from "./rounds.js";

const REASON_CHARS = 500;
const DEFAULT_ROUNDS = 6;

/** The results that no other step took in. Several are given by id, and read one after the other. */
export async function lastResults({ ctx }: Assignment, rounds: Round[]): Promise<string | undefined> {
  const last = lastSteps(finished(ctx, rounds));
  if (last.length <= 1) return last[0]?.outcome.result;
  const views = Object.entries(await viewsOf(ctx, last));
  const text = views.map(([, view]) => view.text).join("\n\n");
  // A planner that has looked was to give an answer, and its user asked for no table of steps.
  if (rounds.some(({ next }) => next === "look")) return ctx.run.results.keep(text).id;
  return ctx.run.results.keep(Object.fromEntries(views.map(([id, view]) => [id, view.output])), text).id;
}

/** An output that only lists results leaves out those of steps that were skipped. */
function withoutSkipped(output: Json, views: Record<string, StepView>): Json {
  if (typeof output !== "string" || withoutReferences(output).trim()) return output;
  const ran = (part: string) =>
    referencesIn(part, "model").every(([, id = ""]) => views[id]?.status !== "skipped");
  return output.split("\n\n").filter(ran).join("\n\n");
}

async function answerOf(assignment: Assignment, rounds: Round[]): Promise<string | undefined> {
  const { ctx, brief } = assignment;
  const round = rounds.at(-1) as Round;
  const { output } = round.plan;
  // Words that were written before the results were known count only as a frame around those results.
  const unseen = stepsOf(ctx, round).some(({ outcome }) => outcome.round === rounds.length);
  if (output === undefined || (unseen && !framesResults(round.plan))) return lastResults(assignment, rounds);
  const steps = await viewsOf(ctx, newest(ctx, rounds));
  const scope = { ...ctx.run.constants, inputs: brief.inputs, steps };
  try {
    const written = withoutSkipped(output, steps);
    return written === "" ? undefined : keepReport(ctx, written, scope).id;
  } catch (error) {
    // The planner guessed at a field of a result that it had not seen. The work itself is done.
    if (isCadreError(error) && error.code === "bad_reference") return lastResults(assignment, rounds);
    throw error;
  }
}

const verdictIn = ({ output }: Pick<StepView, "output">) =>
  isObject(output) && typeof output.finding === "string" ? output : undefined;

/** Why a step that was there to change something did not have to, if that is so. */
function whyIdle({ step, outcome }: Ended, all: Ended[], views: Record<string, StepView>, own?: StepView) {
  if (step.fail !== undefined || step.effects === "none" || step.effects === "read" || outcome.notNeeded)
    return outcome.notNeeded;
  const empty = step.forEach !== undefined && Array.isArray(own?.output) && own.output.length === 0;
  if (outcome.status !== "skipped" && !empty) return undefined;
  const guard = asText(empty ? step.forEach : step.if);
  const [, id = ""] = referencesIn(asReference(guard), "person").find(([root]) => root === "steps") ?? [];
  const finding = verdictIn(views[id] ?? { output: null })?.finding;
  if (finding) return asText(finding);
  const sought = all.find((other) => other.id === id)?.step.task ?? guard;
  return empty || step.rows ? `No rows were found for: ${sought}` : `This condition did not hold: ${guard}`;
}

/** A step that failed, and that no later plan did again, is work that the run must own up to. */
function flagLeftOut(assignment: Assignment, rounds: Round[]): void {
  const { ctx } = assignment;
  const done = finished(ctx, rounds);
  const workOf = ({ step }: Ended) => step.tool ?? step.skill ?? step.graph ?? step.task ?? step.prompt ?? "";
  for (const ended of rounds.flatMap((round) => stepsOf(ctx, round))) {
    const { error } = ended.outcome;
    if (
      !error ||
      done.some((other) => workOf(other) === workOf(ended) || (other.id === ended.id && !other.step.task))
    )
      continue;
    const what = `${doerOf(assignment, ended.step).name} did not do "${shorten(workOf(ended), 200)}"`;
    flag(ctx, `${what}, and ${ctx.agent.name} planned something else. ${shorten(error.message, 300)}`);
  }
}

/** The ending of a planner whose last plan said `finish`, and whose steps have all ended well. */
export async function conclude(assignment: Assignment, rounds: Round[]): Promise<StepResult> {
  const { ctx } = assignment;
  const all = newest(ctx, rounds);
  const views = await viewsOf(ctx, all);
  const round = rounds.at(-1) as Round;
  const claim = falseClaim(
    ctx,
    framesResults(round.plan) ? withoutReferences(asText(round.plan.output)) : "",
  );
  const error = droppedWrite(assignment, rounds) ?? (claim && failureOf(claim, ctx.step));
  if (error) return { error, result: await lastResults(assignment, rounds) };
  flagLeftOut(assignment, rounds);
  const reasons = round.notNeeded
    ? [
        asText(
          expand(
            round.notNeeded,
            { ...ctx.run.constants, inputs: assignment.brief.inputs, steps: views },
            "model",
            ctx.run.results,
          ),
        ),
      ]
    : all.flatMap((ended) => whyIdle(ended, all, views, views[ended.id]) ?? []);
  const idle = reasons.length > 0 && writesMade(ctx).length === 0;
  const notNeeded = idle ? shorten([...new Set(reasons)].join(" "), REASON_CHARS) : undefined;
  const result = (await answerOf(assignment, rounds)) ?? (notNeeded && ctx.run.results.keep(notNeeded).id);
  return { result, notNeeded };
}

/** Why the planner may not go round again, if it may not. */
export function stall({ ctx }: Assignment, rounds: Round[]): Failure | undefined {
  const { name, maxTurns = DEFAULT_ROUNDS } = ctx.agent;
  const latest = hashValue(rounds.at(-1)?.plan);
  const repeats = rounds.slice(0, -1).some(({ plan }) => hashValue(plan) === latest);
  if (!repeats && rounds.length < maxTurns) return undefined;
  const why = repeats
    ? "made the same plan again, and was stopped"
    : `had not finished after ${maxTurns} plans (maxTurns)`;
  return failureOf(new CadreError("no_progress", `${name} ${why}.`), ctx.step);
}
