import type { Json, JsonObject } from "./json.js";
import type { Limits } from "./limits.js";
import type { Permissions } from "./permissions.js";
import type { Effects, Plan } from "./plan.js";
import type { Triggers } from "./triggers.js";

/** An input of a graph or a skill. It must be given unless it has a default or is not `required`. */
export interface Input {
  type?: "string" | "number" | "integer" | "boolean" | "array" | "object";
  description?: string;
  default?: Json;
  required?: boolean;
  enum?: Json[];
}

export type Inputs = Record<string, Input>;

export interface Agent {
  name: string;
  description: string;
  instructions: string;
  /** Not empty for a lead. */
  team: string[];
  /** A lead above can give it a task, but can neither see nor name its members. */
  sealed?: boolean;
  skills: string[];
  /** What it is granted: `server.tool` names, in which `*` stands for anything. */
  tools: string[];
  /** Taken out of the grant again. */
  disallowedTools: string[];
  /** Its `files.run` is a shell in the run's workspace, and not the server's few commands. */
  shell?: boolean;
  model?: string;
  mode: "loop" | "plan";
  /** Model turns in a loop, or planning rounds. */
  maxTurns?: number;
  /** The default for every task that this agent is given in words. */
  effects?: Effects;
  /** A model judges its work against `criteria`, and sends it back at most `maxRework` times. */
  review?: { criteria: string; maxRework: number };
  memory?: "agent" | "organisation";
  /** A user's own LangGraph graph does this agent's work: `file:export`, or `code` if it was passed in. */
  graph?: string;
}

export interface Skill {
  name: string;
  description: string;
  /** The body of SKILL.md. */
  instructions: string;
  /** The tools that it lists. Empty: all that its employee holds. */
  tools: string[];
  inputs: Inputs;
  /** From `steps.yaml`. */
  plan?: Plan;
  /** The entry script, as a key of `files`. */
  entry?: string;
  /** Bundled files, by path from the skill's folder with `/`, in base64. */
  files: Record<string, string>;
}

/** Whether a skill is instructions that come with programs to run. */
export const bundlesScripts = ({ entry, plan, files }: Skill): boolean =>
  !entry && !plan && Object.keys(files).some((path) => /^scripts\/|^[^/]+\.[cm]?js$|\.(py|sh)$/.test(path));

/** What a skill that runs code needs. `lacks` has a sentence for each thing that is missing here. */
export interface SkillNeeds {
  skill: string;
  needs: string[];
  lacks: string[];
}

export interface Schedule {
  cron: string;
  timezone?: string;
  inputs?: JsonObject;
  /** When a slot comes while the last run is unfinished. */
  overlap?: "skip" | "queue" | "allow";
  /** What becomes of slots that passed while no server ran. */
  missed?: "latest" | "all" | "skip";
  /** How late a missed slot may still run. */
  catchUp?: string | number;
}

export interface Notify {
  on?: ("failed" | "waiting" | "missed")[];
  webhook?: string;
  mail?: string[];
}

export interface Graph extends Plan {
  name: string;
  description: string;
  inputs: Inputs;
  /** Named values that are no inputs. Its steps read them as `inputs.*`, and its tasks are given them. */
  with?: JsonObject;
  /** Names the period that a run is for. `previous` is then the last success for an earlier one. */
  period?: string;
  schedules: Schedule[];
  /** A webhook's secret is left as the name of its variable. */
  triggers?: Triggers;
  permissions?: Permissions;
  limits?: Limits;
  /** Variables in it are left unexpanded, since a run's copy holds no secrets. */
  notify?: Notify;
}

/** Checked, plain JSON and free of secrets: each run keeps a copy of the one it began with. */
export interface Organisation {
  director: string;
  /** From cadre.yaml: every agent reads them after its own. */
  instructions?: string;
  agents: Record<string, Agent>;
  skills: Record<string, Skill>;
  graphs: Record<string, Graph>;
}

export const isLead = (agent: Agent): boolean => agent.team.length > 0;
