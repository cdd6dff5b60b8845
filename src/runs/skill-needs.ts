// What the skills that run code need, and what of that is missing on this machine.

import { named } from "../core/calls.js";
import { type Agent, bundlesScripts, type Skill, type SkillNeeds } from "../core/organisation.js";
import { matchesTool } from "../core/permissions.js";
import { grantOf, isTrusted } from "../core/workspace.js";
import { sandboxWorks } from "../servers/sandbox.js";
import { installPackages, type Packages } from "../tools/packages/install.js";
import { absentFor } from "../tools/packages/lacks.js";
import { type Needs, needsOf } from "../tools/packages/needs.js";
import type { Setup } from "./company.js";

type Files = Pick<Setup, "organisation" | "settings">;

const holdersOf = ({ organisation }: Files, skill: Skill) =>
  Object.values(organisation.agents).filter(({ skills }) => skills.includes(skill.name));

/** The skills that somebody has, and that run a script or a command. */
const runningSkills = (files: Files) =>
  Object.values(files.organisation.skills).filter((skill) =>
    holdersOf(files, skill).some(
      (agent) => skill.entry || bundlesScripts(skill) || (agent.shell && !skill.plan),
    ),
  );

const lacksSandbox = ({ settings }: Files, names: string[]) =>
  !isTrusted(settings.scripts, names) && !sandboxWorks();

const NO_SANDBOX =
  "a sandbox. Install bubblewrap (Linux only), or list it under scripts.trust in cadre.yaml to run it with all your rights";

function lacksAsHeldBy(files: Files, agent: Agent, skill: Skill, needs: Needs): string[] {
  const { scripts, env } = files.settings;
  if (skill.entry) return lacksSandbox(files, [skill.name]) ? [NO_SANDBOX] : [];
  if (!agent.shell) return [`a shell for its scripts. Add Bash to the tools of ${agent.name}`];
  if (skill.tools.length > 0 && !matchesTool(skill.tools, "files.run"))
    return ["a shell for its scripts. Add Bash to its allowed-tools"];
  const names = [agent.name, skill.name];
  const { network, git, variables = [] } = grantOf(scripts, names);
  const withheld = needs.variables.filter((name) => !variables.includes(name));
  const unset = variables.filter((name) => !env[name]);
  const grant = (what: string) =>
    `If it should, write \`${what}\` under scripts.grants.${skill.name} in cadre.yaml`;
  return [
    lacksSandbox(files, names) && NO_SANDBOX,
    needs.network && !network && `the network, which it seems to use. ${grant("network: true")}`,
    needs.programs.includes("git") &&
      !git &&
      `the git history, which it seems to read. ${grant("git: true")}`,
    withheld.length > 0 &&
      `${withheld.join(", ")}, which it seems to read. ${grant(`variables: [${withheld.join(", ")}]`)}`,
    unset.length > 0 && `a value for ${unset.join(", ")}. Set it in .env`,
  ].filter((lack) => lack !== false);
}

async function describe(files: Files, skill: Skill): Promise<SkillNeeds> {
  const needs = needsOf(skill);
  const { packages, undeclared, programs } = await absentFor(files.settings.dir, skill, needs);
  const install = `cadre install ${/^[\w.-]+$/.test(skill.name) ? skill.name : JSON.stringify(skill.name)}`;
  const lacks = [
    ...holdersOf(files, skill).flatMap((agent) => lacksAsHeldBy(files, agent, skill, needs)),
    ...(packages.length > 0 ? [`${packages.join(", ")}. Run \`${install}\``] : []),
    ...undeclared.map(({ name, flag }) => `${name}, which it imports. Run \`${install} ${flag} PACKAGE\``),
    ...needs.refused.map((line) => `"${line}". Cadre installs packages by name only`),
    ...programs.map((name) => `the program ${name}. Install it for the whole system`),
  ];
  return {
    skill: skill.name,
    needs: [
      ...needs.pip,
      ...needs.npm,
      ...needs.programs,
      ...needs.variables,
      ...(needs.network ? ["network"] : []),
    ],
    lacks: [...new Set(lacks)].map((lack) => `The skill ${skill.name} lacks ${lack}.`),
  };
}

function shellWarnings(files: Files, { name, skills, instructions }: Agent): string[] {
  const { env, scripts } = files.settings;
  const readsHistory = /\bgit (diff|log|show|blame|status)\b/.test(instructions);
  return [
    skills.length === 0 && lacksSandbox(files, [name]) && `The agent ${name} lacks ${NO_SANDBOX}.`,
    readsHistory &&
      !grantOf(scripts, [name, ...skills]).git &&
      `The agent ${name} lacks the git history, which it seems to read. If it should, write \`git: true\` under scripts.grants.${name} in cadre.yaml.`,
    !!env.FILES_COMMANDS && `FILES_COMMANDS limits the shell of ${name} to: ${env.FILES_COMMANDS}.`,
  ].filter((warning) => warning !== false);
}

export async function checkNeeds(files: Files): Promise<{ needs: SkillNeeds[]; warnings: string[] }> {
  const needs = await Promise.all(runningSkills(files).map((skill) => describe(files, skill)));
  const shells = Object.values(files.organisation.agents).flatMap((agent) =>
    agent.shell ? shellWarnings(files, agent) : [],
  );
  const known = { ...files.organisation.agents, ...files.organisation.skills };
  const strays = Object.keys(files.settings.scripts.grants ?? {})
    .filter((name) => !Object.hasOwn(known, name))
    .map((name) => `scripts.grants.${name} has no effect: no agent or skill has that name.`);
  return { needs, warnings: [...needs.flatMap(({ lacks }) => lacks), ...shells, ...strays] };
}

/** Installs what one skill declares and `more`, or else what every skill in use declares. */
export async function installSkills(files: Files, name?: string, more: Partial<Packages> = {}) {
  const skills =
    name === undefined ? runningSkills(files) : [named("skill", name, files.organisation.skills)];
  const installed: { skill: string; packages: string[] }[] = [];
  for (const skill of skills) {
    const needs = needsOf(skill);
    const packages = { pip: [...needs.pip, ...(more.pip ?? [])], npm: [...needs.npm, ...(more.npm ?? [])] };
    await installPackages(files.settings, skill.name, packages);
    const all = [...packages.pip, ...packages.npm];
    if (all.length > 0) installed.push({ skill: skill.name, packages: all });
  }
  return installed;
}
