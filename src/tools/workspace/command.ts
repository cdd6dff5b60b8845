import { existsSync, readdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { CadreError } from "../../core/errors.js";
import type { ToolResult } from "../../core/tool.js";
import { newStore, scriptTimeoutMs, type Workspace, workspaceStore } from "../../core/workspace.js";
import { Fence } from "../../servers/files/fence.js";
import { proxyVariables } from "../../servers/remote/proxy.js";
import { type Sandbox, sandboxWorks } from "../../servers/sandbox.js";
import { packagesOf } from "../packages/installed.js";
import { type Box, newBox } from "./box.js";
import { type Changes, findChanges, keep, nameOf } from "./changes.js";
import { fill, HOME, isInside, type Layout, planLayout, skillFolder } from "./layout.js";

const DEFAULTS = { memoryMb: 2048, diskMb: 1024 };
const MOST_NAMED = 20;
const USER = "agent";
/** What git needs to read history. The rest of `.git` may hold a remote's password. */
const GIT_PARTS = ["HEAD", "index", "objects", "refs", "packed-refs", "shallow"];

export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

const listed = (names: string[]) =>
  names.slice(0, MOST_NAMED).join(", ") +
  (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "");

function sandboxFor(
  { settings, skills, made, given, grant }: Workspace,
  dir: string,
  layout: Layout,
): Sandbox {
  const packages = packagesOf(settings.dir, skills.map(({ name }) => name).reverse());
  // A model is told where the run's files are stored, and may well use those paths.
  const stored = [...made.map(({ file }) => workspaceStore(file)), ...given];
  const history = grant.git && existsSync(join(dir, ".git/HEAD")) ? readdirSync(join(dir, ".git")) : [];
  const git = history.filter((part) => GIT_PARTS.includes(part)).map((part) => join(dir, ".git", part));
  return {
    ...packages,
    readOnly: [...new Set([...layout.shown, ...packages.readOnly, ...git, ...stored])],
    hidden: layout.hidden,
    network: grant.network,
    cwd: "/",
  };
}

/** The variables go in the script and not among bubblewrap's arguments, which every user of the machine can read. */
function scriptFor(
  { settings, skills, grant }: Workspace,
  { prefix }: Box,
  dir: string,
  cwd: string,
  command: string,
) {
  const passed = Object.entries(settings.env).filter(([name]) => grant.variables?.includes(name));
  const last = skills.at(-1);
  const variables = {
    HOME: prefix + HOME,
    USER,
    TMPDIR: `${prefix}/var/tmp`,
    CLAUDE_PROJECT_DIR: prefix + dir,
    CLAUDE_PLUGIN_ROOT: `${prefix}${HOME}/.claude`,
    ...(last && { CLAUDE_SKILL_DIR: prefix + skillFolder(last.name) }),
    CI: "1",
    NO_COLOR: "1",
    MPLBACKEND: "Agg",
    npm_config_update_notifier: "false",
    ...(grant.network && proxyVariables(settings.env)),
    ...Object.fromEntries(passed),
  };
  const exported = Object.entries(variables).map(([name, value = ""]) => `${name}=${quoted(value)}`);
  // It is one line, so that bash's messages number the command's own lines.
  return `export ${exported.join(" ")} PATH="$PATH:${prefix}${HOME}/bin"; cd ${quoted(prefix + cwd)} || exit; ${command}\n`;
}

async function furnish({ root }: Box): Promise<void> {
  for (const folder of ["/etc", `${HOME}/bin`]) await mkdir(join(root, folder), { recursive: true });
  // Programs ask who is running them, and some stop if there is no answer.
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  await writeFile(join(root, "etc/passwd"), `${USER}:x:${user}:${group}::${HOME}:/bin/bash\n`);
  await writeFile(join(root, "etc/group"), `${USER}:x:${group}:\n`);
  // Skills say `python`, which many systems do not have.
  await writeFile(join(root, HOME, "bin/python"), '#!/bin/sh\nexec python3 "$@"\n', { mode: 0o755 });
}

/** What the model must know of the command's files, so that it claims no change that was not made. */
function notesOn({ written, removed }: Changes, dir: string, layout: Layout, stderr: string): string[] {
  const theirs = (paths: string[]) =>
    paths.filter((path) => isInside(dir, path) && existsSync(path)).map((path) => nameOf(dir, path));
  const [changed, missed] = [theirs(written), theirs(removed)];
  const blocked = stderr.includes("Read-only file system") ? layout.tooLarge : [];
  return [
    changed.length > 0 &&
      `Only this run's copy of ${listed(changed)} has changed. To change the user's own, call files.write with "from".`,
    missed.length > 0 && `The user's own ${listed(missed)} cannot be removed or moved from here.`,
    blocked.length > 0 && `These are too large to copy, and so are read-only: ${listed(blocked)}.`,
  ].filter((note) => note !== false);
}

/** Runs a bash command in a copy of the workspace. What it writes becomes the run's, and nothing else changes. */
export async function runCommand(
  workspace: Workspace,
  { command, cwd = "." }: { command: string; cwd?: string },
  signal: AbortSignal,
): Promise<ToolResult> {
  if (!workspace.trusted && !sandboxWorks()) {
    throw new CadreError(
      "script_untrusted",
      "There is no working sandbox (bubblewrap) here. If you trust this agent or its skill with all that you can do, list it under scripts.trust in cadre.yaml.",
    );
  }
  const { memoryMb, diskMb } = { ...DEFAULTS, ...workspace.settings.scripts };
  const fence = new Fence(workspace.settings.dir);
  const dir = fence.root;
  const layout = await planLayout(workspace, fence);
  const sandbox = sandboxFor(workspace, dir, layout);
  const box = await newBox(sandbox, {
    timeoutMs: scriptTimeoutMs(workspace.settings.scripts),
    memoryMb,
    diskMb,
  });
  try {
    await furnish(box);
    const stamps = await fill(box.root, layout);
    const ending = await box.run(scriptFor(workspace, box, dir, resolve(dir, cwd), command), signal);
    const changes = await findChanges(
      box.root,
      dir,
      { ...layout, shown: sandbox.readOnly ?? [] },
      stamps,
      diskMb,
    );
    const store = newStore(workspace);
    const placeOf = (path: string) => store(nameOf(dir, path));
    const files = await keep(box.root, changes.written, placeOf);
    const touched = new Set([...changes.written, ...changes.removed].map((path) => nameOf(dir, path)));
    const replaces = [
      ...workspace.made.filter(({ path }) => touched.has(path)),
      ...workspace.folders.filter(({ path }) => !changes.folders.has(resolve(dir, path))),
    ].flatMap(({ own, file }) => (own ? file : []));
    const notes = notesOn(changes, dir, layout, ending.stderr);
    const parts = [`Exit status ${ending.exitCode}`, ending.stdout, ending.stderr, ...notes];
    const text = parts.filter(Boolean).join("\n");
    return { output: { ...ending }, text, files, folders: changes.empty.map(placeOf), replaces };
  } finally {
    await box.close();
  }
}
