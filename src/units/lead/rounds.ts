import type { Failure } from "../../core/errors.js";
import { hashValue } from "../../core/json.js";
import { needsOf } from "../../core/needs.js";
import type { Step } from "../../core/plan.js";
import { type Place, type Prior, priorsUnder } from "../../journal/place.js";
import type { Outcome } from "../../journal/records.js";
import type { StepView } from "../brief.js";
import { viewOf } from "../steps/dispatch.js";
import type { Proposed } from "./reply.js";

/** A plan that passed its checks. */
export interface Round extends Proposed {
  /** The last part of each step's path: its id, or `id@2` if an earlier round used that id for other work. */
  segments: Record<string, string>;
}

export interface Done {
  id: string;
  segment: string;
  step: Step;
  outcome: Outcome;
}

export const roundKey = ({ scope }: Place, turn: number): string => `${scope}!plan:${turn}`;

/** The rounds before `turn`, from the run's records. */
export function roundsBefore(place: Place, turn: number): Round[] {
  return Array.from(
    { length: turn - 1 },
    (_, index) => place.run.records.get<Round>(roundKey(place, index + 1)) ?? [],
  ).flat();
}

export function stepsOf({ run, scope }: Place, { plan, segments }: Round): Done[] {
  return Object.entries(plan.steps).flatMap(([id, step]) => {
    const segment = segments[id] ?? id;
    const outcome = run.records.get<Outcome>(`${scope}/${segment}`);
    return outcome ? [{ id, segment, step, outcome }] : [];
  });
}

/** The newest step under each id, if it succeeded. These survive a replan. */
export function finished(place: Place, rounds: readonly Round[]): Done[] {
  const newest = new Map(rounds.flatMap((round) => stepsOf(place, round)).map((done) => [done.id, done]));
  return [...newest.values()].filter(({ outcome }) => outcome.status === "succeeded");
}

export async function viewsOf(place: Place, steps: readonly Done[]): Promise<Record<string, StepView>> {
  return Object.fromEntries(
    await Promise.all(steps.map(async (done) => [done.id, await viewOf(place, done.segment, done.outcome)])),
  );
}

export const failuresIn = (place: Place, round: Round): Failure[] =>
  stepsOf(place, round).flatMap(({ outcome }) => outcome.error ?? []);

/** The first cause of the failures that no later round has got past. */
export function openFailure(place: Place, rounds: readonly Round[]): Failure | undefined {
  let first: Failure | undefined;
  for (const round of rounds.filter((each) => stepsOf(place, each).length > 0)) {
    const [failure] = failuresIn(place, round);
    first = failure && (first ?? failure);
  }
  return first;
}

/** A step that is planned again as it was, on the same needs, keeps its segment and so its outcome. */
export function segmentsFor(place: Place, { plan }: Proposed, rounds: readonly Round[]): Round["segments"] {
  const kept = new Map(finished(place, rounds).map((done) => [done.id, done]));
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

/** What earlier rounds did. A near repeat asks if that round failed, or if its step is being done over. */
export function priorsFor(place: Place, rounds: readonly Round[], next: Round | undefined): Prior[] {
  const own = rounds.flatMap((round) => {
    const failed = failuresIn(place, round).length > 0;
    return stepsOf(place, round).flatMap(({ id, segment, outcome }) => {
      const asks = failed || Object.hasOwn(next?.plan.steps ?? {}, id);
      const spent = outcome.status === "succeeded";
      return priorsUnder(place, `${place.scope}/${segment}`, asks).map((made) => ({ ...made, spent }));
    });
  });
  return [...place.prior, ...own].map((prior) => ({ ...prior, pinned: true }));
}
