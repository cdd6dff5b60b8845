import { z } from "zod";
import { durationSchema } from "../core/duration.js";
import { limitsSchema } from "../core/limits.js";
import { outagesSchema } from "../core/outages.js";
import { permissionsSchema } from "../core/permissions.js";
import {
  effectsSchema,
  jsonObjectSchema,
  jsonSchema,
  namesSchema,
  STEP_ID,
  stepsSchema,
} from "../core/plan.js";
import { spendingCapSchema } from "../core/spending.js";
import { triggersSchema } from "../core/triggers.js";
import { linksSchema, peopleSchema } from "./people.js";

const text = z.string().trim().min(1);
/** A list, or one string with commas. */
const list = z.union([z.array(text), z.string()]);
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const version = z.int().positive().optional().describe("The version of this file's format: 1.");

export const nameSchema = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u, "A name has at most 64 letters, digits, dots, - and _.");

/** Fields of a Claude Code subagent file that have no meaning of their own here. */
const subagentFields = {
  mcpServers: z.union([z.array(z.union([text, jsonObjectSchema])), jsonObjectSchema]).optional(),
  permissionMode: z.string().optional(),
  hooks: jsonSchema.optional(),
  isolation: jsonSchema.optional(),
  color: jsonSchema.optional(),
  effort: jsonSchema.optional(),
  background: jsonSchema.optional(),
  omitClaudeMd: jsonSchema.optional(),
  initialPrompt: jsonSchema.optional(),
  experimental: jsonSchema.optional(),
  autoCompactWindow: jsonSchema.optional(),
};

const reviewSchema = z.strictObject({ criteria: text, maxRework: z.int().min(0).max(10).optional() });

export const agentSchema = z.strictObject({
  name: nameSchema.optional().describe("By default, the file's name."),
  description: text.describe("What it can do: its lead reads this to choose."),
  team: list.optional().describe("The agents that it leads."),
  sealed: z.boolean().optional().describe("A lead above cannot reach past it to its members."),
  skills: list.optional(),
  tools: list.optional().describe("Tools as server.tool, in which * stands for anything."),
  disallowedTools: list.optional(),
  model: text.optional().describe("An entry of `models` in cadre.yaml, or a model's name."),
  mode: z.enum(["loop", "plan"]).optional(),
  maxTurns: z.int().positive().optional(),
  effects: effectsSchema.optional(),
  review: z.union([text, reviewSchema]).optional().describe("What a model checks its work against."),
  memory: z.enum(["agent", "organisation", "user", "project", "local"]).optional(),
  graph: text.optional().describe("A LangGraph graph that does its work: ./file.ts:export."),
  ...subagentFields,
});

const inputSchema = z.strictObject({
  type: z.enum(["string", "number", "integer", "boolean", "array", "object"]).optional(),
  description: z.string().optional(),
  default: jsonSchema.optional(),
  required: z.boolean().optional(),
  enum: z.array(jsonSchema).min(1).optional(),
});

export const inputsSchema = z.record(
  z
    .string()
    .regex(STEP_ID, "An input's name starts with a letter and has at most 64 letters, digits, - and _."),
  inputSchema.nullable().transform((input) => input ?? {}),
);

const planFields = {
  inputs: inputsSchema.optional(),
  steps: stepsSchema.refine((steps) => Object.keys(steps).length > 0, "Write at least one step."),
  output: jsonSchema.optional().describe("By default, the last step's output."),
};

export const skillStepsSchema = z.strictObject({ version, ...planFields });

/** Other clients add keys of their own to a skill, so none is refused. */
export const skillSchema = z.looseObject({
  name: z.string().trim().optional().describe("By default, the folder's name."),
  description: z.string().trim().optional().describe("What it does and when to use it."),
  "allowed-tools": list.optional().describe("The only tools that it uses."),
  metadata: z.unknown().optional().describe("`entry` names its script, such as scripts/run.py."),
});

export const codeSkillSchema = z.strictObject({
  name: nameSchema,
  description: text,
  instructions: z.string().optional(),
  "allowed-tools": skillSchema.shape["allowed-tools"],
  ...planFields,
  steps: planFields.steps.optional(),
});

const scheduleSchema = z.strictObject({
  cron: text.describe("Five fields; a sixth, leading one is seconds."),
  timezone: text.optional().describe("Such as Europe/Berlin."),
  inputs: jsonObjectSchema.optional(),
  overlap: z.enum(["skip", "queue", "allow"]).optional(),
  missed: z.enum(["latest", "all", "skip"]).optional(),
  catchUp: durationSchema.optional(),
});

const occasion = z.enum(["failed", "waiting", "missed"]);

const notifySchema = z.strictObject({
  on: z.union([occasion.transform((one) => [one]), z.array(occasion)]).optional(),
  webhook: text.optional(),
  mail: namesSchema.optional(),
});

