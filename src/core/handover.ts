import type { Json } from "./json.js";
import { needsOf, referencesIn } from "./needs.js";
import type { Plan, Step } from "./plan.js";

// How values pass through a model's plan. A run follows these rules, and `save` writes down what they gave.

/** A value that a model refers to in a task is put in if it is this short, and else handed on as an input. */
export const INLINE_CHARS = 300;

/** The input under which a long value travels: the one that holds it already, or else a new one. */
export function inputNameFor(value: Json, inputs: [name: string, value: Json][]): string {
  return inputs.find(([, held]) => held === value)?.[0] ?? `data${inputs.length + 1}`;
}

/** Words written before the results were known count only as a frame around references to them. */
export function framesResults({ output }: Plan): boolean {
  return referencesIn(output, "model").some(([root]) => root === "steps");
}

/** The steps whose results no other step took in. They are the answer of a plan that frames none. */
export function lastSteps<T extends { id: string; step: Step }>(steps: T[]): T[] {
  const taken = new Set(
    steps.flatMap(({ id, step }) => needsOf(step, "model").filter((need) => need !== id)),
  );
  return steps.filter(({ id }) => !taken.has(id));
}
