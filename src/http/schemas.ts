import { z } from "zod";
import { jsonSchema } from "../core/plan.js";
import { waitingItemSchema } from "../core/run.js";

export const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

export const inboxItemSchema = waitingItemSchema.extend({
  mine: z.boolean().describe("Whoever is signed in can decide it."),
});
export type InboxItem = z.infer<typeof inboxItemSchema>;

export const resultSchema = z.object({ output: jsonSchema, text: z.string() });
export type Result = z.infer<typeof resultSchema>;

const named = z.object({ name: z.string(), description: z.string() });
const names = z.array(z.string());

const inputSchema = z.object({
  type: z.enum(["string", "number", "integer", "boolean", "array", "object"]).optional(),
  description: z.string().optional(),
  default: jsonSchema.optional(),
  required: z.boolean().optional(),
  enum: z.array(jsonSchema).optional(),
});
const withInputs = named.extend({ inputs: z.record(z.string(), inputSchema) });

const agentSchema = named.extend({
  team: names,
  skills: names,
  tools: names,
  model: z.string().optional(),
  memory: z.string().optional().describe("Whose memory it keeps, if any: `agent` or `organisation`."),
});

/** Parsing an organisation with this leaves out prompts, bundled files and where notices go. */
export const overviewSchema = z.object({
  name: z.string().describe("The name of the organisation's folder."),
  director: z.string(),
  agents: z.array(agentSchema),
  skills: z.array(withInputs),
  graphs: z.array(withInputs),
  warnings: names,
  model: z.string().optional().describe("The default model, if there is one."),
  problem: z.string().optional().describe("What is wrong with the files, while the last good ones are used."),
  unloaded: z.array(named).describe("The new agents that wait for that to be put right."),
});
export type Overview = z.infer<typeof overviewSchema>;
