import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { stringify } from "yaml";
import { named, wrongCall } from "../../core/calls.js";
import { CadreError, isCadreError } from "../../core/errors.js";
import type { Job } from "../../core/run.js";
import type { Company } from "../../runs/company.js";
import { type Engine, rowOf } from "../../runs/engine.js";
import { derivedValues } from "../doubts.js";
import { evidenceOf } from "../evidence.js";
import { agentFile, type Change, readText, skillFiles, withChanges } from "../files.js";
import { inquire } from "../inquiry.js";
import { prove } from "../proof.js";
import { type Replayed, replay } from "../replay.js";
import { withSkill } from "./agent-file.js";
import {
  LESSON_PROMPT,
  type Lesson,
  lessonSchema,
  MENDING_PROMPT,
  mendingSchema,
  NAME_RULE,
  recordText,
  SKILL_NAME,
} from "./lesson.js";
import { type Proposal, shelve } from "./shelf.js";
import type { Draft, DraftOptions } from "./skills.js";
import { type Fixed, NotFixed, stepsFrom } from "./steps.js";
import { type Trace, traceOf } from "./trace.js";

type Tried = Pick<Proposal, "skill" | "changes" | "replay" | "notes">;

type SkillJob = Pick<Job, "request" | "inputs"> & { skill: string };

const replayWith = (company: Company, trace: Trace, changes: Change[], job: SkillJob) =>
  withChanges(company, changes, (source) =>
    replay(company.setup, source, trace, { ...job, agent: trace.agent }),
  );

function triedAs({ setup }: Company, skill: string, changes: Change[], { loaded, replay }: Replayed): Tried {
  const notes = loaded.warnings.filter((warning) => changes.some(({ path }) => warning.startsWith(path)));
  for (const { name, tools } of Object.values(loaded.organisation.agents)) {
    const gained = tools.filter((tool) => !setup.organisation.agents[name]?.tools.includes(tool));
    if (gained.length > 0) notes.push(`${name} would be granted ${gained.join(", ")}.`);
  }
  return { skill, changes, replay, notes };
}

/** Loads and replays the changed files. Gives the fault, if they fail at either. */
async function trial(
  company: Company,
  trace: Trace,
  changes: Change[],
  job: SkillJob,
): Promise<Tried | string> {
  try {
    const replayed = await replayWith(company, trace, changes, job);
    if (replayed.fault) return `Replayed against the recorded results, it fails: ${replayed.fault}`;
    return triedAs(company, job.skill, changes, replayed);
  } catch (error) {
    if (isCadreError(error) && ["invalid_files", "invalid_call"].includes(error.code)) return error.message;
    throw error;
  }
}

const yaml = (value: object) => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });

function skillText({ name, description, instructions }: Lesson, tools: string[]): string {
  // Some clients end the frontmatter at the first ---, even inside a value.
  const line = description.replace(/\s+/g, " ").replace(/-{3,}/g, "—");
  const allowed = tools.length > 0 && { "allowed-tools": [...new Set(tools)].join(" ") };
  return `---\n${yaml({ name, description: line, ...allowed })}---\n\n${instructions}\n`;
}

