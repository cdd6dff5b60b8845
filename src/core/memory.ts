import { z } from "zod";

/** The tool that every agent with `memory` holds, and no other. */
export const REMEMBER = "memory.remember";

export const factSchema = z.object({
  text: z.string().describe("One fact that stands on its own."),
  replaces: z.string().optional().describe("The id of the remembered fact that it corrects."),
});
export type Fact = z.infer<typeof factSchema>;

const ASKS_TO_REMEMBER = /\b(remember|memori[sz]e|from now on|in (the )?future)\b|记住|记下|以后|今后/i;
const ONLY_ASKS = /^(?!.*(remember|记住))(.*[?？]\s*$|\s*(please )?(list|show|tell me|find|give me)\b)/is;
/** Words with which a model turns "I like tea" into a fact that stands on its own. */
const FRAMING = new Set("the user their they should must prefers wants likes with and for 用户".split(" "));
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Whether a fact is the user's own: they asked for something to be kept, or stated, and did not just ask, over a third of its words. */
export function isSaidIn(request: string, fact: string): boolean {
  const stated = request
    .slice(0, 20_000)
    .toLowerCase()
    .split(/(?<=[.!?]\s|[。！？\n])/)
    .filter((sentence) => !ONLY_ASKS.test(sentence))
    .join("");
  if (ASKS_TO_REMEMBER.test(stated)) return true;
  const words = [...segmenter.segment(fact.slice(0, 2000).toLowerCase().replaceAll("'s", ""))]
    .filter(
      ({ segment, isWordLike }) => isWordLike && Buffer.byteLength(segment) > 2 && !FRAMING.has(segment),
    )
    .map(({ segment }) => segment.slice(0, 5));
  return words.filter((word) => stated.includes(word)).length * 3 > words.length;
}

export const memoryEntrySchema = z.object({
  id: z.string(),
  scope: z.string().describe("`organisation`, or the name of the one agent that recalls it."),
  text: z.string(),
  standing: z.boolean().describe("It is a rule, which is recalled for every task."),
  runId: z.string().optional().describe("The run that it came from; absent if a person added it."),
  updatedAt: z.string(),
});
export type MemoryEntry = z.infer<typeof memoryEntrySchema>;

export const recallSchema = z.object({
  agent: z.string(),
  given: z.array(z.string()).describe("The ids of the entries that it is given for the task."),
  leftOut: z.array(z.string()).describe("Those that it could recall, and has no room for."),
});
export type Recall = z.infer<typeof recallSchema>;

/** Without `standing`, an entry's own words say whether it is a rule. */
export interface EntryOptions {
  standing?: boolean;
}

/** What agents remember across runs, as a person looks after it. An unknown id throws `not_found`. */
export interface Memory {
  list(): Promise<MemoryEntry[]>;
  /** `scope` is `organisation` by default, or the name of an agent that has memory. */
  add(text: string, scope?: string, options?: EntryOptions): Promise<MemoryEntry>;
  edit(id: string, text: string, options?: EntryOptions): Promise<MemoryEntry>;
  /** What each agent that has memory would be given for a task, in a run that names no user. */
  recall(task?: string): Promise<Recall[]>;
  delete(id: string): Promise<void>;
}
