import { posix } from "node:path";
import { suggest } from "../core/errors.js";
import { findCycle } from "../core/needs.js";
import { type Agent, bundlesScripts, isLead, type Organisation } from "../core/organisation.js";
import { matchesTool } from "../core/permissions.js";
import { checkPlan, holdsTool } from "../core/plan-check.js";
import type { AgentEntry } from "./agents.js";
import { readBundle } from "./bundle.js";
import { isForeign } from "./folder.js";
import { stepsIn, toolsCalled } from "./plans.js";
import { preloadedText } from "./skill-text.js";
import type { SkillEntry } from "./skills.js";
import { namesBash, type ToolNames } from "./tool-names.js";

type Agents = Map<string, AgentEntry>;
type Skills = Map<string, SkillEntry>;

const RUN = "files.run";

const documentsOf = (skill: SkillEntry) =>
  [skill.document, skill.stepsDocument, skill.inputsDocument].filter((document) => !!document);

export const isUsable = (skill: SkillEntry): boolean =>
  documentsOf(skill).every(({ faults }) => faults.size === 0);

/** Finds each agent's skills, by name or by folder. From then on a fault in one of them is the organisation's. */
export function assignSkills(agents: Agents, skills: Skills, dir: string, tools: ToolNames): void {
  const byFolder = new Map([...skills.values()].map((skill) => [posix.basename(skill.folder ?? ""), skill]));
  const used = new Set<SkillEntry>();
  const withCommands = new Set<string>();
  for (const { value: agent, document, foreign } of agents.values()) {
    if (!agent) continue;
    const found = agent.skills.flatMap((name, index) => {
      const skill = skills.get(name) ?? byFolder.get(name);
      const missing = () => `There is no skill "${name}". ${suggest(name, [...skills.keys()])}`;
      if (!skill) document[foreign ? "warn" : "fault"](["skills", index], missing());
      return skill ?? [];
    });
    for (const skill of found) {
      used.add(skill);
      for (const part of documentsOf(skill)) part.needed ||= document.needed;
    }
    agent.skills = [...new Set(found.map(({ name }) => name))];
    // A subagent expects its skills to be in its prompt from the start.
    const preloaded = foreign ? found.map(({ value }) => value && preloadedText(value.instructions)) : [];
    agent.instructions = [agent.instructions, ...preloaded].filter(Boolean).join("\n\n");
  }
  for (const entry of skills.values()) {
    if (!entry.value) continue;
    const strict = used.has(entry) && !isForeign(entry.document.name);
    const listsBash = namesBash(entry.value.tools);
    entry.value.tools = tools.resolve(entry.document, ["allowed-tools"], entry.value.tools, strict);
    if (used.has(entry)) entry.value.files = readBundle(dir, entry);
    const { tools: listed } = entry.value;
    if (listsBash || (bundlesScripts(entry.value) && (listed.length === 0 || matchesTool(listed, RUN))))
      withCommands.add(entry.value.name);
  }
  for (const { value: agent } of agents.values())
    if (agent?.skills.some((name) => withCommands.has(name))) agent.shell = true;
}

/** Fills in the grant of each employee that lists no tools. A lead's `tools` exist only to be handed down. */
export function grantTools(agents: Agents, skills: Skills): void {
  const leadsOf = new Map<string, Agent[]>();
  for (const { value: lead } of agents.values()) {
    for (const member of lead?.team ?? [])
      if (lead) leadsOf.set(member, [...(leadsOf.get(member) ?? []), lead]);
  }
  for (const { value: agent, inherits, foreign, document } of agents.values()) {
    if (!agent || !inherits || isLead(agent) || agent.graph) continue;
    const leads = leadsOf.get(agent.name) ?? [];
    const handed = leads
      .flatMap(({ tools }) => tools)
      .filter((tool) => leads.every((one) => matchesTool(one.tools, tool)));
    const own = foreign ? [] : agent.skills.flatMap((name) => skills.get(name)?.value ?? []);
    const needed = own.flatMap((skill) => [...skill.tools, ...toolsCalled(skill.plan?.steps)]);
    if (agent.shell && !foreign) needed.push(RUN);
    if (handed.includes(RUN) && leads.every(({ shell }) => shell)) agent.shell = true;
    agent.tools = [...new Set([...agent.tools, ...needed, ...handed])];
    if (handed.length > 0) agent.disallowedTools.push(...leads.flatMap((lead) => lead.disallowedTools));
    if (foreign && leads.length > 0 && agent.tools.length === 0) {
      document.warn(
        ["name"],
        "It lists no tools and so has none. List them here, or under its lead's tools.",
      );
    }
  }
  for (const { value: lead, document } of agents.values()) {
    if (!lead || !isLead(lead)) continue;
    if (lead.tools.length > 0 && !lead.team.some((member) => agents.get(member)?.inherits)) {
      document.warn(
        ["tools"],
        "A lead calls no tools: these go to members that list none, and it has no such member.",
      );
    }
    lead.tools = [];
  }
  for (const { value: agent } of agents.values())
    if (agent && !holdsTool(agent, RUN)) agent.shell = undefined;
}

/** Checks each skill against every employee that has it. */
export function checkSkills(
  organisation: Omit<Organisation, "director" | "graphs">,
  skills: Skills,
  tools: ToolNames,
) {
  const calls = new Map<string, string[]>();
  for (const { name, value: skill, stepsDocument: document } of skills.values()) {
    if (!skill?.plan || !document) continue;
    const steps = stepsIn(skill.plan.steps);
    calls.set(
      name,
      steps.flatMap(({ step }) => step.skill ?? []),
    );
    for (const { step, path } of steps) {
      const [tool] = tools.resolve(document, [...path, "tool"], step.tool, document.needed);
      if (tool && skill.tools.length > 0 && !matchesTool(skill.tools, tool)) {
        document.fault([...path, "tool"], `Add "${tool}" to the skill's allowed-tools.`);
      }
    }
  }
  const cycle = findCycle(calls);
  skills
    .get(cycle?.[0] ?? "")
    ?.stepsDocument?.fault(["steps"], `These skills call each other: ${cycle?.join(" → ")}.`);

  for (const agent of Object.values(organisation.agents)) {
    for (const { value: skill, document, stepsDocument } of agent.skills.flatMap(
      (name) => skills.get(name) ?? [],
    )) {
      if (!skill) continue;
      const lacking = skill.tools.filter((tool) => !tool.includes("*") && !holdsTool(agent, tool));
      if (lacking.length > 0)
        document.warn(["allowed-tools"], `${agent.name} does not hold ${lacking.join(", ")}.`);
      const surroundings = {
        organisation,
        agent,
        author: "person",
        inputs: Object.keys(skill.inputs),
      } as const;
      for (const { path, message } of skill.plan ? checkPlan(skill.plan, surroundings) : []) {
        stepsDocument?.fault(path, message);
      }
    }
  }
}