async function fromSuccess(company: Company, trace: Trace, name: string | undefined): Promise<Tried> {
  const { dir } = company.setup.settings;
  const inCode = company.source.agents?.some((agent) => agent.name === trace.agent);
  const path = inCode ? "" : (agentFile(dir, trace.agent) ?? "");
  if (!path) throw wrongCall(`${trace.agent} is given in code, so it has no file to add a skill to.`);
  const before = readText(dir, path) ?? "";
  const taken = (skill: string) =>
    Object.hasOwn(company.setup.organisation.skills, skill) || existsSync(join(dir, "skills", skill));
  if (name !== undefined && !SKILL_NAME.test(name)) throw wrongCall(NAME_RULE);
  if (name !== undefined && taken(name)) throw wrongCall(`There is a skill "${name}" already.`);
  const tools = trace.calls.filter(({ result }) => result).map(({ tool }) => tool);

  function changesFor(lesson: Lesson, fixed?: Fixed): Change[] {
    const files = { "SKILL.md": skillText(lesson, tools), ...(fixed && { "steps.yaml": yaml(fixed.file) }) };
    // The employee's file is written last, so that it never names a skill that is not there.
    return [
      ...Object.entries(files).map(([file, after]) => ({
        path: `skills/${lesson.name}/${file}`,
        before: null,
        after,
      })),
      { path, before, after: withSkill(before, lesson.name) },
    ];
  }

  async function withSteps(lesson: Lesson): Promise<Tried | string> {
    try {
      const { organisation } = company.setup;
      const evidence = evidenceOf(trace, organisation, { ...trace, given: Object.values(trace.inputs) });
      const fixed = stepsFrom(trace, lesson, evidence);
      const [changes, job] = [changesFor(lesson, fixed), { skill: lesson.name, inputs: fixed.values }];
      const candidate = {
        plan: fixed.file,
        inputs: fixed.chosen,
        replay: () => replayWith(company, trace, changes, job),
      };
      const proof = await prove(candidate, evidence, organisation);
      if (Array.isArray(proof)) return proof.slice(0, 3).join("; ");
      const tried = triedAs(company, lesson.name, changes, proof);
      return { ...tried, notes: [...derivedValues(fixed.file, fixed.chosen, evidence), ...tried.notes] };
    } catch (error) {
      if (error instanceof NotFixed) return error.message;
      throw error;
    }
  }

  return inquire(company.setup, trace, {
    system: LESSON_PROMPT,
    record: (room) => recordText(trace, room),
    schema: lessonSchema,
    async use(reply) {
      const lesson = { ...reply, name: name ?? reply.name };
      if (taken(lesson.name)) return `There is a skill "${lesson.name}" already. Choose another name.`;
      const stepped = await withSteps(lesson);
      if (typeof stepped !== "string") return stepped;
      const job = { skill: lesson.name, request: trace.task, inputs: trace.inputs };
      const told = await trial(company, trace, changesFor(lesson), job);
      if (typeof told === "string") return told;
      return {
        ...told,
        notes: [`It has instructions and no steps: ${stepped.replace(/\.?$/, ".")}`, ...told.notes],
      };
    },
  });
}

async function fromFailure(company: Company, trace: Trace, skill: string): Promise<Tried> {
  const { settings, organisation } = company.setup;
  const { plan } = named("skill", skill, organisation.skills);
  const inCode = company.source.skills?.some(({ name }) => name === skill);
  const paths = inCode ? [] : skillFiles(settings.dir, skill);
  if (paths.length === 0)
    throw wrongCall(`The skill ${skill} is given in code, so it has no files to change.`);
  const files = paths.map((path) => ({ path, before: readText(settings.dir, path) ?? "" }));
  const asRead = (text: string) => text.replaceAll("\r\n", "\n");
  const asStored = (text: string, like: string) =>
    like.includes("\r\n") ? asRead(text).replaceAll("\n", "\r\n") : text;

  return inquire(company.setup, trace, {
    system: MENDING_PROMPT,
    record: (room) =>
      files.map(({ path, before }) => `The file ${posix.basename(path)}:\n${asRead(before)}\n\n`).join("") +
      recordText(trace, room),
    schema: mendingSchema,
    async use({ cause, edits }) {
      if (edits.length === 0) throw new CadreError("declined", `No change to ${skill} was drafted: ${cause}`);
      const changes = files.map((file) => ({ ...file, after: file.before }));
      for (const { file, find, replace } of edits) {
        const change = changes.find(({ path }) => posix.basename(path) === posix.basename(file));
        if (!change) return `${file} is not one of the files shown.`;
        const parts = change.after.split(asStored(find, change.before));
        if (parts.length !== 2) return `"${find}" stands in ${file} ${parts.length - 1} times, not once.`;
        change.after = parts.join(asStored(replace, change.before));
      }
      if (changes.every(({ before, after }) => before === after)) return "The edits change nothing.";
      const job = { skill, inputs: trace.inputs, ...(!plan && { request: trace.task }) };
      const tried = await trial(company, trace, changes, job);
      return typeof tried === "string"
        ? tried
        : { ...tried, notes: [`The model's reason: ${cause}`, ...tried.notes] };
    },
  });
}

/** Drafts, checks and replays a skill or a change to one, and stores it for a person to decide on. */
export async function draft(engine: Engine, runId: string, { from, name }: DraftOptions): Promise<Draft> {
  const { company } = engine;
  const row = await rowOf(engine, runId);
  if (row.status !== "succeeded" && row.status !== "failed")
    throw wrongCall(`The run ${runId} is ${row.status}. Learn from one that has succeeded or failed.`);
  const trace = await traceOf(engine, row, from);
  // The draft is made against the files as they are now.
  await company.reload();
  named("agent", trace.agent, company.setup.organisation.agents);
  const failed = row.status === "failed" ? trace.skill : undefined;
  if (failed && name !== undefined)
    throw wrongCall(`The run failed, so the draft changes ${failed} and takes no name.`);
  const tried = await company.using(() =>
    failed ? fromFailure(company, trace, failed) : fromSuccess(company, trace, name),
  );
  return shelve(engine, { runId, kind: failed ? "change" : "new", agent: trace.agent, ...tried });
}
