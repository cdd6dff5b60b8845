import { isObject, type Json } from "../../core/json.js";
import type { Brief, StepResult, UnitContext } from "../brief.js";
import { dispatch } from "./dispatch.js";
import { readBy, viewOf } from "./views.js";
import { fill } from "./work.js";

/** The ids in an output that only gives several steps' outputs by id. It reads as theirs do, one after the other. */
function gathered(output: Json): string[] | undefined {
  const entries = isObject(output) ? Object.entries(output) : [];
  const plain = entries.length > 1 && entries.every(([id, value]) => value === `\${{ steps.${id}.output }}`);
  return plain ? entries.map(([id]) => id) : undefined;
}

/** Runs steps as they stand, with no replanning. They give their `output`, or else the last-written step's. */
export async function runWritten(
  ctx: UnitContext,
  { plan, bindings }: NonNullable<Brief["written"]>,
): Promise<StepResult> {
  const { results } = ctx.run;
  const last = plan.output === undefined ? Object.keys(plan.steps).at(-1) : undefined;
  const { outcomes, error } = await dispatch(ctx, plan.steps, bindings, { last });
  if (error) return { error };
  if (plan.output === undefined) return { result: outcomes.get(last ?? "")?.result ?? results.keep(null).id };
  const reads = readBy({ output: plan.output }, bindings.author ?? "model");
  const steps = { ...bindings.steps };
  for (const [id, outcome] of outcomes) steps[id] = await viewOf(ctx, id, outcome, reads(id));
  const text = gathered(plan.output)?.map((id) => steps[id]?.text);
  return { result: results.keep(fill(ctx, plan.output, { ...bindings, steps }), text?.join("\n\n")).id };
}
