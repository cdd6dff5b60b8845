import { z } from "zod";
import { nowSchema } from "./clock.js";
import type { Failure } from "./errors.js";
import { limitsSchema } from "./limits.js";
import { parkedSchema } from "./outages.js";
import { addressSchema } from "./people.js";
import { jsonObjectSchema, jsonSchema } from "./plan.js";
import { eventWaitSchema } from "./signals.js";
import { RUN_STATUSES } from "./statuses.js";

const MAX_REQUEST_CHARS = 1_000_000;
const MAX_ATTACHMENTS = 20;
const MAX_FEEDBACK_CHARS = 4000;

export const runIdSchema = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.:@+-]{0,199}$/u, "Use up to 200 letters, digits and _ . : @ + -");

/** What to run: a `request` in words, or a saved `graph`. */
export const jobSchema = z.strictObject({
  request: z.string().max(MAX_REQUEST_CHARS).regex(/\S/, "The request is empty.").optional(),
  graph: z.string().optional(),
  inputs: jsonObjectSchema.optional(),
  attachments: z
    .array(
      z.strictObject({
        name: z.string().min(1).max(200).describe("The file's name, with its extension."),
        data: z
          .string()
          .regex(/^[\w+/=\s-]*$/, "Give the file's bytes in base64.")
          .optional()
          .describe("Its bytes, in base64."),
        id: z.string().optional().describe("In a run's own copy of its job, this stands in place of `data`."),
      }),
    )
    .max(MAX_ATTACHMENTS)
    .optional()
    .describe("Files that come with a request, of up to 20 MB in all."),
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
  plan: runIdSchema
    .optional()
    .describe("A run with `planOnly`, whose request and plan this run carries out."),
  dryRun: z.boolean().optional().describe("Rehearse: make the reads, and capture the writes in `wouldSend`."),
  limits: limitsSchema.optional(),
  now: nowSchema.optional().describe("The time that the run and its prompts see, in place of the clock's."),
  context: jsonObjectSchema
    .optional()
    .describe("Facts about the caller, such as who the user is. Function tools get them, and no model does."),
  startedBy: z
    .array(z.string().max(200))
    .optional()
    .describe("Who starts it, for `excludeStarter`. With a person's token, it is that person."),
  slot: z
    .strictObject({ at: z.iso.datetime(), timezone: z.string().optional() })
    .optional()
    .describe("The scheduled time that this run stands for."),
});

export type Job = z.infer<typeof jobSchema>;

/** A plan or a rehearsal. It did none of its work, so no later run builds on it. */
export const isTrial = ({ planOnly, dryRun }: Job): boolean => planOnly === true || dryRun === true;

export const runStatusSchema = z.enum(RUN_STATUSES);
export type RunStatus = z.infer<typeof runStatusSchema>;

export const hasEnded = (status: RunStatus): boolean =>
  status === "succeeded" || status === "failed" || status === "cancelled";

/** Whether `resume` reopens a run that failed with this error. */
export const isResumable = (error?: Failure | null): boolean =>
  error?.code === "limit_exceeded" || error?.resumable === true;

export const usageSchema = z.object({
  modelCalls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  costUsd: z.number().nullable(),
  listedUsd: z.number().optional().describe("The part of `costUsd` that was worked out from list prices."),
});
export type Usage = z.infer<typeof usageSchema>;

export const decisionSchema = z.discriminatedUnion("action", [
  z.strictObject({
    action: z.literal("approve"),
    args: jsonObjectSchema.optional().describe("Arguments to use in place of those shown."),
    except: z.array(z.int().positive()).optional().describe("Rows of a batch to leave out, counted from 1."),
    edits: z
      .array(z.strictObject({ row: z.int().positive(), args: jsonObjectSchema }))
      .optional()
      .describe("Other arguments for some rows of a batch, counted from 1."),
  }),
  z.strictObject({ action: z.literal("reject"), reason: z.string().optional() }),
  z.strictObject({
    action: z.literal("revise"),
    feedback: z
      .string()
      .max(MAX_FEEDBACK_CHARS)
      .regex(/\S/, "Say what should change.")
      .describe("What to change. The agent's model redrafts the call, which then asks again."),
  }),
  z.strictObject({ action: z.literal("answer"), answer: jsonSchema }),
  z.strictObject({ action: z.literal("settle"), outcome: z.enum(["done", "retry", "failed"]) }),
]);
export type Decision = z.infer<typeof decisionSchema>;

const boundFileSchema = z.object({
  path: z.string().describe("As the call's arguments give it."),
  bytes: z.number(),
  id: z.string().describe("Differs for every other content."),
  copy: z
    .string()
    .optional()
    .describe("Where that content can be opened. A private or very large file has no copy."),
});
export type BoundFile = z.infer<typeof boundFileSchema>;

