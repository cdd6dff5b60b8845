import { z } from "zod";

export const scheduleStatusSchema = z.object({
  graph: z.string(),
  cron: z.string(),
  timezone: z.string(),
  next: z.array(z.string()).describe("The next three slots."),
  recent: z
    .array(
      z.object({
        at: z.string(),
        outcome: z.enum(["started", "queued", "skipped", "missed"]),
        runId: z.string().optional(),
      }),
    )
    .describe("The latest slots, newest first."),
});
export type ScheduleStatus = z.infer<typeof scheduleStatusSchema>;

export const saveSchema = z.strictObject({
  name: z.string(),
  cron: z.string().optional(),
  timezone: z.string().optional(),
  force: z.boolean().optional().describe("Replace a graph of that name."),
});
export type SaveOptions = z.infer<typeof saveSchema>;

export const savedSchema = z.object({
  path: z.string(),
  frozen: z.array(z.string()).describe("The literals that the graph will use every time."),
  modelSteps: z.array(z.string()).describe("The steps that still call a model."),
  warnings: z.array(z.string()),
});
export type Saved = z.infer<typeof savedSchema>;
