import { z } from "zod";

export const memoryEntrySchema = z.object({
  id: z.string(),
  scope: z.string().describe("`organisation`, or the name of the one agent that recalls it."),
  text: z.string(),
  runId: z.string().describe("The run that it came from."),
  updatedAt: z.string(),
});
export type MemoryEntry = z.infer<typeof memoryEntrySchema>;

/** What agents remember across runs, as a person looks after it. An unknown id throws `not_found`. */
export interface Memory {
  list(): Promise<MemoryEntry[]>;
  edit(id: string, text: string): Promise<MemoryEntry>;
  delete(id: string): Promise<void>;
}
