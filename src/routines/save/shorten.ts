import { isDeepStrictEqual } from "node:util";
import type { Step } from "../../core/plan.js";

/** A step whose agent only passes its work on, as `agent: lead/member`; or only makes one call, as that call. */
export function shortened(outer: Step): Step {
  const [inner, ...others] = Object.values(outer.steps ?? {});
  if (!inner || others.length > 0 || outer.output !== undefined) return outer;
  if (
    (outer.if ?? outer.outputSchema ?? inner.wait ?? inner.ask ?? inner.template ?? inner.fail) !== undefined
  )
    return outer;
  if (Object.keys(outer.with ?? {}).length > 0 || inner.prompt !== undefined) return outer;
  if (outer.effects && inner.effects && !isDeepStrictEqual(outer.effects, inner.effects)) return outer;
  // A path goes from lead to member, and never through the same agent twice.
  if (inner.agent === outer.agent?.split("/").at(-1)) return outer;
  return {
    ...inner,
    description: inner.task === undefined ? (outer.description ?? inner.description) : undefined,
    agent: inner.agent === undefined ? outer.agent : `${outer.agent}/${inner.agent}`,
    needs: outer.needs,
    effects: outer.effects ?? inner.effects,
  };
}
