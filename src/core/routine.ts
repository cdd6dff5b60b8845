import { z } from "zod";
import { nowSchema } from "./clock.js";
import { jsonObjectSchema } from "./plan.js";
import { runStatusSchema } from "./run.js";

export const scheduleStatusSchema = z.object({
  graph: z.string(),
  cron: z.string(),
  timezone: z.string(),
  inputs: jsonObjectSchema.optional(),
  paused: z.object({ since: z.string(), until: z.string().optional() }).optional(),
  next: z.array(z.string()).describe("The next three slots that will run."),
  recent: z
    .array(
      z.object({
        at: z.string(),
        outcome: z.enum(["started", "queued", "skipped", "missed", "paused"]),
        runId: z.string().optional(),
        status: runStatusSchema.optional().describe("That of its run, unless the run has been pruned."),
        behind: z.string().optional().describe("The waiting run that it was skipped for."),
      }),
    )
    .describe("The latest slots, newest first. One that did not start has a run if it was backfilled."),
  missed: z
    .object({ count: z.number(), from: z.string(), to: z.string(), more: z.boolean().optional() })
    .optional()
    .describe(
      "The last stretch of missed slots, until it is backfilled. With `more`, there were too many to count.",
    ),
});
export type ScheduleStatus = z.infer<typeof scheduleStatusSchema>;

const whichSchedule = z
  .int()
  .positive()
  .optional()
  .describe("Counted from 1. Needed if the graph has several.");
const daySchema = z.iso.date({ error: "Write the day as 2027-01-31." });

export const timingSchema = z.strictObject({
  cron: z.string(),
  timezone: z.string().optional(),
  inputs: jsonObjectSchema.optional(),
  schedule: whichSchedule,
});
export type Timing = z.infer<typeof timingSchema>;

export const pauseSchema = z.strictObject({
  until: nowSchema
    .optional()
    .describe("The day or the time from which slots run again, in the schedule's zone."),
});

export const slotChoiceSchema = z.strictObject({ schedule: whichSchedule, dryRun: z.boolean().optional() });
export type SlotChoice = z.infer<typeof slotChoiceSchema>;

export const backfillSchema = z.strictObject({
  from: daySchema,
  to: daySchema.optional().describe("The last day, which is today by default."),
  force: z.boolean().optional().describe("Also run the slots whose runs may have been pruned."),
  dryRun: z.boolean().optional(),
});
export type Backfill = z.infer<typeof backfillSchema>;

export const saveSchema = z.strictObject({
  name: z.string(),
  cron: z.string().optional(),
  timezone: z.string().optional(),
  force: z.boolean().optional().describe("Replace a graph of that name."),
  inputs: z
    .record(z.string(), z.string())
    .optional()
    .describe("Values of the run that become inputs, each under its name."),
  preview: z.boolean().optional().describe("Say what would be saved, and write nothing."),
  compile: z.boolean().optional().describe("Have a model propose steps for the tasks. Code proves them."),
  rehearse: z
    .union([z.boolean(), z.literal("ifFree")])
    .optional()
    .describe("Rehearse the next slot. With `ifFree`, only if the graph calls no model."),
});
export type SaveOptions = z.infer<typeof saveSchema>;

const doneSchema = z.object({
  text: z.string().describe("The answer, or why the run failed."),
  writes: z.array(z.object({ tool: z.string(), args: jsonObjectSchema })),
});

const rehearsalSchema = z.object({
  at: z.string().describe("The time that the rehearsal stood for."),
  status: runStatusSchema,
  first: doneSchema.describe("What the saved run did."),
  next: doneSchema.describe("What the graph would do."),
});
export type Rehearsal = z.infer<typeof rehearsalSchema>;

export const savedSchema = z.object({
  name: z.string().describe("The graph's name."),
  path: z.string(),
  inputs: jsonObjectSchema.describe("Each input's default, or null."),
  frozen: z.array(z.string()).describe("The literals that the graph will use every time."),
  modelSteps: z.array(z.string()).describe("The steps that still call a model."),
  warnings: z.array(z.string()),
  rehearsal: rehearsalSchema.optional(),
});
export type Saved = z.infer<typeof savedSchema>;
