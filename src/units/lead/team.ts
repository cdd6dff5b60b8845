import { type Agent, isLead } from "../../core/organisation.js";
import { tokensIn } from "../prompts.js";
import {
  agentLacks,
  type Means,
  mayWrite,
  membersOf,
  readingSkills,
  skillLine,
  usableSkills,
} from "../roster.js";

/** Somebody whom a lead can see, and so name in a plan. */
export interface Member {
  agent: Agent;
  /** From the lead down, such as `operations/stock-clerk`. */
  path: string;
  skills: string[];
  /** Those of its skills that a `find` can use. */
  readingSkills: string[];
  writes: boolean;
  /** It is a manager whose own members are listed. */
  open: boolean;
  /** How the lead's prompt shows it. */
  lines: string[];
}

const MOST_TEAM_TOKENS = 4000;

async function describe(means: Means, lead: Agent, above: string[]): Promise<Member[]> {
  const usable = membersOf(means, lead).filter((agent) => agentLacks(means, agent).length === 0);
  const indent = "  ".repeat(above.length);
  const members = usable.map(async (agent) => {
    const skills = usableSkills(means, agent);
    const writes = await mayWrite(means, agent);
    const lines = [
      `${indent}- ${agent.name}: ${agent.description}${writes && !isLead(agent) ? " (can write)" : ""}`,
      ...skills.map((skill) => `${indent}  - skill ${skillLine(skill)}`),
    ];
    const reading = (await readingSkills(means, agent)).map(({ name }) => name);
    const path = [...above, agent.name].join("/");
    return {
      agent,
      path,
      skills: skills.map(({ name }) => name),
      readingSkills: reading,
      writes,
      open: false,
      lines,
    };
  });
  return Promise.all(members);
}

const tokensOf = (members: Member[]) => tokensIn(members.flatMap(({ lines }) => lines).join("\n"));

/**
 * A lead's own team and, level by level, the teams of its managers, for as long as they fit a budget of tokens.
 * Each manager is followed by its members. Nobody below a sealed manager is listed.
 */
export async function teamOf(means: Means, lead: Agent, contextTokens: number): Promise<Member[]> {
  const team = await describe(means, lead, []);
  let room = Math.min(MOST_TEAM_TOKENS, contextTokens / 4) - tokensOf(team);
  const queue = [...team];
  for (const manager of queue) {
    if (!isLead(manager.agent) || manager.agent.sealed) continue;
    const members = await describe(means, manager.agent, manager.path.split("/"));
    if (tokensOf(members) > room) continue;
    room -= tokensOf(members);
    manager.open = true;
    team.splice(team.indexOf(manager) + 1, 0, ...members);
    queue.push(...members);
  }
  return team;
}
