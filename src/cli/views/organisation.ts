import type { Agent, Graph, Organisation, Skill, SkillNeeds } from "../../core/organisation.js";
import type { ScheduleStatus } from "../../core/routine.js";
import { branches, fit, table } from "./columns.js";
import { count, oneLine, paragraphs, section, time } from "./words.js";

export interface Findings {
  warnings: string[];
  model?: string;
  needs?: SkillNeeds[];
  schedules: Omit<ScheduleStatus, "recent">[];
}

const formOf = ({ entry, plan }: Skill) => (entry ? "script" : plan ? "steps" : "instructions");

/** What `check --json` prints. */
export function inventory({ director, agents, skills, graphs }: Organisation, findings: Findings) {
  return {
    director,
    model: findings.model ?? null,
    agents: Object.values(agents).map(({ name, description, team, skills, tools }) => ({
      name,
      description,
      team,
      skills,
      tools,
    })),
    skills: Object.values(skills).map((skill) => {
      const { name, description, tools, inputs } = skill;
      return {
        name,
        description,
        form: formOf(skill),
        tools,
        inputs,
        needs: findings.needs?.find((each) => each.skill === name)?.needs,
      };
    }),
    graphs: Object.values(graphs).map(({ name, description, inputs }) => ({
      name,
      description,
      inputs,
      schedules: findings.schedules.filter(({ graph }) => graph === name),
    })),
    warnings: findings.warnings,
  };
}

function agentLines({ director, agents }: Organisation, width: number): string[] {
  const seen = new Set<string>();
  // A member of two teams is opened once: the tree would otherwise double at each such level.
  const teamOf = (name: string) => (seen.size < seen.add(name).size ? (agents[name]?.team ?? []) : []);
  const rows = [...branches(director, teamOf)].map(([lead, name]) => {
    const { team, skills, tools, graph, description } = agents[name] as Agent;
    const work = graph ? [`graph ${graph}`] : skills.length > 0 ? skills : tools;
    return [lead + name, oneLine(team.length > 0 || work.length === 0 ? description : work.join(", "))];
  });
  return table(rows, width);
}

function graphLines(graphs: Graph[], schedules: Findings["schedules"], width: number): string[] {
  const heads = table(
    graphs.map(({ name, description }) => [name, oneLine(description)]),
    width,
  );
  return graphs.flatMap(({ name }, index) => [
    heads[index] ?? name,
    ...schedules
      .filter(({ graph }) => graph === name)
      .map(({ cron, timezone, next }) => {
        const slots = next.map((slot) => time(slot, timezone).replace(/:00$/, "")).join(", ");
        return fit(`  ${cron} in ${timezone}, next: ${slots || "never"}`, width);
      }),
  ]);
}

export function organisationView(organisation: Organisation, findings: Findings, width: number): string {
  const { warnings, model, schedules } = findings;
  const skills = Object.values(organisation.skills);
  const graphs = Object.values(organisation.graphs);
  const skillRows = skills.map((skill) => [skill.name, formOf(skill), oneLine(skill.description)]);
  const needRows = (findings.needs ?? []).flatMap(({ skill, needs }) =>
    needs.length > 0 ? [[skill, oneLine(needs.join(", "))]] : [],
  );
  const agents = count(Object.keys(organisation.agents).length, "agent");
  const modelLine = model
    ? `The model is ${model}.`
    : "No model is set. Requests need one: put OPENAI_API_KEY in .env, or add --model local.";
  return paragraphs(
    section("Agents", agentLines(organisation, width - 2)),
    section("Skills", table(skillRows, width - 2)),
    section("Skills that run code need", table(needRows, width - 2)),
    section("Graphs", graphLines(graphs, schedules, width - 2)),
    section(
      "Warnings",
      warnings.map((warning) => `! ${warning}`),
    ),
    `The files are in order: ${agents}, ${count(skills.length, "skill")} and ${count(graphs.length, "graph")}.\n${modelLine}`,
  );
}
