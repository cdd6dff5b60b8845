import { z } from "zod";
import { usageSchema } from "./run.js";

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const spendingCapSchema = z.strictObject({
  day: z
    .number()
    .min(0)
    .optional()
    .describe("US dollars that all runs together may spend on models in a day."),
  month: z.number().min(0).optional().describe("The same, for a calendar month."),
  timezone: z
    .string()
    .refine(isZone, "Write a time zone such as Europe/Berlin.")
    .optional()
    .describe("Where the day begins. By default, this machine's zone."),
});

export type SpendingCap = z.infer<typeof spendingCapSchema>;

const day = z.iso.date("Write a day as 2027-01-31.");

export const spendingRangeSchema = z.strictObject({
  from: day.optional().describe("By default, the first of this month."),
  to: day.optional().describe("By default, today."),
});

export type SpendingRange = z.infer<typeof spendingRangeSchema>;

const periodSchema = usageSchema.extend({
  capUsd: z.number().optional(),
  reached: z.boolean().describe("No run makes a model call until the period ends or the cap is raised."),
});

const shareSchema = usageSchema.extend({ name: z.string() });

export const spendingSchema = z.object({
  timezone: z.string(),
  today: periodSchema.extend({ date: z.string() }),
  month: periodSchema.extend({ month: z.string() }),
  days: z
    .array(usageSchema.extend({ date: z.string() }))
    .describe("The days in the range on which a model was called, oldest first."),
  agents: z.array(shareSchema).describe("What each agent spent in the range, by name."),
  graphs: z.array(shareSchema).describe("The same for the runs of each graph. Requests have the empty name."),
});

/** What all runs have spent on models. */
export type Spending = z.infer<typeof spendingSchema>;
