import { z } from "zod";
import type { Failure } from "./errors.js";
import { limitsSchema } from "./limits.js";
import { jsonObjectSchema, jsonSchema } from "./plan.js";

const MAX_REQUEST_CHARS = 1_000_000;

export const runIdSchema = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.:@+-]{0,199}$/u, "Use up to 200 letters, digits and _ . : @ + -");

/** What to run: a `request` in words, or a saved `graph`. */
export const jobSchema = z.strictObject({
  request: z.string().max(MAX_REQUEST_CHARS).regex(/\S/, "The request is empty.").optional(),
  graph: z.string().optional(),
  inputs: jsonObjectSchema.optional(),
  agent: z.string().optional().describe("Who gets the request; by default the director."),
  skill: z.string().optional().describe("The skill that `agent` is to use."),
  id: runIdSchema.optional().describe("An id that is in use starts no second run."),
  thread: runIdSchema.optional().describe("Runs in one thread see the earlier requests and answers."),
  history: z
    .array(z.strictObject({ request: z.string(), answer: z.string() }))
    .optional()
    .describe("The conversation so far, oldest first, where the caller keeps it in place of a thread."),
  model: z.string().optional().describe("Used by every agent, in place of its own."),
  yes: z
    .boolean()
    .optional()
    .describe("Approve calls unasked, apart from repeats and doubtful memories. `deny` still wins."),
  planOnly: z.boolean().optional().describe("Give the plan as the output, and run nothing."),
  limits: limitsSchema.optional(),
  slot: z
    .strictObject({ at: z.iso.datetime(), timezone: z.string().optional() })
    .optional()
    .describe("The scheduled time that this run stands for."),
});

export type Job = z.infer<typeof jobSchema>;

export const runStatusSchema = z.enum(["queued", "running", "waiting", "succeeded", "failed", "cancelled"]);
export type RunStatus = z.infer<typeof runStatusSchema>;

export const hasEnded = (status: RunStatus): boolean =>
  status === "succeeded" || status === "failed" || status === "cancelled";

export const usageSchema = z.object({
  modelCalls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number().nullable(),
});
export type Usage = z.infer<typeof usageSchema>;

export const decisionSchema = z.discriminatedUnion("action", [
  z.strictObject({
    action: z.literal("approve"),
    args: jsonObjectSchema.optional().describe("Arguments to use in place of those shown."),
    except: z.array(z.int().positive()).optional().describe("Rows of a batch to leave out, counted from 1."),
  }),
  z.strictObject({ action: z.literal("reject"), reason: z.string().optional() }),
  z.strictObject({ action: z.literal("answer"), answer: jsonSchema }),
  z.strictObject({ action: z.literal("settle"), outcome: z.enum(["done", "retry", "failed"]) }),
]);
export type Decision = z.infer<typeof decisionSchema>;

export const pendingSchema = z.object({
  id: z.string(),
  kind: z.enum(["approval", "question", "unknown_outcome"]),
  step: z.string(),
  agent: z.string(),
  tool: z.string().optional(),
  args: jsonObjectSchema.optional(),
  reason: z.string().optional().describe("Why a person is asked."),
  question: z.string().optional(),
  choices: z.array(z.string()).optional(),
  schema: jsonObjectSchema.optional(),
  dueAt: z.string().optional(),
  items: z
    .array(z.object({ id: z.string(), step: z.string(), args: jsonObjectSchema }))
    .optional()
    .describe("The calls of a batch, in order."),
});
export type Pending = z.infer<typeof pendingSchema>;

export const effectSchema = z.object({
  id: z.string(),
  step: z.string(),
  agent: z.string(),
  tool: z.string(),
  args: jsonObjectSchema,
  status: z.enum(["done", "failed", "unknown"]),
});
export type Effect = z.infer<typeof effectSchema>;

/** The collection of documents that says how each notice has fared. A run's keys start with its id and a `/`. */
export const NOTICES = "notices";

export const deliverySchema = z.object({
  occasion: z.enum(["failed", "waiting", "missed"]),
  channel: z.enum(["webhook", "mail"]),
  status: z
    .enum(["pending", "sent", "saved", "failed"])
    .describe("`saved`: to the outbox, for want of SMTP."),
  tries: z.number(),
  error: z.string().optional().describe("Why the last try failed."),
});
export type Delivery = z.infer<typeof deliverySchema>;

export const runSummarySchema = z.object({
  id: z.string(),
  status: runStatusSchema,
  request: z.string().optional(),
  graph: z.string().optional(),
  agent: z.string(),
  thread: z.string().optional(),
  rerunOf: z.string().optional(),
  createdAt: z.string(),
  finishedAt: z.string().optional(),
  wakeAt: z.string().optional().describe("When a waiting run can go on by itself."),
  error: (
    z.object({ code: z.string(), message: z.string(), step: z.string().optional() }) as z.ZodType<Failure>
  ).optional(),
  usage: usageSchema,
});
export type RunSummary = z.infer<typeof runSummarySchema>;

export const runSchema = runSummarySchema.extend({
  inputs: jsonObjectSchema,
  output: jsonSchema,
  text: z.string().describe("The output as a person would read it."),
  results: z
    .array(z.object({ step: z.string(), output: jsonSchema, text: z.string() }))
    .describe("What the top steps gave, where the output does not already hold it."),
  pending: z.array(pendingSchema),
  decisions: z.array(
    z.object({ id: z.string(), step: z.string(), action: z.string(), by: z.string(), at: z.string() }),
  ),
  effects: z.array(effectSchema),
  files: z.array(z.string()),
  warnings: z.array(z.string()),
  notices: z.array(deliverySchema).optional().describe("The notices about it, where `notify` is set."),
});
export type Run = z.infer<typeof runSchema>;
