import { symlinkSync } from "node:fs";
import { mkdir, mkdtemp, readdir, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { CadreError } from "../../core/errors.js";
import { asText, type Json, type JsonObject, shorten } from "../../core/json.js";
import type { Skill } from "../../core/organisation.js";
import type { ToolResult } from "../../core/tool.js";
import { sandboxed, sandboxWorks } from "../../servers/sandbox.js";
import { Child } from "../child.js";
import { packagesOf } from "../packages/installed.js";
import { checkSyntax, layOut, scriptFault } from "./folder.js";
import { converse, type Fault, type ScriptCall } from "./protocol.js";

const MAX_FILES = 10_000;

export interface ScriptJob {
  skill: Skill;
  inputs: JsonObject;
  /** The user lets this script run where there is no sandbox. */
  trusted: boolean;
  /** The organisation's folder, where the skill's packages are. */
  dir?: string;
  timeoutMs: number;
  /** The script's working directory, and the one place where it may leave files. */
  outDir: string;
  signal: AbortSignal;
  /**
   * Makes a call for the script. A CadreError that is not final becomes an exception in the script.
   * Any other rejection ends the script, and is what `runScript` rejects with.
   */
  serve(call: ScriptCall): Promise<Json>;
}

/** Runs a skill's entry script to its end. Unless aborted, it settles only when no call is in flight. */
export async function runScript(job: ScriptJob): Promise<ToolResult> {
  const { skill } = job;
  const { entry } = skill;
  job.signal.throwIfAborted();
  if (entry === undefined || !Object.hasOwn(skill.files, entry)) {
    throw new CadreError("invalid_files", `The skill "${skill.name}" has no entry script.`);
  }
  if (!job.trusted && !sandboxWorks()) {
    const cause = `The skill "${skill.name}" runs a script, and there is no working sandbox (bubblewrap) here.`;
    const advice = "If you trust it with all that you can do, list it under scripts.trust in cadre.yaml.";
    throw new CadreError("script_untrusted", `${cause} ${advice}`);
  }
  await mkdir(job.outDir, { recursive: true });
  const outDir = await realpath(job.outDir);
  const root = await realpath(await mkdtemp(join(tmpdir(), "cadre-script-")));
  try {
    const ending = await converse(start(await layOut(skill, entry, root), root, outDir, job), job);
    if ("failed" in ending) {
      if (ending.failed.message.startsWith("SyntaxError")) await checkSyntax(skill, entry);
      throw explain(skill, entry, root, ending.failed);
    }
    return { output: ending.output, text: asText(ending.output), files: await filesIn(outDir, skill, entry) };
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

function start(argv: string[], root: string, outDir: string, { dir, skill }: ScriptJob): Child {
  const packages = packagesOf(dir ?? root, [skill.name]);
  for (const modules of Object.values(packages.moved)) symlinkSync(modules, join(root, "node_modules"));
  const { command, args } = sandboxWorks()
    ? sandboxed(argv, { bin: packages.bin, writable: outDir, readOnly: [root, ...packages.readOnly] })
    : { command: argv[0] ?? "", args: argv.slice(1) };
  const env = { PATH: [...packages.bin, process.env.PATH].join(delimiter), HOME: root, LANG: "C.UTF-8" };
  return new Child(command, args, { cwd: outDir, env, stdio: ["ignore", "pipe", "pipe", "pipe"] });
}

/** Names the innermost place that is in the skill's own files. */
function explain(skill: Skill, entry: string, root: string, { message, stack }: Fault): CadreError {
  const folder = `${root}/skill/`;
  const places = stack.split(folder).slice(1);
  const [, file, line] = places.map((place) => /^([^:\n]+):(\d+)/.exec(place)).find(Boolean) ?? [];
  const text = message.replaceAll(`file://${folder}`, "").replaceAll(folder, "").replaceAll("ts.mjs", "ts");
  return scriptFault(skill, file ? `${file}:${line}` : entry, shorten(text, 3000));
}

/** Only plain files are kept, since a link that the script made could point at any file of ours. */
async function filesIn(outDir: string, skill: Skill, entry: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [outDir];
  for (const folder of folders) {
    for (const item of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, item.name);
      if (item.isDirectory()) folders.push(path);
      else if (item.isFile()) files.push(path);
      else await rm(path);
    }
    if (files.length + folders.length > MAX_FILES + 1) {
      throw scriptFault(skill, entry, `it left more than ${MAX_FILES} files and folders.`);
    }
  }
  return files.sort();
}
