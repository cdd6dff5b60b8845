import { z } from "zod";
import { runStatusSchema } from "./run.js";

export const threadSchema = z.object({
  id: z.string(),
  title: z.string().describe("How its first request begins."),
  startedBy: z.string().optional(),
  latest: z.object({ id: z.string(), status: runStatusSchema, createdAt: z.string() }),
});
export type Thread = z.infer<typeof threadSchema>;

export interface ThreadRange {
  /** The id of the latest run of the last thread on the page before. */
  before?: string;
  /** 50 by default. */
  limit?: number;
}
