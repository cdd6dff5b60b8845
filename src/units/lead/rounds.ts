import type { Failure } from "../../core/errors.js";
import { hashValue } from "../../core/json.js";
import { needsOf } from "../../core/needs.js";
import type { Step } from "../../core/plan.js";
import type { ContextWith } from "../../journal/context.js";
import { type Key, keys, type Outcome } from "../../journal/kinds.js";
import type { StepView } from "../brief.js";
import { viewOf } from "../steps/views.js";
import type { Proposed } from "./reply.js";

type Context = ContextWith<"records">;

/** A plan that passed its checks. A lead makes one in each planning round. */
export interface Round extends Proposed {
  /** The last part of a step's path, where that is not its id: `id@2` if an earlier round used the id. */
  segments: Record<string, string>;
}

/** A planned step that has ended. */
export interface Ended {
  id: string;
  segment: string;
  step: Step;
  outcome: Outcome;
}

export const roundKey = (scope: string, round: number): Key<Round> => keys.plan(scope, round);

/** The first `count` rounds, from the run's records. */
export const firstRounds = ({ run, scope }: Context, count: number): Round[] =>
  Array.from({ length: count }, (_, index) => run.records.get(roundKey(scope, index + 1)) ?? []).flat();

export const hasSteps = ({ plan }: Proposed): boolean => Object.keys(plan.steps).length > 0;

export function stepsOf({ run, scope }: Context, { plan, segments }: Round): Ended[] {
  return Object.entries(plan.steps).flatMap(([id, step]) => {
    const segment = segments[id] ?? id;
    const outcome = run.records.get(keys.outcome(`${scope}/${segment}`));
    return outcome ? [{ id, segment, step, outcome }] : [];
  });
}

/** The newest step under each id. */
export const newest = (ctx: Context, rounds: readonly Round[]): Ended[] => [
  ...new Map(rounds.flatMap((round) => stepsOf(ctx, round)).map((ended) => [ended.id, ended])).values(),
];

/** The steps that have succeeded. They survive a replan. */
export const finished = (ctx: Context, rounds: readonly Round[]): Ended[] =>
  newest(ctx, rounds).filter(({ outcome }) => outcome.status === "succeeded");

export async function viewsOf(
  ctx: ContextWith<"records" | "results" | "settings">,
  steps: readonly Ended[],
): Promise<Record<string, StepView>> {
  const views = steps.map(async ({ id, segment, outcome }) => [id, await viewOf(ctx, segment, outcome)]);
  return Object.fromEntries(await Promise.all(views));
}

export const failuresIn = (ctx: Context, round: Round): Failure[] =>
  stepsOf(ctx, round).flatMap(({ outcome }) => outcome.error ?? []);

/** The first cause of the failures that no later round has got past. */
export function openFailure(ctx: Context, rounds: readonly Round[]): Failure | undefined {
  let first: Failure | undefined;
  for (const round of rounds.filter((each) => stepsOf(ctx, each).length > 0)) {
    const [failure] = failuresIn(ctx, round);
    first = failure && (first ?? failure);
  }
  return first;
}

/** A step that is planned again as it was, on the same needs, keeps its segment and so its outcome. */
export function segmentsFor(ctx: Context, { plan }: Proposed, rounds: readonly Round[]): Round["segments"] {
  const kept = new Map(finished(ctx, rounds).map((ended) => [ended.id, ended]));
  const used = new Set(rounds.flatMap((round) => Object.keys(round.plan.steps)));
  const unchanged = (id: string): boolean => {
    const step = plan.steps[id];
    if (!step) return true;
    const same = hashValue(kept.get(id)?.step ?? null) === hashValue(step);
    return same && needsOf(step, "model").every((need) => need !== id && unchanged(need));
  };
  const segmentOf = (id: string) =>
    !used.has(id) ? id : unchanged(id) ? (kept.get(id)?.segment ?? id) : `${id}@${rounds.length + 1}`;
  return Object.fromEntries(
    Object.keys(plan.steps).flatMap((id) => (segmentOf(id) === id ? [] : [[id, segmentOf(id)]])),
  );
}
