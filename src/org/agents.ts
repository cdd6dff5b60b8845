import { existsSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { z } from "zod";
import { isObject } from "../core/json.js";
import type { Agent } from "../core/organisation.js";
import { type KnownModels, modelOf } from "./agent-model.js";
import type { Document, Documents } from "./document.js";
import { isForeign } from "./folder.js";
import { parseMarkdown } from "./frontmatter.js";
import { type Entry, nameIn, originOf, register } from "./register.js";
import { agentSchema, nameSchema } from "./schemas.js";
import type { AgentDefinition, HostedGraph } from "./source.js";
import { namesBash, type ToolNames } from "./tool-names.js";
import { validate } from "./validate.js";

export interface AgentEntry extends Entry<Agent> {
  foreign: boolean;
  /** It lists no `tools`, so its grant comes from its skills and its lead. */
  inherits: boolean;
  hosted?: HostedGraph;
}

interface Context {
  documents: Documents;
  tools: ToolNames;
  models: KnownModels;
}

type Fields = z.infer<typeof agentSchema> & { instructions?: string };

const codeAgentSchema = agentSchema.extend({ name: nameSchema, instructions: z.string().optional() });

const IDLE_FIELDS = [
  "effort",
  "background",
  "omitClaudeMd",
  "initialPrompt",
  "experimental",
  "autoCompactWindow",
];

function namesIn(written: string | string[] = []): string[] {
  const names = typeof written === "string" ? written.split(",") : written;
  return names.map((name) => name.trim()).filter(Boolean);
}

/** A subagent's guards must not be dropped in silence, and nothing in its file may loosen ours. */
function checkSubagentFields(document: Document, fields: Fields): void {
  for (const key of ["hooks", "isolation"] as const) {
    if (!fields[key]) continue;
    document.fault(
      [key],
      `Cadre cannot honour "${key}", and will not run the agent without that guard.`,
      true,
    );
  }
  for (const key of IDLE_FIELDS)
    if (key in fields) document.warn([key], `"${key}" has no effect here.`, true);
  if (!["default", "manual", "plan", undefined].includes(fields.permissionMode)) {
    document.warn(["permissionMode"], "This has no effect here: permissions are set in cadre.yaml.");
  }
  if ([fields.mcpServers].flat().some(isObject)) {
    document.warn(["mcpServers"], "A server is not started from an agent's file. Define it in .mcp.json.");
  }
}

function graphOf(document: Document, written: string, folders: string[]): string | undefined {
  const [, file = written, name = "default"] = /^(.+):([\p{L}\p{N}_$]+)$/u.exec(written) ?? [];
  const path = folders.map((folder) => resolve(folder, file)).find(existsSync);
  return path
    ? `${path}:${name}`
    : document.fault(["graph"], `There is no file "${file}". Write ./file.ts:export.`);
}

function agentOf(entry: AgentEntry, fields: Fields, { documents, tools, models }: Context): Agent {
  const { document, foreign, hosted } = entry;
  checkSubagentFields(document, fields);
  const [first, second] = (["team", "graph", "skills"] as const).filter((key) => fields[key]?.length);
  const clash = second ?? (first === "graph" && fields.tools?.length ? "tools" : undefined);
  if (clash)
    document.fault([clash], `An agent with a ${first} has no ${clash}. Give that to an employee.`, true);
  if (fields.sealed && first !== "team")
    document.warn(["sealed"], "This has no effect on an agent with no team.");
  if (foreign && (first === "team" || first === "graph")) {
    document.fault([first], `An agent with a ${first} belongs in agents/.`, true);
  }
  const servers = [fields.mcpServers ?? []].flat().flatMap((one) => (isObject(one) ? Object.keys(one) : one));
  const served = servers.map((server) => `${server}.*`);
  const folders = [dirname(resolve(documents.dir, document.name)), documents.dir];
  const review = typeof fields.review === "string" ? { criteria: fields.review } : fields.review;
  return {
    name: entry.name,
    description: fields.description,
    instructions: fields.instructions ?? "",
    team: namesIn(fields.team),
    sealed: fields.sealed,
    skills: namesIn(fields.skills),
    tools: entry.inherits
      ? tools.resolve(document, ["mcpServers"], served, false)
      : tools.resolve(document, ["tools"], fields.tools, !foreign),
    disallowedTools: tools.resolve(document, ["disallowedTools"], fields.disallowedTools, !foreign),
    shell: namesBash(fields.tools) || undefined,
    model: modelOf(document, fields.model, foreign, models),
    mode: fields.mode ?? "loop",
    maxTurns: fields.maxTurns,
    effects: fields.permissionMode === "plan" ? "none" : fields.effects,
    review: review && { maxRework: 1, ...review },
    memory: fields.memory === "organisation" ? "organisation" : fields.memory && "agent",
    graph: hosted ? "code" : fields.graph && graphOf(document, fields.graph, folders),
  };
}

function fromCode(definition: AgentDefinition, index: number, context: Context): AgentEntry {
  const document = context.documents.open(`agents[${index}]`);
  const graph = definition?.graph;
  const hosted = typeof graph === "object" && typeof graph?.invoke === "function" ? graph : undefined;
  const fields = validate(document, codeAgentSchema, { ...definition, graph: hosted ? "code" : graph });
  const name = nameIn(definition, document.name);
  const inherits = fields?.tools === undefined;
  const entry = { name, document, origin: "code", value: undefined, foreign: false, inherits, hosted };
  return { ...entry, value: fields && agentOf(entry, fields, context) };
}

function fromFile(file: string, context: Context): AgentEntry {
  const foreign = isForeign(file);
  const document = context.documents.open(file, !foreign);
  const text = context.documents.text(document);
  const markdown = text === undefined ? undefined : parseMarkdown(document, text);
  if (markdown && !markdown.fields) {
    document.fault([], "An agent's file begins with its name and description, between two lines of ---.");
  }
  const name = nameIn(markdown?.fields, parse(file).name);
  const fields = validate(document, agentSchema, markdown?.fields && { name, ...markdown.fields }, {
    tolerant: foreign,
  });
  const inherits = fields?.tools === undefined;
  const entry = { name, document, origin: originOf(file), value: undefined, foreign, inherits };
  return { ...entry, value: fields && agentOf(entry, { ...fields, instructions: markdown?.body }, context) };
}

/** Each agent by itself: what it says of other agents and of skills is checked later. */
export function readAgents(files: string[], definitions: AgentDefinition[], context: Context) {
  for (const file of files.filter((file) => /\.(ya?ml|json|txt)$/i.test(file))) {
    context.documents.open(file, false).fault("", "An agent is a Markdown file whose name ends in .md.");
  }
  const written = files.filter((file) => /\.md$/i.test(file) && !/\/readme\.md$/i.test(file));
  return register("agent", [
    ...definitions.map((definition, index) => fromCode(definition, index, context)),
    ...written.map((file) => fromFile(file, context)),
  ]);
}
