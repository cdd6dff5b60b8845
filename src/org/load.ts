import { resolve } from "node:path";
import type { CadreError } from "../core/errors.js";
import type { Organisation } from "../core/organisation.js";
import { isShared, type Settings } from "../core/settings.js";
import { readAgents } from "./agents.js";
import { expandNotify, readConfig } from "./config.js";
import { Documents } from "./document.js";
import { isForeign, listFolder } from "./folder.js";
import { assignSkills, checkSkills, grantTools, isUsable } from "./grants.js";
import { checkCalls, checkGraph, readGraphs } from "./graphs.js";
import { findDirector } from "./hierarchy.js";
import { checkApprovers } from "./people.js";
import type { Entry } from "./register.js";
import { remainsOf } from "./remains.js";
import { findSecrets } from "./secrets.js";
import { bundledTools, readServers, tellShared } from "./servers.js";
import { readSkills } from "./skills.js";
import type { HostedGraph, Source } from "./source.js";
import { ToolNames } from "./tool-names.js";
import { checkTriggers } from "./triggers.js";
import { readEnvFile } from "./variables.js";

export { fingerprint } from "./folder.js";
export type * from "./source.js";
export { expandVariables } from "./variables.js";

export interface Loaded {
  organisation: Organisation;
  settings: Settings;
  warnings: string[];
  /** The graphs that were given in code, by the name of their agent. */
  hosted: Record<string, HostedGraph>;
  /** Under `despiteFaults`, what is wrong with the files. No run may then start or go on. */
  fault?: CadreError;
}

function byName<T, E extends Entry<T>>(entries: Map<string, E & Entry<T>>, keep: (entry: E) => boolean) {
  const kept = [...entries.values()].filter(keep);
  return Object.fromEntries(kept.flatMap(({ name, value }) => (value ? [[name, value] as const] : [])));
}

/** Reads and checks an organisation. Throws one `invalid_files` error that has a line for each fault. */
export async function loadOrganisation(source: Source): Promise<Loaded> {
  const dir = resolve(source.dir);
  const documents = new Documents(dir);
  const files = listFolder(source.read === false ? undefined : dir);
  for (const [path, cause] of files.unreadable) {
    documents
      .open(path, !isForeign(path) && !path.startsWith("skills/"))
      .fault("", `It cannot be read: ${cause}.`);
  }

  const written = files.env.flatMap((file) => Object.entries(readEnvFile(documents, documents.open(file))));
  const given = Object.entries(source.env ?? process.env).filter(([, value]) => value !== undefined);
  const env = Object.fromEntries([...written, ...given]);
  const { servers, idle } = readServers(files.servers, source.servers, documents, env);
  const tools = new ToolNames(Object.keys(servers), idle, source.toolNames ?? [], bundledTools(servers));
  const { instructions, ...config } = readConfig(files.config, source.config, { documents, env, tools });
  config.database = source.database ?? config.database;
  if (isShared(config.database)) tellShared(servers);

  const agents = readAgents(files.agents, source.agents ?? [], {
    documents,
    tools,
    models: {
      names: [...Object.keys(config.models), ...(source.modelNames ?? [])],
      main: config.models.default,
      env,
    },
  });
  const skills = readSkills(files.skills, source.skills ?? [], documents);
  const graphs = readGraphs(files.graphs, source.graphs ?? [], documents);
  const director = findDirector(agents, documents);
  assignSkills(agents, skills, dir, tools);
  grantTools(agents, skills);

  const staff = { agents: byName(agents, () => true), skills: byName(skills, () => true) };
  checkSkills(staff, skills, tools);
  checkCalls(graphs);
  const callable = { ...staff, graphs: byName(graphs, () => true) };
  for (const { stepsDocument, document, value } of skills.values())
    checkApprovers(stepsDocument ?? document, { steps: value?.plan?.steps }, config.people);
  const webhooks: string[] = [];
  for (const entry of graphs.values()) {
    await checkGraph(entry, callable, director, tools);
    webhooks.push(...checkTriggers(entry.document, entry.value, env));
    checkApprovers(entry.document, entry.value ?? {}, config.people);
    const notify = entry.value?.notify;
    const webhook = notify && expandNotify(entry.document, notify, env).webhook;
    if (webhook && webhook !== notify.webhook) webhooks.push(webhook);
  }
  const settings = { dir, env, servers, ...config };
  const fault = source.despiteFaults && documents.fault();
  if (fault) return remainsOf(fault, documents, files.config[0], settings);
  const warnings = documents.conclude();

  const usableSkills = byName(skills, isUsable);
  const usableAgents = byName(agents, ({ document }) => document.faults.size === 0);
  for (const agent of Object.values(usableAgents)) {
    agent.skills = agent.skills.filter((name) => Object.hasOwn(usableSkills, name));
  }
  const organisation = {
    director,
    instructions: instructions?.trim() || undefined,
    agents: usableAgents,
    skills: usableSkills,
    graphs: callable.graphs,
  };
  return {
    // The same as the copy that a run stores and reads back.
    organisation: JSON.parse(JSON.stringify(organisation)),
    settings: { ...settings, secrets: findSecrets(settings, webhooks) },
    warnings,
    hosted: Object.fromEntries([...agents].flatMap(([name, { hosted }]) => (hosted ? [[name, hosted]] : []))),
  };
}
