import { z } from "zod";
import { durationSchema } from "./duration.js";

export const limitsSchema = z.strictObject({
  modelCalls: z.int().min(0).optional(),
  tokens: z.int().min(0).optional(),
  costUsd: z.number().min(0).optional().describe("Counted only for models that have a price."),
  steps: z.int().positive().optional(),
  duration: durationSchema.optional().describe("Working time; waiting is not counted."),
  fanOut: z.int().positive().optional().describe("Items in one forEach."),
  concurrency: z.int().positive().optional().describe("Model and tool calls in flight at once."),
});

/** What one run may spend, all its agents together. */
export type Limits = z.infer<typeof limitsSchema>;

export const DEFAULT_LIMITS: Required<Limits> = {
  modelCalls: 200,
  tokens: 2_000_000,
  costUsd: 5,
  steps: 10_000,
  duration: "1h",
  fanOut: 5000,
  concurrency: 16,
};