const files = z
  .array(boundFileSchema)
  .optional()
  .describe("The files that an approval is for, or that come with a question.");

export const pendingSchema = z.object({
  id: z.string(),
  kind: z.enum(["approval", "question", "unknown_outcome"]),
  step: z.string(),
  agent: z.string(),
  tool: z.string().optional(),
  args: jsonObjectSchema.optional(),
  files,
  reason: z.string().optional().describe("Why a person is asked."),
  question: z.string().optional(),
  choices: z.array(z.string()).optional(),
  schema: jsonObjectSchema.optional(),
  dueAt: z.string().optional(),
  outbox: z
    .boolean()
    .optional()
    .describe("It is a mail, and with no mail server set it would only be saved."),
  sentAt: z.string().optional().describe("When the call was made whose outcome is unknown."),
  messageId: z.string().optional().describe("Its Message-ID, if it is a mail."),
  ...addressSchema.shape,
  items: z
    .array(z.object({ id: z.string(), step: z.string(), args: jsonObjectSchema, files }))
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
  channel: z.enum(["webhook", "mail", "slack"]),
  to: z.string().optional().describe("The person whose own notice it is."),
  status: z
    .enum(["pending", "sent", "saved", "failed", "withdrawn"])
    .describe("`saved`: to the outbox, for want of SMTP. `withdrawn`: it was no longer needed."),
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
  dryRun: z.boolean().optional().describe("It is a rehearsal, and changes nothing."),
  planOnly: z.boolean().optional().describe("It only made a plan."),
  plan: z.string().optional().describe("The run whose plan it carries out."),
  attachments: z.array(z.string()).optional().describe("The names of the files that came with its request."),
  inputs: jsonObjectSchema.optional().describe("In a list, a long one is cut short."),
  createdAt: z.string(),
  finishedAt: z.string().optional(),
  wakeAt: z.string().optional().describe("When a waiting run can go on by itself."),
  error: (
    z.object({
      code: z.string(),
      message: z.string(),
      step: z.string().optional(),
      resumable: z
        .boolean()
        .optional()
        .describe("An outage or a crash stopped the run, and `resume` reopens it."),
    }) as z.ZodType<Failure>
  ).optional(),
  usage: usageSchema,
});
export type RunSummary = z.infer<typeof runSummarySchema>;

export const waitingItemSchema = pendingSchema.extend({
  run: runSummarySchema.pick({ id: true, request: true, graph: true, createdAt: true }),
});
export type WaitingItem = z.infer<typeof waitingItemSchema>;

const decidedSchema = z.object({
  id: z.string(),
  step: z.string(),
  action: z.string(),
  by: z.string(),
  claimed: z.boolean().describe("No token or link proved the name in `by`."),
  at: z.string(),
  question: z.string().optional(),
  answer: jsonSchema.optional(),
  note: z.string().optional().describe("The reason for a rejection, or the change that was asked for."),
  outcome: z.string().optional().describe("How an unknown outcome was settled."),
  edited: z.boolean().optional().describe("It was approved with other arguments."),
});

export const pendingStateSchema = addressSchema.extend({
  status: z
    .enum(["open", "decided", "closed"])
    .describe("`closed`: its run has ended, or has gone on without it."),
  decision: decidedSchema.optional(),
});
export type PendingState = z.infer<typeof pendingStateSchema>;

export const runSchema = runSummarySchema.extend({
  outcome: z.enum(["done", "not_needed"]).optional().describe("How a run that succeeded ended."),
  reason: z.string().optional().describe("With `not_needed`: the finding that made the work needless."),
  inputs: jsonObjectSchema,
  output: jsonSchema,
  text: z.string().describe("The output as a person would read it."),
  results: z
    .array(z.object({ step: z.string(), output: jsonSchema, text: z.string() }))
    .describe("What the top steps gave, where the output does not already hold it."),
  pending: z.array(pendingSchema),
  waits: z.array(eventWaitSchema).optional().describe("The events that it waits for."),
  parked: z
    .array(parkedSchema)
    .optional()
    .describe("The outages and caps that a waiting run is waiting out."),
  decisions: z.array(decidedSchema),
  effects: z.array(effectSchema),
  wouldSend: z
    .array(effectSchema.omit({ status: true }))
    .optional()
    .describe("The writes that a rehearsal captured."),
  unrecorded: z
    .boolean()
    .optional()
    .describe("An agent ran a graph of its own, whose writes `effects` does not list."),
  files: z.array(z.string()),
  warnings: z.array(z.string()),
  notices: z.array(deliverySchema).optional().describe("The notices about it, where `notify` is set."),
});
export type Run = z.infer<typeof runSchema>;
