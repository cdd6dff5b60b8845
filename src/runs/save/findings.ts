import { type Json, shorten } from "../../core/json.js";
import type { Graph, Organisation } from "../../core/organisation.js";
import { type Permissions, rule } from "../../core/permissions.js";
import type { Step, Steps } from "../../core/plan.js";
import { withoutReferences } from "../../core/references.js";
import type { EffectRow, PendingRow } from "../../core/store.js";

const SHOWN_CHARS = 160;

function* stepsIn(steps: Steps, above = ""): Generator<[path: string, step: Step]> {
  for (const [id, step] of Object.entries(steps)) {
    yield [above + id, step];
    yield* stepsIn(step.steps ?? {}, `${above}${id}/`);
  }
}

/** The inputs' defaults, and each argument, task and prompt that is more than references. */
export function literalsIn({ inputs, steps }: Pick<Graph, "inputs" | "steps">): string[] {
  const defaults = Object.entries(inputs).map(([name, input]) => [`inputs.${name}`, input.default] as const);
  const written = [...stepsIn(steps)].flatMap(([path, { task, prompt, with: given = {} }]) =>
    [["task", task] as const, ["prompt", prompt] as const, ...Object.entries(given)].map(
      ([name, value]) => [`${path}: ${name}`, value] as const,
    ),
  );
  const isLiteral = (value?: Json) =>
    typeof value === "string" ? withoutReferences(value).trim() !== "" : value !== undefined;
  return [...defaults, ...written]
    .filter(([, value]) => isLiteral(value))
    .map(([place, value]) => `${place} = ${shorten(JSON.stringify(value), SHOWN_CHARS)}`);
}

/** `thinking` names the skills that called a model in the run, which their files need not show. */
export function modelStepsIn(steps: Steps, skills: Organisation["skills"], thinking: Set<string>): string[] {
  const thinks = ({ skill: name, task, prompt, steps: inner }: Step): boolean => {
    if (name === undefined) return prompt !== undefined || (task !== undefined && !inner);
    const { plan, entry } = skills[name] ?? {};
    return thinking.has(name) || (plan ? modelStepsIn(plan.steps, skills, thinking).length > 0 : !entry);
  };
  return [...stepsIn(steps)].filter(([, step]) => thinks(step)).map(([path]) => path);
}

/** The tools that the run changed something with, and that no rule allows. */
export function askingTools(layers: Permissions[], effects: EffectRow[]): string[] {
  const asking = effects.filter(({ tool, args }) => (rule(layers, tool, args)?.verdict ?? "ask") === "ask");
  return [...new Set(asking.map(({ tool }) => tool))].sort();
}

/** What a person changed or refused during the run is in no plan. */
export function overruled(pending: PendingRow[]): string[] {
  return pending.flatMap(({ kind, tool, step, decided }) => {
    const decision = kind === "approval" ? decided?.decision : undefined;
    if (decision?.action === "approve" && decision.args)
      return `The arguments of ${tool} at ${step} were edited before approval. The graph does not have that edit.`;
    return decision?.action === "reject"
      ? `A call to ${tool} at ${step} was rejected. The graph may make it again.`
      : [];
  });
}
