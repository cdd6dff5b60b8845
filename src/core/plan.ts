import { z } from "zod";
import { type Duration, durationSchema } from "./duration.js";
import type { Json, JsonObject } from "./json.js";

/** What a step may, or must, change in the outside world. */
export type Effects = "none" | "allowed" | "required" | { required: string[] };

export interface Step {
  /** A member of the team, or a path through it such as `operations/sales-clerk`. */
  agent?: string;
  task?: string;
  skill?: string;
  tool?: string;
  steps?: Steps;
  output?: Json;
  prompt?: string;
  template?: string;
  ask?: string;
  choices?: string[];
  default?: Json;
  wait?: Duration | { until: string };
  description?: string;
  with?: JsonObject;
  needs?: string[];
  if?: string | boolean;
  forEach?: string | Json[];
  concurrency?: number;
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

export type StepKind = "agent" | "skill" | "tool" | "prompt" | "template" | "ask" | "wait";

const KINDS: readonly StepKind[] = ["agent", "skill", "tool", "prompt", "template", "ask", "wait"];

export function kindsOf(step: Step): StepKind[] {
  return KINDS.filter((kind) => step[kind] !== undefined);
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
  z.enum(["none", "allowed", "required"]),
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
  get steps() {
    return stepsSchema.optional().describe("Steps for the agent to run without planning.");
  },
  output: jsonSchema.optional().describe("What the nested steps give; by default the last one's output."),
  prompt: z.string().optional().describe("One model call."),
  template: z.string().optional().describe("Text, with no model."),
  ask: z.string().optional().describe("A question for a person."),
  choices: z.array(z.coerce.string<string | number | boolean>()).min(1).optional(),
  default: jsonSchema.optional().describe("The answer when `timeout` passes."),
  wait: z.union([durationSchema, z.strictObject({ until: z.string() })]).optional(),
  description: z.string().optional(),
  with: jsonObjectSchema.optional(),
  needs: namesSchema.optional(),
  if: z.union([z.string(), z.boolean()]).optional(),
  forEach: z.union([z.string(), z.array(jsonSchema)]).optional(),
  concurrency: z.int().positive().optional().describe("How many `forEach` items run at once."),
  once: z.string().min(1).optional().describe("A key kept across runs: the step succeeds once under it."),
  retries: z.int().min(0).max(20).optional(),
  timeout: durationSchema.optional(),
  continueOnError: z.boolean().optional(),
  effects: effectsSchema.optional(),
  outputSchema: jsonObjectSchema.optional().describe("A JSON Schema that the output must fit."),
});

export const stepsSchema: z.ZodType<Steps> = z.record(
  z.string().regex(STEP_ID, "A step's id starts with a letter and holds letters, digits, - and _."),
  stepSchema,
);

/** Writes `agent: a/b` out in full: `a` is given one step, in which `b` does the work. */
export function unfold(step: Step): Step {
  const [head, ...rest] = step.agent?.split("/") ?? [];
  const next = rest[0];
  if (next === undefined) return step;
  const { task, skill, tool, steps, output, with: given, ...outer } = step;
  const inner: Step = { agent: rest.join("/"), task, skill, tool, steps, output, with: given };
  const { outputSchema, effects } = step;
  return { ...outer, agent: head, steps: { [next]: { ...inner, outputSchema, effects } } };
}