export const graphSchema = z.strictObject({
  version,
  name: nameSchema.optional().describe("By default, the file's name."),
  description: z.string().optional(),
  on: z.strictObject({ schedule: z.array(scheduleSchema).optional(), ...triggersSchema.shape }).optional(),
  ...planFields,
  with: jsonObjectSchema.optional().describe("Named values that no caller can change, read as inputs.NAME."),
  period: z.string().optional().describe("The period that a run is for, such as ${{ run.lastMonth }}."),
  permissions: permissionsSchema.optional(),
  limits: limitsSchema.optional(),
  notify: notifySchema.optional(),
});

const modelSchema = z.strictObject({
  model: text,
  baseUrl: text.optional(),
  apiKey: scalar.optional(),
  headers: z.record(z.string(), scalar).optional(),
  temperature: z.number().min(0).optional(),
  maxTokens: z.int().positive().optional(),
  contextTokens: z.int().positive().optional(),
  effort: text.optional(),
  timeout: durationSchema.optional(),
  useResponsesApi: z.boolean().optional(),
  useMessagesApi: z
    .boolean()
    .optional()
    .describe("Speak Anthropic's own API. It is the default at Anthropic's host."),
  vision: z.boolean().optional().describe("False for a model that is to be sent no images."),
  body: jsonObjectSchema.optional().describe("Further fields for each request's body."),
  price: z
    .strictObject({
      input: z.number().min(0),
      output: z.number().min(0),
      cachedInput: z.number().min(0).optional(),
    })
    .optional()
    .describe("US dollars for a million tokens."),
  fallback: text.optional().describe("The model to use when this one fails."),
});

const patternSchema = z.string().superRefine((pattern, context) => {
  try {
    new RegExp(pattern);
  } catch (error) {
    context.addIssue({ code: "custom", message: `${(error as SyntaxError).message}.` });
  }
});

const toolSchema = z.strictObject({
  readOnly: z.boolean().optional(),
  idempotent: z.boolean().optional(),
  openWorld: z.boolean().optional(),
  timeout: durationSchema.optional(),
  failsWhen: patternSchema.optional().describe("A regular expression: a result that matches is a failure."),
});

const grantSchema = z.strictObject({
  network: z.boolean().optional(),
  git: z.boolean().optional().describe("It may read the history in .git."),
  variables: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, "Write a variable's name, such as SHOP_KEY."))
    .optional(),
});

const scriptsSchema = z.strictObject({
  trust: namesSchema.optional(),
  timeout: durationSchema.optional(),
  memoryMb: z.int().positive().optional().describe("For one shell command: 2048."),
  diskMb: z.int().positive().optional().describe("For one shell command: 1024."),
  grants: z
    .record(z.string(), grantSchema)
    .optional()
    .describe("What the shell of an agent or a skill may use."),
});

export const configSchema = z.strictObject({
  version,
  instructions: z.string().optional().describe("What every agent is told, after its own instructions."),
  models: z.record(z.string(), z.union([text.transform((model) => ({ model })), modelSchema])).optional(),
  permissions: permissionsSchema.optional(),
  tools: z.record(z.string(), toolSchema).optional().describe("What a server does not say of its tools."),
  limits: limitsSchema.optional(),
  spendingCap: spendingCapSchema.optional(),
  outages: outagesSchema.optional(),
  scripts: scriptsSchema.optional(),
  notify: notifySchema.optional(),
  people: peopleSchema.optional().describe("Who can sign in, and be named as an approver."),
  links: linksSchema.optional(),
  userKey: text
    .optional()
    .describe(
      "The key of a run's context that says who the user is, such as userId or user.id. Each user then has their own memory and threads.",
    ),
  database: text.optional().describe("A PostgreSQL URL. By default, SQLite in .cadre/."),
  queue: text.optional().describe("A Redis URL for the workers' queue."),
});

const variables = z.record(z.string(), scalar.nullable());

export const serverSchema = z.strictObject({
  type: text.optional().describe("stdio, http or sse."),
  command: text.optional(),
  args: z.array(scalar).optional(),
  env: variables.optional(),
  envFile: text.optional(),
  cwd: text.optional(),
  url: text.optional(),
  headers: variables.optional(),
  timeout: durationSchema.optional().describe('For each call, with its unit: "30s".'),
  disabled: z.boolean().optional(),
  includeTools: z.array(text).optional(),
  excludeTools: z.array(text).optional(),
  description: z.string().optional(),
  oauth: jsonSchema
    .optional()
    .describe("clientId, clientSecret, scopes, issuer, redirectUri or callbackPort, and grant."),
  // The same things, as other clients spell them.
  auth: jsonSchema.optional(),
  transport: z.union([text, jsonObjectSchema]).optional(),
  transportType: text.optional(),
  httpUrl: text.optional(),
  serverUrl: text.optional(),
  disabledTools: z.array(text).optional(),
  // Read only to say that they are not honoured.
  autoApprove: jsonSchema.optional(),
  alwaysAllow: jsonSchema.optional(),
  trust: jsonSchema.optional(),
  headersHelper: jsonSchema.optional(),
});
