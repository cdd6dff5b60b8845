import { resolve } from "node:path";
import { expandedFields, referencesInField } from "../../core/needs.js";
import type { Step } from "../../core/plan.js";
import type { Author } from "../../core/references.js";
import type { ContextWith } from "../../journal/context.js";
import type { Outcome } from "../../journal/kinds.js";
import { SCOPE, type StepView } from "../brief.js";

/** A finished step as references read it. Without `whole` its result stays in the store, and the view has none. */
export async function viewOf(
  { run, scope }: ContextWith<"records" | "results" | "settings">,
  segment: string,
  outcome: Outcome,
  whole = true,
): Promise<StepView> {
  const { output = null, text = "" } =
    whole && outcome.result ? await run.results.get(outcome.result, scope) : {};
  const files = run.records.filesUnder(`${scope}/${segment}`).map((file) => resolve(run.settings.dir, file));
  const { by = null, claimed = false } = outcome.decider ?? {};
  return {
    output,
    text,
    files,
    status: outcome.status,
    error: outcome.error?.message ?? null,
    by,
    claimed,
    [SCOPE]: `${scope}/${segment}`,
  };
}

/** Says whether the result of the step with an id is read. */
export type Reads = (id: string) => boolean;

const BESIDE_RESULT: unknown[] = ["status", "error", "files", "by", "claimed"];

/** The results that the references in some fields read. */
export function readBy(fields: Record<string, unknown>, author: Author): Reads {
  const paths = Object.entries(fields)
    .flatMap(([field, value]) => referencesInField(field, value, author))
    .filter(([root, , part]) => root === "steps" && !BESIDE_RESULT.includes(part));
  const ids = new Set(paths.map(([, id]) => id));
  return (id) => ids.has(id) || ids.has(undefined);
}

const known = new WeakMap<Step, Reads>();

/** An agent, a skill or a prompt is handed all that its step needs. Any other step reads only what it refers to. */
export function readsOf(step: Step, author: Author): Reads {
  const handsOn = step.tool === undefined && (step.agent ?? step.skill ?? step.prompt) !== undefined;
  if (handsOn || step.steps) return () => true;
  const reads = known.get(step) ?? readBy(expandedFields(step), author);
  known.set(step, reads);
  return reads;
}
