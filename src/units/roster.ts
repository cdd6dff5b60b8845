import { isRequired } from "../core/inputs.js";
import { isObject, type Json, shorten } from "../core/json.js";
import { type Agent, isLead, type Organisation, type Skill } from "../core/organisation.js";
import { matchesTool, reachesServer, toolName } from "../core/permissions.js";
import type { Steps } from "../core/plan.js";
import type { Settings } from "../core/settings.js";
import type { Tool, Tools } from "../core/tool.js";
import { bundledServers } from "../servers/catalog.js";

export interface Means {
  organisation: Organisation;
  settings: Pick<Settings, "servers" | "tools">;
  tools: Tools;
}

const toolsIn = (steps: Steps = {}): string[] =>
  Object.values(steps).flatMap((step) => (step.tool && step.if === undefined ? [toolName(step.tool)] : []));

/** Asking and remembering serve other work: an agent or skill that is left with only those can do nothing. */
const doesWork = (tool: string) => !matchesTool(["user.ask", "memory.*"], tool);

const toolsOf = (skill: Skill): string[] => (skill.plan ? toolsIn(skill.plan.steps) : skill.tools);

/** The variables to set before a skill can work. Instructions can do with any one of their tools. */
export function skillLacks({ tools }: Means, skill: Skill): string[] {
  const lacks = toolsOf(skill)
    .filter(doesWork)
    .map((tool) => tools.missing(tool));
  const usable =
    skill.plan || skill.entry
      ? lacks.every((names) => names.length === 0)
      : lacks.some((names) => names.length === 0);
  return usable ? [] : [...new Set(lacks.flat())];
}

/** One list for each thing that an employee can do. A tool that a skill lists counts as part of that skill. */
function employeeLacks(means: Means, agent: Agent): string[][] {
  const skills = skillsOf(means, agent);
  const listed = skills.flatMap((skill) => [...skill.tools, ...toolsOf(skill)]);
  const own = agent.tools.filter((tool) => doesWork(tool) && !listed.includes(tool));
  return [
    ...skills
      .filter((skill) => skill.plan || skill.tools.length > 0)
      .map((skill) => skillLacks(means, skill)),
    ...own.map((tool) => means.tools.missing(tool)),
  ];
}

/** The variables to set before an agent can do anything at all. */
export function agentLacks(means: Means, agent: Agent): string[] {
  const lacks = isLead(agent)
    ? membersOf(means, agent).map((member) => agentLacks(means, member))
    : employeeLacks(means, agent);
  return lacks.some((names) => names.length === 0) ? [] : [...new Set(lacks.flat())];
}

export const membersOf = ({ organisation }: Means, lead: Agent): Agent[] =>
  lead.team.flatMap((name) => organisation.agents[name] ?? []);

const skillsOf = ({ organisation }: Means, agent: Agent): Skill[] =>
  agent.skills.flatMap((name) => organisation.skills[name] ?? []);

export const usableSkills = (means: Means, agent: Agent): Skill[] =>
  skillsOf(means, agent).filter((skill) => skillLacks(means, skill).length === 0);

/** What is known of the tools that fit a pattern. No server is started, so a user's server only `may` write. */
async function writingOf({ settings, tools }: Means, pattern: string): Promise<("does" | "may")[]> {
  const servers = Object.entries(settings.servers).filter(([name]) => reachesServer(pattern, name));
  if (servers.length === 0)
    return (await tools.list([pattern])).flatMap((tool) =>
      tool.declaresWrites ? "does" : tool.readOnly ? [] : "may",
    );
  const readOnly = settings.tools[pattern]?.readOnly;
  if (readOnly !== undefined) return readOnly ? [] : ["does"];
  return servers.flatMap(([name, { bundled }]) => {
    if (!bundled) return "may";
    return bundledServers[name]?.writes?.some((tool) => matchesTool([pattern], `${name}.${tool}`))
      ? "does"
      : [];
  });
}

const writingAmong = async (means: Means, patterns: string[]) =>
  (await Promise.all(patterns.filter(doesWork).map((pattern) => writingOf(means, pattern)))).flat();

/** Whether an agent, or anybody below it, can change something. */
export async function mayWrite(means: Means, agent: Agent): Promise<boolean> {
  if (agent.effects === "none" || agent.effects === "read") return false;
  if (agent.graph || agent.shell || (await writingAmong(means, agent.tools)).length > 0) return true;
  return (await Promise.all(membersOf(means, agent).map((member) => mayWrite(means, member)))).includes(true);
}

/** The skills that can run where nothing may be changed: all but those whose fixed steps or script are known to write. */
export async function readingSkills(means: Means, agent: Agent): Promise<Skill[]> {
  const checked = usableSkills(means, agent).map(async (skill) => {
    const writes =
      (skill.plan || skill.entry) && (await writingAmong(means, toolsOf(skill))).includes("does");
    return writes ? [] : [skill];
  });
  return (await Promise.all(checked)).flat();
}

/** The skills that an employee is offered for the work at hand. */
export const skillsAt = async ({
  run,
  agent,
  readOnly,
}: {
  run: Means;
  agent: Agent;
  readOnly: unknown;
}): Promise<Skill[]> => (readOnly ? readingSkills(run, agent) : usableSkills(run, agent));

/** What an agent might count on and cannot use yet, each with the variables to set. */
export function unavailableTo(means: Means, agent: Agent): string[] {
  const members = membersOf(means, agent);
  const usable = members.filter((member) => agentLacks(means, member).length === 0);
  const lacking: [string, string[]][] = [
    // A director that knows of a gap two levels down starts no work that cannot be finished.
    ...[...members, ...usable.flatMap((member) => membersOf(means, member))].map(
      (member): [string, string[]] => [member.name, agentLacks(means, member)],
    ),
    ...[agent, ...usable]
      .flatMap((holder) => skillsOf(means, holder))
      .map((skill): [string, string[]] => [skill.name, skillLacks(means, skill)]),
    ...agent.tools.map((tool): [string, string[]] => [tool, means.tools.missing(tool)]),
  ];
  return lacking.flatMap(([name, variables]) =>
    variables.length > 0 ? `${name} (needs ${variables.join(", ")})` : [],
  );
}

/** The first tier of disclosure: `name(input, optional?): description`. */
export function skillLine({ name, description, inputs }: Skill): string {
  const names = Object.entries(inputs).map(([key, input]) => {
    const about = input.enum?.join("|") ?? input.description;
    return `${key}${isRequired(input) ? "" : "?"}${about ? `: ${about}` : ""}`;
  });
  return `${name}${names.length > 0 ? `(${names.join("; ")})` : ""}: ${description}`;
}

function typeOf(schema: Json | undefined, depth: number): string {
  if (!isObject(schema)) return "any";
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join("|");
  if (Array.isArray(choices)) return choices.map((choice) => typeOf(choice, depth)).join("|");
  if (schema.type === "array") return `[${typeOf(schema.items, depth)}]`;
  if (!isObject(schema.properties) || depth > 2) return String(schema.type ?? "any");
  const required = Array.isArray(schema.required) ? schema.required : [];
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    const about =
      isObject(field) && typeof field.description === "string" ? ` (${shorten(field.description, 160)})` : "";
    return `${name}${required.includes(name) ? "" : "?"}: ${typeOf(field, depth + 1)}${about}`;
  });
  return `{${fields.join(", ")}}`;
}

/** A tool as a planner reads it, in far fewer tokens than its JSON Schema. */
export const toolLine = (tool: Tool): string =>
  `${tool.name} ${typeOf(tool.inputSchema, 0)}: ${shorten(tool.description, 2000)}`;
