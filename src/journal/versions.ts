/*
 * A version is a file's content at one moment. Its id is the hash of that content, and its copy is never changed,
 * so a run can tell whether a file is still the one that it wrote or that a person approved, and can still send it.
 */
import { randomUUID } from "node:crypto";
import { existsSync, type Stats } from "node:fs";
import { mkdir, readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { hashText } from "../core/json.js";
import type { Store } from "../core/store.js";
import { attachable } from "../servers/mail/attachments.js";
import type { ActiveRun } from "./context.js";
import type { KeptFile } from "./kinds.js";
import { readResult } from "./results.js";

type Run = Pick<ActiveRun, "id" | "settings" | "store" | "writer">;

export const LARGEST_COPY_MB = 64;
/** File systems keep times as coarsely as this, so a file's times say nothing of changes in its last moments. */
const TICK_MS = 2000;

/** Where a run keeps the files that have no other home. `prune` removes it with the run. */
export const runFolder = (dir: string, runId: string): string =>
  join(dir, ".cadre", "files", "runs", encodeURIComponent(runId));

/** A path inside the organisation's folder is stored from there, since the folder may move or be another machine's. */
export function portablePath(dir: string, file: string): string {
  const inside = relative(dir, resolve(dir, file));
  return inside === ".." || inside.startsWith(`..${sep}`) ? resolve(dir, file) : inside;
}

const idOf = (base64: string) => `file-${hashText(base64, 24)}`;

export async function holds(file: string, { id }: Pick<KeptFile, "id">): Promise<boolean> {
  const bytes = await readFile(file, "base64").catch(() => undefined);
  return bytes !== undefined && idOf(bytes) === id;
}

/** Writes a draft and renames it, since another run or request may be reading the file. */
async function put(file: string, base64: string, modifiedAt = Date.now()): Promise<void> {
  const draft = join(dirname(file), `.${randomUUID()}.part`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, base64, "base64");
  await utimes(draft, new Date(), new Date(modifiedAt));
  await rename(draft, file);
}

export async function fetchTo(
  store: Store,
  runId: string,
  kept: Partial<KeptFile>,
  file: string,
): Promise<void> {
  await put(file, (await readResult(store, runId, kept.id ?? "")).output as string, kept.modifiedAt);
}

export const copyPath = (dir: string, runId: string, id: string, path: string): string =>
  portablePath(dir, join(runFolder(dir, runId), id, basename(path)));

/** Where a version's copy is on this machine. Undefined if it has none, or `prune` has removed it. */
export async function openCopy(
  store: Store,
  runId: string,
  dir: string,
  kept: Pick<KeptFile, "id" | "copy">,
) {
  const file = kept.copy && resolve(dir, kept.copy);
  if (!file || existsSync(file)) return file;
  return store.shared ? fetchTo(store, runId, kept, file).then(() => file) : undefined;
}

const seen = new WeakMap<object, Map<string, KeptFile>>();
const stateOf = ({ ino, size, mtimeMs, ctimeMs }: Stats) => [ino, size, mtimeMs, ctimeMs].join("-");

/**
 * The version that a file has now, or undefined if it is no file. `keep` makes its copy in the run's folder, and
 * in the store where machines share no disk. A file that is too large or is closed to agents gets no copy, and is
 * known by its size and time. One that a tool has `reported` as its work goes to the store wherever it is.
 */
export async function versionOf(
  run: Run,
  path: string,
  { keep = false, reported = false } = {},
): Promise<KeptFile | undefined> {
  const { dir } = run.settings;
  const file = resolve(dir, path);
  const found = await stat(file).catch(() => undefined);
  if (!found?.isFile()) return undefined;
  // The rows of a batch often share one attachment, which is then read once.
  const known = seen.get(run) ?? new Map<string, KeptFile>();
  seen.set(run, known);
  const state = `${stateOf(found)}:${path}`;
  const earlier = known.get(state);
  if (earlier && (earlier.copy || !keep)) return earlier;
  const settled = Date.now() - found.ctimeMs > TICK_MS;
  const open = await attachable(dir, path).catch(() => undefined);
  const readable = found.size <= LARGEST_COPY_MB * 2 ** 20 && (open || (reported && run.store.shared));
  const content = readable ? await readFile(open?.place ?? file, "base64").catch(() => undefined) : undefined;
  const id = content === undefined ? `unread-${hashText(stateOf(found), 24)}` : idOf(content);
  const version: KeptFile = { id, path, bytes: found.size, modifiedAt: found.mtimeMs };
  if (keep && content !== undefined) {
    version.copy = copyPath(dir, run.id, id, path);
    if (run.store.shared && !known.has(id))
      run.writer.draft.results.push([id, JSON.stringify({ output: content })]);
    if (open && !existsSync(resolve(dir, version.copy))) await put(resolve(dir, version.copy), content);
    known.set(id, version);
  }
  if (settled && open) known.set(state, version);
  return version;
}

/** No run's id begins with `_`, and `prune` clears such a folder. */
const WRITERS = "_writers";
const noteFor = (dir: string, path: string) => join(runFolder(dir, WRITERS), hashText(path, 24));

/** Notes that a run put this version in place, so that other runs can tell it from a person's edit. */
export async function noteWriter(dir: string, path: string, id: string): Promise<void> {
  if (isAbsolute(path)) return;
  await mkdir(runFolder(dir, WRITERS), { recursive: true });
  await writeFile(noteFor(dir, path), id);
}

export const wasWrittenByRun = async (dir: string, path: string, id: string): Promise<boolean> =>
  (await readFile(noteFor(dir, path), "utf8").catch(() => "")) === id;
