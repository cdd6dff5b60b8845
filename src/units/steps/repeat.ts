import { toMs } from "../../core/duration.js";
import { CadreError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { Step } from "../../core/plan.js";
import { waitForTime } from "../../journal/wait.js";
import type { Bindings, StepResult, UnitContext } from "../brief.js";
import { attempts } from "./attempts.js";
import { holds, recorded } from "./step.js";

/**
 * Does a step's work, and with `repeat` does it again until the condition holds. Each round is recorded as the
 * items of a forEach are, so it has its own retries and its own writes.
 */
export async function rounds(ctx: UnitContext, step: Step, outside: Bindings): Promise<StepResult> {
  if (!step.repeat) return attempts(ctx, step, outside);
  const { until, max, every } = step.repeat;
  const { results } = ctx.run;
  let previous: Json = null;
  for (let number = 1; ; number++) {
    const seeing = (round: Json) => ({ ...outside, more: { ...outside.more, round } });
    const round = { number, previous };
    const isLast = async ({ result }: StepResult) => {
      previous = result ? (await results.get(result)).output : null;
      return holds(ctx, until, seeing({ ...round, output: previous }));
    };
    const { result, error } = await recorded(ctx, { segment: `[${number - 1}]` }, step, async (at) => {
      if (number > 1 && every !== undefined) await waitForTime(at, (now) => now + toMs(every));
      const ending = await attempts(at, step, seeing(round));
      // It is the round that fails at the bound, so that a rerun tries once more.
      if (ending.error || number < max || (await isLast(ending))) return ending;
      throw new CadreError("no_progress", `After ${max} rounds, this still does not hold: ${until}`);
    });
    if (error || (await isLast({ result })) || number >= max) return { result, error };
  }
}
