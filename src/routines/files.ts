import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { CadreError } from "../core/errors.js";
import { agentFiles } from "../org/agent-files.js";
import { Documents } from "../org/document.js";
import { listFolder } from "../org/folder.js";
import type { Source } from "../org/load.js";
import { readSkills } from "../org/skills.js";
import type { Company } from "../runs/company.js";

/** A file by its path from the organisation's folder. `before` is null if there is none yet. */
export interface Change {
  path: string;
  before: string | null;
  after: string;
}

/** The loader reads no larger file. */
const MAX_MIRRORED_BYTES = 2 * 2 ** 20;

/** The text exactly as it is stored, line ends and byte order mark included. */
export function readText(dir: string, path: string): string | null {
  if (!existsSync(join(dir, path))) return null;
  const bytes = readFileSync(join(dir, path));
  const text = bytes.toString();
  if (Buffer.from(text).equals(bytes)) return text;
  throw new CadreError("invalid_files", `${path}  Save the file as UTF-8, so that it can be changed.`);
}

export const agentFile = (dir: string, name: string): string | undefined =>
  agentFiles(dir).find((agent) => agent.name === name)?.file;

/** The paths of a skill's SKILL.md and, if it has them, its steps. Empty if there is no such folder. */
export function skillFiles(dir: string, name: string): string[] {
  const entry = readSkills(listFolder(dir).skills, [], new Documents(dir)).get(name);
  return [entry?.document, entry?.stepsDocument].flatMap((document) => document?.name ?? []);
}

/** Each file is replaced in one move, through its link if it is one, and keeps its mode. */
export function writeChanges(dir: string, changes: readonly Change[]): void {
  for (const { path, after } of changes.filter((change) => change.before !== change.after)) {
    const exists = existsSync(join(dir, path));
    const file = exists ? realpathSync(join(dir, path)) : join(dir, path);
    const temporary = join(dirname(file), `.${basename(file)}.${process.pid}`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(temporary, after, { mode: exists ? statSync(file).mode : undefined });
    renameSync(temporary, file);
  }
}

/** Copies the folders on the way to `paths`, and links to all others. Secrets and state are left out. */
function mirror(from: string, to: string, paths: readonly string[][]): void {
  mkdirSync(to, { recursive: true });
  const names = readdirSync(from).filter((name) => !/^\.(env|cadre$|git$)/.test(name));
  const isSkill = paths.some((path) => path.length === 1 && /^skill\.md$/i.test(path[0] ?? ""));
  for (const name of names) {
    const [source, target] = [join(from, name), join(to, name)];
    const stats = statSync(source, { throwIfNoEntry: false });
    const below = paths.filter(([first]) => first === name).map((path) => path.slice(1));
    if (stats?.isFile() && stats.size <= MAX_MIRRORED_BYTES) writeFileSync(target, readFileSync(source));
    else if (!stats?.isDirectory()) continue;
    else if (below.length > 0) mirror(source, target, below);
    // A skill bundles only what lies inside its own folder.
    else if (isSkill && !/^\.|^(node_modules|venv)$/.test(name))
      cpSync(source, target, { recursive: true, dereference: true });
    else symlinkSync(source, target, "junction");
  }
}

/** Gives `work` the organisation as it would be with the changes made, in a folder that is removed afterwards. */
export async function withChanges<T>(
  { source, setup }: Company,
  changes: readonly Change[],
  work: (source: Source) => Promise<T>,
): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), "cadre-draft-"));
  try {
    const paths = changes.map(({ path }) => path.split("/"));
    mirror(setup.settings.dir, dir, paths);
    writeChanges(dir, changes);
    return await work({ ...source, dir, env: setup.settings.env });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
