import { resolve } from "node:path";
import type { Failure } from "../../core/errors.js";
import { needsOf } from "../../core/needs.js";
import type { Step, Steps } from "../../core/plan.js";
import type { Place } from "../../journal/place.js";
import type { Outcome } from "../../journal/records.js";
import type { Desk, Frame, StepView } from "../brief.js";
import { flow } from "./flow.js";
import { runStep } from "./step.js";

/** How a planning round names its steps in paths, where an id was used before. */
export interface Naming {
  round: number;
  segments: Record<string, string>;
}

export async function viewOf({ run, scope }: Place, segment: string, outcome: Outcome): Promise<StepView> {
  const { output = null, text = "" } = outcome.result ? await run.results.get(outcome.result) : {};
  const files = run.records.filesUnder(`${scope}/${segment}`).map((file) => resolve(run.settings.dir, file));
  return { output, text, files, status: outcome.status, error: outcome.error?.message ?? null };
}

const stops = (step: Step, { status }: Outcome) =>
  status === "blocked" || (status === "failed" && !step.continueOnError);

/**
 * Runs a list of steps, each as soon as its own needs are met. A failure blocks the step's dependants and
 * leaves its siblings running. Resolves to every step's view, and the first failure.
 */
export async function dispatch(
  desk: Desk,
  steps: Steps,
  frame: Frame,
  naming?: Naming,
): Promise<{ views: Map<string, StepView>; outcomes: Map<string, Outcome>; error?: Failure }> {
  const views = new Map<string, StepView>();
  const outcomes = new Map<string, Outcome>();
  const stopped = new Set<string>();
  const segmentOf = (id: string) => naming?.segments[id] ?? id;
  let error: Failure | undefined;

  const tasks = Object.entries(steps).map(([id, step]) => {
    const needs = needsOf(step, frame.author ?? "model");
    const beside = needs.filter((need) => need !== id && Object.hasOwn(steps, need));
    const run = async () => {
      const seen = needs.flatMap((need) => {
        const view = beside.includes(need) ? views.get(need) : frame.steps[need];
        return view ? [[need, view] as const] : [];
      });
      const slot = {
        segment: segmentOf(id),
        needs: beside.map(segmentOf),
        round: naming?.round,
        blocked: beside.some((need) => stopped.has(need)),
      };
      const outcome = await runStep(desk, slot, step, { ...frame, steps: Object.fromEntries(seen) });
      views.set(id, await viewOf(desk, slot.segment, outcome));
      outcomes.set(id, outcome);
      if (!stops(step, outcome)) return;
      stopped.add(id);
      error ??= outcome.error;
    };
    return { id, needs: beside, run };
  });

  await flow(desk.run.inbox, tasks);
  return { views, outcomes, error };
}
