import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { suggest } from "../core/errors.js";
import { isObject, shorten } from "../core/json.js";
import type { Skill } from "../core/organisation.js";
import type { Document, Documents } from "./document.js";
import { parseMarkdown } from "./frontmatter.js";
import { checkDefaults, readYaml } from "./plans.js";
import { type Entry, nameIn, originOf, register } from "./register.js";
import { codeSkillSchema, inputsSchema, skillSchema, skillStepsSchema } from "./schemas.js";
import { readSkillText } from "./skill-text.js";
import type { SkillDefinition } from "./source.js";
import { splitTools } from "./tool-names.js";
import { validate } from "./validate.js";

/** Its `tools` are as written and its `files` empty, until an agent turns out to have it. */
export interface SkillEntry extends Entry<Skill> {
  folder?: string;
  /** The files beside SKILL.md, by path from its folder. */
  bundled: string[];
  stepsDocument?: Document;
  inputsDocument?: Document;
}

const isSkillFile = (file: string) => /\/skill\.md$/i.test(file);
/** A name may become a folder's name or an object's key. */
const USABLE_NAME = /^[\p{L}\p{N}][^\p{Cc}/\\]{0,199}$/u;

function firstParagraph(body: string): string {
  const paragraphs = body.replace(/^#+ .*$/gm, "").split(/\n[ \t]*\n/);
  const first = paragraphs.find((paragraph) => /[\p{L}\p{N}]/u.test(paragraph)) ?? body.replace(/^#+ /gm, "");
  return shorten(first.replace(/\s+/g, " ").trim(), 1024);
}

function checkOtherClientsKeys(document: Document, fields: Record<string, unknown>): void {
  if (fields.hooks) {
    document.fault(
      ["hooks"],
      'Cadre cannot honour "hooks", and will not run the skill without that guard.',
      true,
    );
  }
  for (const key of Object.keys(fields)) {
    if (/^(allowed_?tools|tools)$/i.test(key)) {
      document.warn([key], `"${key}" is ignored. Did you mean "allowed-tools"?`, true);
    } else if (key === "disallowed-tools" || (key === "disable-model-invocation" && fields[key] === "true")) {
      document.warn([key], `"${key}" has no effect here: any employee that has the skill may use it.`, true);
    }
  }
}

function entryOf({ document, bundled }: SkillEntry, metadata: unknown): string | undefined {
  if (!isObject(metadata) || typeof metadata.entry !== "string") return undefined;
  const script = posix.normalize(metadata.entry.replaceAll("\\", "/"));
  const scripts = bundled.filter((file) => /\.(ts|js|py)$/.test(file));
  if (scripts.includes(script)) return script;
  const message = `The skill's folder has no .ts, .js or .py file "${script}". ${suggest(script, scripts)}`;
  return document.fault(["metadata", "entry"], message);
}

/** Cadre's own part of a skill, which stands beside SKILL.md so that other clients accept the skill. */
function readPlan(entry: SkillEntry, documents: Documents): Pick<Skill, "inputs" | "plan"> {
  const open = (pattern: RegExp) => {
    const file = entry.bundled.find((name) => pattern.test(name));
    return file ? documents.open(`${entry.folder}/${file}`, false) : undefined;
  };
  const stepsDocument = open(/^steps\.ya?ml$/i);
  const inputsDocument = open(/^inputs\.ya?ml$/i);
  Object.assign(entry, { stepsDocument, inputsDocument });
  const written =
    stepsDocument && validate(stepsDocument, skillStepsSchema, readYaml(documents, stepsDocument));
  const inputs =
    inputsDocument && validate(inputsDocument, inputsSchema, readYaml(documents, inputsDocument));
  if (inputs) checkDefaults(inputsDocument, [], `The skill ${entry.name}`, inputs);
  if (stepsDocument && written?.inputs) {
    checkDefaults(stepsDocument, ["inputs"], `The skill ${entry.name}`, written.inputs);
    if (inputs) stepsDocument.fault(["inputs"], "The inputs are in inputs.yaml too. Keep one of the two.");
  }
  return {
    inputs: inputs ?? written?.inputs ?? {},
    plan: written && { steps: written.steps, output: written.output },
  };
}

function fromFile(file: string, bundled: string[], documents: Documents): SkillEntry {
  const document = documents.open(file, false);
  const folder = posix.dirname(file);
  const folderName = posix.basename(folder);
  const text = documents.text(document);
  const markdown = text === undefined ? undefined : parseMarkdown(document, text, "failsafe");
  const given = nameIn(markdown?.fields, "").trim();
  const name = USABLE_NAME.test(given) ? given : folderName;
  const entry: SkillEntry = { name, document, origin: originOf(file), value: undefined, folder, bundled };
  const fields = markdown && validate(document, skillSchema, markdown.fields ?? {});
  if (!fields) return entry;
  if (!USABLE_NAME.test(name)) document.fault(["name"], "A skill's name starts with a letter or a digit.");
  if (given && given !== folderName) {
    document.warn(["name"], `The skill is known as "${name}"; its name and its folder's name differ.`);
  }
  checkOtherClientsKeys(document, fields);
  const description = fields.description || firstParagraph(markdown.body);
  if (!description) document.fault([], "The skill is empty. Give it a description and instructions.");
  else if (!fields.description) document.warn([], "It has no description, so its first paragraph is used.");
  const script = entryOf(entry, fields.metadata);
  const { inputs: declared, plan } = readPlan(entry, documents);
  if (script && plan) document.fault(["metadata", "entry"], "A skill has a script or steps.yaml, not both.");
  const { text: instructions, inputs: implied } = readSkillText(markdown.body, fields);
  const inputs = script || plan ? declared : { ...implied, ...declared };
  const tools = splitTools(fields["allowed-tools"]);
  return {
    ...entry,
    value: { name, description, instructions, tools, inputs, plan, entry: script, files: {} },
  };
}

function fromCode(definition: SkillDefinition, index: number, documents: Documents): SkillEntry {
  const document = documents.open(`skills[${index}]`);
  const name = nameIn(definition, document.name);
  const entry = { name, document, origin: "code", value: undefined, bundled: [], stepsDocument: document };
  const fields = validate(document, codeSkillSchema, { ...definition });
  if (!fields) return entry;
  const { description, instructions = "", inputs = {}, steps, output } = fields;
  checkDefaults(document, ["inputs"], `The skill ${name}`, inputs);
  const tools = splitTools(fields["allowed-tools"]);
  const plan = steps && { steps, output };
  return { ...entry, value: { name, description, instructions, tools, inputs, plan, files: {} } };
}

/** Each SKILL.md with the files of its folder. A folder that is linked into two places counts once. */
function skillFolders(files: string[], documents: Documents): Map<string, string[]> {
  const byFolder = new Map(files.filter(isSkillFile).map((file) => [posix.dirname(file), file]));
  const bundles = new Map([...byFolder.values()].map((file) => [file, [] as string[]]));
  const strays = new Set<string>();
  for (const file of files) {
    let owned = false;
    for (let folder = posix.dirname(file); folder !== "."; folder = posix.dirname(folder)) {
      const skillFile = byFolder.get(folder);
      owned ||= skillFile !== undefined;
      if (skillFile && skillFile !== file) bundles.get(skillFile)?.push(file.slice(folder.length + 1));
    }
    if (!owned && /(?<!\/readme)\.md$|\/steps\.ya?ml$/i.test(file)) strays.add(file);
  }
  for (const file of strays)
    documents.open(file, false).fault("", "A skill is a folder that holds a SKILL.md.");
  const seen = new Set<string>();
  for (const [folder, file] of byFolder) {
    const real = realpathSync.native(join(documents.dir, folder));
    if (seen.has(real)) bundles.delete(file);
    seen.add(real);
  }
  return bundles;
}

export function readSkills(files: string[], definitions: SkillDefinition[], documents: Documents) {
  return register("skill", [
    ...definitions.map((definition, index) => fromCode(definition, index, documents)),
    ...[...skillFolders(files, documents)].map(([file, bundled]) => fromFile(file, bundled, documents)),
  ]);
}
