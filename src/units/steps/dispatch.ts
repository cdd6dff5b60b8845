import type { Failure } from "../../core/errors.js";
import { shorten } from "../../core/json.js";
import { needsOf } from "../../core/needs.js";
import type { Step, Steps } from "../../core/plan.js";
import { withoutReferences } from "../../core/references.js";
import { isForEvent } from "../../core/wait.js";
import { alreadyDone } from "../../effects/ledger.js";
import { keys, type Outcome } from "../../journal/kinds.js";
import type { Bindings, StepView, UnitContext } from "../brief.js";
import { flow } from "./flow.js";
import { noteFailure, runStep } from "./step.js";
import { readsOf, viewOf } from "./views.js";

/** How a planning round names its steps in paths, where an id was used before. */
export interface Naming {
  round: number;
  segments: Record<string, string>;
}

const MOST_TOLD = 8;

/** Each agent of a plan reads the user's whole request, so it is told which of its writes are for other steps. */
function tasksBeside(id: string, steps: Steps): string[] {
  const own = steps[id]?.if;
  return Object.entries(steps).flatMap(([other, { task, effects, if: condition }]) => {
    const otherBranch = own !== undefined && condition !== undefined && own !== condition;
    const writes = effects !== "none" && effects !== "read";
    return other !== id && task && writes && !otherBranch ? shorten(withoutReferences(task), 200) : [];
  });
}

const stops = (step: Step, { status }: Outcome) =>
  status === "blocked" || (status === "failed" && !step.continueOnError);

/**
 * Runs a list of steps, each as soon as its own needs are met. A failure blocks the step's dependants and
 * leaves its siblings running. Resolves to every step's outcome, and the first failure.
 */
export async function dispatch(
  ctx: UnitContext,
  steps: Steps,
  bindings: Bindings,
  { naming, last }: { naming?: Naming; last?: string } = {},
): Promise<{ outcomes: Map<string, Outcome>; error?: Failure }> {
  const outcomes = new Map<string, Outcome>();
  const stopped = new Set<string>();
  const segmentOf = (id: string) => naming?.segments[id] ?? id;
  let error: Failure | undefined;

  // A written `fail` step goes before the steps that are ready with it, so that it can stop them.
  const isGuard = (step: Step) => step.fail !== undefined && bindings.author === "person";
  const guards: Promise<void>[] = [];
  const inOrder = Object.entries(steps).sort(([, a], [, b]) => Number(isGuard(b)) - Number(isGuard(a)));

  const tasks = inOrder.map(([id, step]) => {
    const needs = needsOf(step, bindings.author ?? "model");
    const beside = needs.filter((need) => need !== id && Object.hasOwn(steps, need));
    const run = async () => {
      if (guards.length > 0 && !isGuard(step)) await Promise.allSettled(guards);
      const position = {
        segment: segmentOf(id),
        needs: beside.map(segmentOf),
        round: naming?.round,
        last: id === last,
        blocked: error?.endsRun || beside.some((need) => stopped.has(need)),
      };
      const works =
        !position.blocked && !ctx.run.records.get(keys.outcome(`${ctx.scope}/${position.segment}`));
      const views = new Map<string, StepView>();
      for (const need of works ? needs : []) {
        const outcome = beside.includes(need) && outcomes.get(need);
        const view = outcome
          ? await viewOf(ctx, segmentOf(need), outcome, readsOf(step, bindings.author ?? "model")(need))
          : bindings.steps[need];
        if (view) views.set(need, view);
      }
      const done = () => beside.flatMap((need) => alreadyDone(ctx, `${ctx.scope}/${segmentOf(need)}`));
      const told = bindings.author === "model" && {
        now:
          beside
            .flatMap((need) =>
              steps[need]?.wait === undefined || isForEvent(steps[need].wait)
                ? []
                : views.get(need)?.text || [],
            )
            .sort()
            .at(-1) ?? bindings.now,
        others: [...(bindings.others ?? []), ...tasksBeside(id, steps)].slice(-MOST_TOLD),
        done: [...(bindings.done ?? []), ...done()].slice(-MOST_TOLD),
      };
      const outcome = await runStep(ctx, position, step, {
        ...bindings,
        ...told,
        steps: Object.fromEntries(views),
      });
      outcomes.set(id, outcome);
      if (!stops(step, outcome)) return;
      stopped.add(id);
      error = noteFailure(ctx, error, outcome.error);
    };
    const start = () => {
      const done = run();
      if (isGuard(step)) guards.push(done);
      return done;
    };
    return { id, needs: beside, run: start };
  });

  await flow(ctx.run.inbox, tasks);
  return { outcomes, error };
}
