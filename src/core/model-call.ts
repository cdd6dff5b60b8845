import { z } from "zod";
import { jsonSchema } from "./plan.js";

const said = z.object({
  text: z.string(),
  toolCalls: z.array(z.object({ name: z.string(), args: jsonSchema })).optional(),
});

export const modelCallSchema = z.object({
  prompt: z
    .array(said.extend({ role: z.enum(["system", "user", "assistant", "tool"]) }))
    .optional()
    .describe("The messages, with secrets hidden. Absent for a call that an early release made."),
  tools: z.array(z.string()).describe("The names of the tools that were on offer."),
  reply: said.optional().describe("Absent while the call is under way, and if it failed."),
});

/** What a model was sent, and what it said. */
export type ModelCall = z.infer<typeof modelCallSchema>;
