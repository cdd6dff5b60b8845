import type { Duration } from "./duration.js";
import type { JsonObject } from "./json.js";
import type { Limits } from "./limits.js";
import type { OAuthSettings } from "./login.js";
import type { Notify } from "./organisation.js";
import type { OutageSettings } from "./outages.js";
import type { People } from "./people.js";
import type { Permissions } from "./permissions.js";

import type { SpendingCap } from "./spending.js";

export type Env = Readonly<Record<string, string | undefined>>;

export const DEFAULT_DATABASE = ".cadre/cadre.db";

/** Whether a `database` is one that several machines use. */
export const isShared = (database = ""): boolean => /^postgres(ql)?:\/\//i.test(database.trim());

export interface ModelSettings {
  /** `gpt-5`, `deepseek/deepseek-flash`, `local`, `local/./model.gguf`. */
  model: string;
  baseUrl?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  temperature?: number;
  maxTokens?: number;
  contextTokens?: number;
  effort?: string;
  timeout?: Duration;
  useResponsesApi?: boolean;
  useMessagesApi?: boolean;
  /** False for a model that is to be sent no images. */
  vision?: boolean;
  /** Further fields for the request's body. */
  body?: JsonObject;
  /** US dollars for a million tokens. */
  price?: { input: number; output: number; cachedInput?: number };
  /** The name of a model to use when this one fails. */
  fallback?: string;
  /** Variables that the entry names and that are not set: the model cannot be used until they are. */
  missing?: string[];
}

/** What a server does not say of a tool itself. */
export interface ToolSettings {
  readOnly?: boolean;
  idempotent?: boolean;
  openWorld?: boolean;
  timeout?: Duration;
  /** A regular expression: a result whose text matches is a failure. */
  failsWhen?: string;
}

export type ServerSettings = {
  timeoutMs?: number;
  includeTools?: string[];
  excludeTools?: string[];
  /** Variables that the entry names and that are not set: the server cannot be used until they are. */
  missing?: string[];
  /** It is one of Cadre's own. */
  bundled?: boolean;
} & (
  | { transport: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd?: string }
  /** `http` tries Streamable HTTP and then SSE. */
  | { transport: "http" | "sse"; url: string; headers: Record<string, string>; oauth?: OAuthSettings }
);

/** What the commands of an agent or a skill may have besides its workspace. */
export interface ScriptGrant {
  network?: boolean;
  /** The history in `.git`, to read. */
  git?: boolean;
  variables?: string[];
}

export interface ScriptSettings {
  /** The skills and agents (or `*`) whose scripts and commands may run where there is no sandbox. */
  trust: string[];
  timeout?: Duration;
  memoryMb?: number;
  diskMb?: number;
  /** By the name of an agent or a skill. */
  grants?: Record<string, ScriptGrant>;
}

/** Whether a server may be signed in to by OAuth. A token in its entry says that it is not. */
export const takesLogin = (
  server: ServerSettings,
): server is ServerSettings & { transport: "http" | "sse" } =>
  server.transport !== "stdio" && !Object.keys(server.headers).some((name) => /^authorization$/i.test(name));

/** Read live and never stored, since it holds secrets. */
export interface Settings {
  dir: string;
  /** The process's variables over those of `.env`. */
  env: Env;
  /** Values that must reach no prompt, log, event or checkpoint. */
  secrets: string[];
  models: Record<string, ModelSettings>;
  servers: Record<string, ServerSettings>;
  /** By tool name or pattern. */
  tools: Record<string, ToolSettings>;
  permissions: Permissions;
  limits: Limits;
  outages?: OutageSettings;
  spendingCap?: SpendingCap;
  scripts: ScriptSettings;
  notify?: Notify;
  people: People;
  links: { url?: string; expireAfter?: Duration };
  /** The path in a run's context at which the user's id stands. */
  userKey?: string;
  database?: string;
  /** A Redis URL for the fleet's queue; by default the queue is in PostgreSQL. */
  queue?: string;
}
