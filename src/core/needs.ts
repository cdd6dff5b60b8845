import { stringsIn } from "./json.js";
import type { Step, Steps } from "./plan.js";
import { type Author, asReference, expressionAuthor, type Path, pathsIn } from "./references.js";
import { senderIn } from "./wait.js";

/** The fields of a step, apart from its nested steps, in which references are filled in. */
export function expandedFields(step: Step): Record<string, unknown> {
  const { task, prompt, template, ask, choices, wait, fail, once, rows, output } = step;
  const forEach = typeof step.forEach === "string" ? asReference(step.forEach) : step.forEach;
  const condition = typeof step.if === "string" ? asReference(step.if) : undefined;
  const repeat = step.repeat && asReference(step.repeat.until);
  const given = { with: step.with, default: step.default, if: condition, repeat };
  return { task, prompt, template, ask, choices, wait, fail, once, rows, forEach, output, ...given };
}

export function referencesIn(value: unknown, author: Author): Path[] {
  return [...stringsIn(value)].flatMap((text) => pathsIn(text, author));
}

/** The paths that one of a step's `expandedFields` reads. */
export function referencesInField(field: string, value: unknown, author: Author): Path[] {
  const isExpression = (field === "if" || field === "forEach") && typeof value === "string";
  return referencesIn(value, isExpression ? expressionAuthor(value, author) : author);
}

const stepsNamedIn = (fields: Record<string, unknown>, author: Author) =>
  Object.entries(fields)
    .flatMap(([field, value]) => referencesInField(field, value, author))
    .flatMap(([root, id]) => (root === "steps" && id !== undefined ? [String(id)] : []));

const known = new WeakMap<Step, string[]>();

/**
 * The steps outside `step` that it needs: those it names, and those that it or its nested steps refer to.
 * A step that names its own id means a step of that name further out.
 */
export function needsOf(step: Step, author: Author): string[] {
  const cached = known.get(step);
  if (cached) return cached;
  const { output, ...own } = expandedFields(step);
  const nested = step.steps ?? {};
  const fromInside = [
    ...stepsNamedIn({ output }, author).filter((id) => !Object.hasOwn(nested, id)),
    ...Object.entries(nested).flatMap(([id, inner]) =>
      needsOf(inner, author).filter((need) => need === id || !Object.hasOwn(nested, need)),
    ),
  ];
  const needs = [
    ...new Set([
      ...(step.needs ?? []),
      ...[senderIn(step.wait) ?? []].flat(),
      ...stepsNamedIn(own, author),
      ...fromInside,
    ]),
  ];
  known.set(step, needs);
  return needs;
}

/** For each step, the steps of the same list that it waits for. */
export function dependencies(steps: Steps, author: Author): Map<string, string[]> {
  const among = (id: string, step: Step) =>
    needsOf(step, author).filter((need) => need !== id && Object.hasOwn(steps, need));
  return new Map(Object.entries(steps).map(([id, step]) => [id, among(id, step)]));
}

/** Names that wait for each other in a ring, the first repeated at the end; undefined if there is no ring. */
export function findCycle(edges: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const cleared = new Set<string>();
  for (const start of edges.keys()) {
    const trail = [{ name: start, next: 0 }];
    const open = new Set([start]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const target = cleared.has(top.name) ? undefined : edges.get(top.name)?.[top.next++];
      if (target === undefined) {
        cleared.add(top.name);
        open.delete(top.name);
        trail.pop();
      } else if (open.has(target)) {
        const names = trail.map((entry) => entry.name);
        return [...names.slice(names.indexOf(target)), target];
      } else {
        trail.push({ name: target, next: 0 });
        open.add(target);
      }
    }
  }
  return undefined;
}
