// Ways through a written plan.
import { type Json, mapStrings } from "../core/json.js";
import type { Organisation } from "../core/organisation.js";
import { type Plan, type Step, type Steps, unfold } from "../core/plan.js";
import { withoutReferences } from "../core/references.js";

/** Every step at any depth, with its path in the file. */
export function* stepsIn(steps: Steps, above = ""): Generator<[path: string, step: Step]> {
  for (const [id, step] of Object.entries(steps)) {
    yield [above + id, step];
    yield* stepsIn(step.steps ?? {}, `${above}${id}/`);
  }
}

/** Each step by the path that it has in a run, where a step of `a/b` has `b` inside it. */
export function* runPaths(steps: Steps, above = ""): Generator<[path: string, step: Step]> {
  for (const [id, written] of Object.entries(steps)) {
    const step = unfold(written);
    yield [above + id, step];
    yield* runPaths(step.steps ?? {}, `${above}${id}/`);
  }
}

/** A copy of the steps with `change` applied to each, the innermost first. */
export const mapSteps = (steps: Steps, change: (step: Step) => Step): Steps =>
  Object.fromEntries(
    Object.entries(steps).map(([id, step]) => [
      id,
      change(step.steps ? { ...step, steps: mapSteps(step.steps, change) } : step),
    ]),
  );

/** The fields of a step that hold words and values, as opposed to names and expressions. */
const WORDED = [
  "task",
  "prompt",
  "template",
  "ask",
  "choices",
  "default",
  "fail",
  "wait",
  "with",
  "output",
] as const;

export const wordedFields = (step: Step): Step =>
  Object.fromEntries(WORDED.flatMap((field) => (step[field] === undefined ? [] : [[field, step[field]]])));

function* linesIn(value: Json, name: string): Generator<string> {
  if (typeof value !== "object") yield `${name}: ${withoutReferences(String(value))}`;
  else
    for (const [key, item] of Object.entries(value ?? {}))
      yield* linesIn(item, Array.isArray(value) ? name : key);
}

/** A step's fixed words and values, each after its name, which may be all that shows `month: 11` to be a date. */
export const textOf = (step: Step): string => [...linesIn(wordedFields(step) as Json, "")].join("\n");

/** A copy of a step with `change` applied to its own texts. */
export const reworded = (step: Step, change: (text: string) => string): Step => ({
  ...step,
  ...(mapStrings(wordedFields(step) as Json, change) as Step),
});

export const rewordedPlan = ({ steps, output }: Plan, change: (text: string) => string): Plan => ({
  steps: mapSteps(steps, (step) => reworded(step, change)),
  output: output === undefined ? undefined : mapStrings(output, change),
});

/** Whether an agent is given the step in words, and works it out anew in each run. */
export const isLive = ({ task, steps, tool, skill }: Step): boolean =>
  task !== undefined && (steps ?? tool ?? skill) === undefined;

/** How a graph's step names this agent. */
export function pathTo(organisation: Organisation, name: string): string {
  const lead = Object.values(organisation.agents).find(({ team }) => team.includes(name));
  return !lead || lead.name === organisation.director ? name : `${pathTo(organisation, lead.name)}/${name}`;
}

/** An agent and everybody below it. */
export const everyoneUnder = (organisation: Organisation, name: string): string[] => [
  name,
  ...(organisation.agents[name]?.team ?? []).flatMap((member) => everyoneUnder(organisation, member)),
];
