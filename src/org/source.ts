import type { z } from "zod";
import type { Plan } from "../core/plan.js";
import type { Env } from "../core/settings.js";
import type { agentSchema, codeSkillSchema, configSchema, graphSchema, serverSchema } from "./schemas.js";

/** A compiled LangGraph graph, or anything else that can be invoked like one. */
export interface HostedGraph {
  invoke(input: unknown, config?: unknown): Promise<unknown>;
}

export type AgentDefinition = Omit<z.input<typeof agentSchema>, "name" | "graph"> & {
  name: string;
  instructions?: string;
  graph?: string | HostedGraph;
};

export type SkillDefinition = Omit<z.input<typeof codeSkillSchema>, keyof Plan> & Partial<Plan>;

export type GraphDefinition = Omit<z.input<typeof graphSchema>, "name" | keyof Plan> &
  Plan & { name: string };

/** What cadre.yaml holds. */
export type ConfigDefinition = z.input<typeof configSchema>;

/** One entry of an `mcpServers` map. */
export type ServerDefinition = z.input<typeof serverSchema>;

/** Where an organisation comes from. What is given in code takes the place of a file of the same name. */
export interface Source {
  dir: string;
  /** In place of `process.env`. */
  env?: Env;
  agents?: AgentDefinition[];
  skills?: SkillDefinition[];
  graphs?: GraphDefinition[];
  /** Laid over cadre.yaml, entry by entry. */
  config?: ConfigDefinition;
  /** A postgres:// URL, a SQLite file, or ":memory:". It comes before every other setting of it. */
  database?: string;
  servers?: Record<string, ServerDefinition>;
  /** The names of the function tools that are given in code. */
  toolNames?: string[];
  /** The names of the models that are given in code. */
  modelNames?: string[];
  /** Opens files that have faults too, but only for looking at runs, deciding on them and cancelling them. */
  despiteFaults?: boolean;
  /** False reads no file. */
  read?: boolean;
}
