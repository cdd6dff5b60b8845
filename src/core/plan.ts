import { z } from "zod";
import { type Duration, durationSchema } from "./duration.js";
import type { Json, JsonObject } from "./json.js";
import { type Addressing, addressingSchema } from "./people.js";
import type { Author } from "./references.js";
import { type WaitFor, waitSchema } from "./wait.js";

/** What a step may, or must, change in the outside world. */
export type Effects = "none" | "read" | "allowed" | "required" | { required: string[] };

export const demandsWrite = (effects: Effects | undefined): boolean =>
  effects === "required" || typeof effects === "object";

export interface Step extends Addressing {
  /** A member of the team, or a path through it such as `operations/sales-clerk`. */
  agent?: string;
  task?: string;
  skill?: string;
  tool?: string;
  /** A saved graph, whose inputs are under `with`. */
  graph?: string;
  steps?: Steps;
  output?: Json;
  prompt?: string;
  template?: string;
  ask?: string;
  choices?: string[];
  default?: Json;
  wait?: WaitFor;
  /** Fails the step with this message. It goes with an `if`. */
  fail?: string;
  description?: string;
  with?: JsonObject;
  needs?: string[];
  if?: string | boolean;
  forEach?: string | Json[];
  /** A table. The task is given once for all its rows, and every row must get its write. */
  rows?: string;
  concurrency?: number;
  /** The work is done again until the condition holds, at most `max` times, and `every` apart. */
  repeat?: { until: string; max: number; every?: Duration };
  once?: string;
  retries?: number;
  timeout?: Duration;
  continueOnError?: boolean;
  effects?: Effects;
  outputSchema?: JsonObject;
}

export type Steps = Record<string, Step>;

/** The one plan shape, whether a model or a person wrote it. */
export interface Plan {
  steps: Steps;
  output?: Json;
}

const KINDS = ["agent", "skill", "tool", "graph", "prompt", "template", "ask", "wait", "fail"] as const;

/** A `group` is nested steps with no agent of their own. */
export type StepKind = (typeof KINDS)[number] | "group";

export function kindsOf(step: Step): StepKind[] {
  const kinds = KINDS.filter((kind) => step[kind] !== undefined);
  return kinds.length === 0 && step.steps ? ["group"] : kinds;
}

/** `agent` comes first: beside it, `skill` and `tool` say what that agent is to do. */
export function kindOf(step: Step): StepKind {
  return kindsOf(step)[0] ?? "template";
}

export const STEP_ID = /^[\p{L}_][\p{L}\p{N}_-]{0,63}$/u;

export const jsonSchema = z.json() as z.ZodType<Json>;
export const jsonObjectSchema = z.record(z.string(), jsonSchema);

/** A list of names, or one name alone. */
export const namesSchema = z.union([z.array(z.string()), z.string().transform((name) => [name])]);

export const effectsSchema = z.union([
  z.enum(["none", "allowed", "required", "read"]),
  z.strictObject({ required: namesSchema }),
]);

export const stepSchema: z.ZodType<Step> = z.strictObject({
  agent: z.string().min(1).optional().describe("The team member that does this step, or a path to one."),
  task: z.string().optional().describe("What the agent is to do, in words."),
  skill: z.string().min(1).optional().describe("The skill to run; `with` holds its inputs."),
  tool: z
    .string()
    .min(1)
    .optional()
    .describe("The tool to call, as server.tool; `with` holds its arguments."),
  graph: z.string().min(1).optional().describe("The graph to run; `with` holds its inputs."),
  get steps() {
    return stepsSchema.optional().describe("Steps to run as one, without planning.");
  },
  output: jsonSchema.optional().describe("What the nested steps give; by default the last one's output."),
  prompt: z.string().optional().describe("One model call."),
  template: z.string().optional().describe("Text, with no model."),
  ask: z.string().optional().describe("A question for a person."),
  choices: z.array(z.coerce.string<string | number | boolean>()).min(1).optional(),
  ...addressingSchema.shape,
  default: jsonSchema.optional().describe("The answer, or the event's data, when `timeout` passes."),
  wait: waitSchema.optional(),
  fail: z.string().optional().describe("Fails with this message, usually under an `if`."),
  description: z.string().optional(),
  with: jsonObjectSchema.optional(),
  needs: namesSchema.optional(),
  if: z.union([z.string(), z.boolean()]).optional(),
  forEach: z.union([z.string(), z.array(jsonSchema)]).optional(),
  rows: z
    .string()
    .optional()
    .describe("A table. The agent gets its task once, and every row must get its write."),
  concurrency: z.int().positive().optional().describe("How many `forEach` items run at once."),
  repeat: z
    .strictObject({ until: z.string(), max: z.int().min(1).max(1000), every: durationSchema.optional() })
    .optional()
    .describe("Does the step again until the condition holds, at most `max` times."),
  once: z.string().min(1).optional().describe("A key kept across runs: the step succeeds once under it."),
  retries: z.int().min(0).max(20).optional(),
  timeout: durationSchema.optional(),
  continueOnError: z.boolean().optional(),
  effects: effectsSchema.optional(),
  outputSchema: jsonObjectSchema.optional().describe("A JSON Schema that the output must fit."),
});

export const stepsSchema: z.ZodType<Steps> = z.record(
  z.string().regex(STEP_ID, "A step's id starts with a letter and has at most 64 letters, digits, - and _."),
  stepSchema,
);

/**
 * Writes `agent: a/b` out in full: `a` is given one step, in which `b` does the work. In a model's plan `a` is told
 * the task too, so that it can review the work, and plan it anew if `b` fails.
 */
export function unfold(step: Step, author?: Author): Step {
  const [head, ...rest] = step.agent?.split("/") ?? [];
  const next = rest[0];
  if (next === undefined) return step;
  const { task, skill, tool, steps, output, with: given, rows, ...outer } = step;
  const { outputSchema, effects } = step;
  const inner = {
    agent: rest.join("/"),
    task,
    skill,
    tool,
    steps,
    output,
    with: given,
    rows,
    outputSchema,
    effects,
  };
  // A call's `retries` take the place of its usual ones, so they go in with it, and so does each try's `timeout`.
  const { retries, timeout, ...around } = outer;
  const ofCall = tool !== undefined && retries !== undefined;
  return {
    ...(ofCall ? around : outer),
    ...(author === "model" && { task, rows }),
    agent: head,
    steps: { [next]: ofCall ? { ...inner, retries, timeout } : inner },
  };
}
