import { z } from "zod";
import { type Duration, durationSchema } from "../core/duration.js";
import { errorCodes } from "../core/errors.js";
import { limitsSchema } from "../core/limits.js";
import { jsonSchema } from "../core/plan.js";
import { jobSchema, runSchema } from "../core/run.js";

/** Where `cadre init` puts the starter company's cases. */
export const DEFAULT_CASES = "data/cases.yaml";

/** A list, or one item alone. */
const listOf = <T extends z.ZodType>(item: T) =>
  z.union([z.array(item), item.transform((one) => [one])]) as z.ZodType<z.output<T>[]>;

const name = z.string().min(1);
const phrase = z.union([name, z.number()]);
const scalar = z.union([z.string(), z.number(), z.boolean()]);

const textChecks = listOf(
  z.union([phrase, z.strictObject({ any: listOf(phrase).optional(), none: listOf(phrase).optional() })]),
);

const argumentChecks = { with: z.record(z.string(), scalar).optional(), holds: textChecks.optional() };

const callPattern = z.union([
  name.transform((tool) => ({ tool })),
  z.strictObject({
    tool: name,
    ...argumentChecks,
    after: durationSchema.optional(),
    before: durationSchema.optional(),
  }),
]);

const reply = z.union([
  z.string().transform((text) => ({ text })),
  z.strictObject({
    ...argumentChecks,
    text: z.string().optional(),
    output: jsonSchema.optional(),
    error: name.optional(),
  }),
]);

/** What the file sets for every case, and a case for itself. */
const surroundings = {
  now: jobSchema.shape.now,
  env: z.record(z.string(), scalar.transform(String)).default({}),
  replies: z.record(name, listOf(reply)).default({}),
  real: listOf(name).default([]),
  limits: limitsSchema.default({}),
};

const caseSchema = z.strictObject({
  request: z.string().regex(/\S/, "The request is empty."),
  tags: listOf(name).default([]),
  history: listOf(jobSchema.shape.history.unwrap().element).optional(),
  answers: listOf(scalar.transform(String)).default([]),
  ...surroundings,
  status: listOf(z.enum(["succeeded", "failed", "waiting", ...Object.keys(errorCodes)])).default([
    "succeeded",
  ]),
  outcome: runSchema.shape.outcome,
  output: textChecks.default([]),
  calls: listOf(callPattern).default([]),
  effects: listOf(callPattern).default([]),
  allowed: listOf(callPattern).default([]),
  forbidden: listOf(callPattern).default([]),
});

export const fileSchema = z.strictObject({
  version: z.literal(1).optional(),
  ...surroundings,
  cases: z.record(name, caseSchema),
});

export type Phrase = z.output<typeof phrase>;
export type TextCheck = z.output<typeof textChecks>[number];
export type CaseFile = z.output<typeof fileSchema>;
export type Case = z.output<typeof caseSchema> & { name: string };

export interface ArgumentChecks {
  with?: Record<string, string | number | boolean>;
  holds?: TextCheck[];
}

export interface CallPattern extends ArgumentChecks {
  tool: string;
  /** Bounds on how long the run had waited when it made the call. */
  after?: Duration;
  before?: Duration;
}

export interface Reply extends ArgumentChecks {
  text?: string;
  output?: z.output<typeof jsonSchema>;
  error?: string;
}

/** Each case, with what the file sets for all. A case's own replies are tried first. */
export function casesOf(file: CaseFile): Case[] {
  return Object.entries(file.cases).map(([name, own]) => {
    const tools = new Set([own, file].flatMap(({ replies }) => Object.keys(replies)));
    const repliesTo = (tool: string) => [own, file].flatMap(({ replies }) => replies[tool] ?? []);
    return {
      ...own,
      name,
      now: own.now ?? file.now,
      env: { ...file.env, ...own.env },
      replies: Object.fromEntries([...tools].map((tool) => [tool, repliesTo(tool)])),
      real: [...file.real, ...own.real],
      limits: { ...file.limits, ...own.limits },
    };
  });
}
