import { z } from "zod";

export const serverPromptSchema = z.object({
  name: z.string().describe("As server.prompt."),
  description: z.string(),
  arguments: z.array(z.object({ name: z.string(), description: z.string(), required: z.boolean() })),
});

export type ServerPrompt = z.infer<typeof serverPromptSchema>;

/** The prompts of MCP servers. A person picks one, and its text becomes their request. */
export interface Prompts {
  /** It starts the user's servers. One that will not start is told to `onProblem`. */
  list(onProblem?: (message: string) => void): Promise<ServerPrompt[]>;
  find(name: string): Promise<ServerPrompt>;
  text(name: string, args?: Record<string, string>): Promise<string>;
}
