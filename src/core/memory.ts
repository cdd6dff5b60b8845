import { z } from "zod";

/** The tool that every agent with `memory` holds, and no other. */
export const REMEMBER = "memory.remember";

export const factSchema = z.object({
  text: z.string().describe("One fact that stands on its own."),
  replaces: z.string().optional().describe("The id of the remembered fact that it corrects."),
});
export type Fact = z.infer<typeof factSchema>;

export const memoryEntrySchema = z.object({
  id: z.string(),
  scope: z.string().describe("`organisation`, or the name of the one agent that recalls it."),
  text: z.string(),
  runId: z.string().optional().describe("The run that it came from; absent if a person added it."),
  updatedAt: z.string(),
});
export type MemoryEntry = z.infer<typeof memoryEntrySchema>;

/** What agents remember across runs, as a person looks after it. An unknown id throws `not_found`. */
export interface Memory {
  list(): Promise<MemoryEntry[]>;
  /** `scope` is `organisation` by default, or the name of an agent that has memory. */
  add(text: string, scope?: string): Promise<MemoryEntry>;
  edit(id: string, text: string): Promise<MemoryEntry>;
  delete(id: string): Promise<void>;
}
