import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { isCadreError } from "../core/errors.js";
import { hashText } from "../core/json.js";
import type { Store } from "../core/store.js";
import { type ActiveRun, flag, type Place } from "./place.js";
import { readResult } from "./results.js";

const FILE = "!file:";
const LARGEST_SHARED_MB = 64;

/** Where a run keeps the files that have no other home. `prune` removes it with the run. */
export const runFolder = (dir: string, runId: string): string =>
  join(dir, ".cadre", "files", "runs", encodeURIComponent(runId));

/** A path inside the organisation's folder is stored from there, since the folder may move or be another machine's. */
export function portablePath(dir: string, file: string): string {
  const inside = relative(dir, resolve(dir, file));
  return inside === ".." || inside.startsWith(`..${sep}`) ? resolve(dir, file) : inside;
}

/** A file as a run left it. `id` names the result that holds its bytes. */
interface Kept {
  id: string;
  modifiedAt: number;
}

const idOf = (base64: string) => `file-${hashText(base64, 24)}`;

function warn(run: ActiveRun, message: string): void {
  const agent = run.organisation.agents[run.job.agent ?? run.organisation.director];
  flag({ run, step: "", agent } as Place, message);
}

/** Returns the paths to record. Where machines share no disk, the files' bytes go into the store as well. */
export async function keepFiles(run: ActiveRun, files: readonly string[]): Promise<string[]> {
  const { dir } = run.settings;
  const paths = files.map((file) => portablePath(dir, file));
  for (const path of run.store.shared ? paths : []) {
    const file = resolve(dir, path);
    const found = await stat(file).catch(() => undefined);
    if (!found?.isFile()) continue;
    const fits = found.size <= LARGEST_SHARED_MB * 2 ** 20;
    const bytes = fits ? await readFile(file, "base64").catch(() => undefined) : undefined;
    if (bytes === undefined) {
      const reason = fits ? "cannot be read" : `is larger than ${LARGEST_SHARED_MB} MB`;
      warn(run, `${path} ${reason}, so only the worker that made it has it.`);
      continue;
    }
    const id = idOf(bytes);
    run.writer.draft.results.push([id, JSON.stringify({ output: bytes })]);
    run.records.put<Kept>(FILE + path, { id, modifiedAt: found.mtimeMs });
  }
  return paths;
}

async function holds(file: string, { id }: Kept): Promise<boolean> {
  const bytes = await readFile(file, "base64").catch(() => undefined);
  return bytes !== undefined && idOf(bytes) === id;
}

/** The file appears whole, since another run or request may be reading it. */
async function fetchTo(store: Store, runId: string, { id, modifiedAt }: Kept, file: string): Promise<void> {
  const { output } = await readResult(store, runId, id);
  const draft = join(dirname(file), `.${randomUUID()}.part`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(draft, output as string, "base64");
  await utimes(draft, new Date(), new Date(modifiedAt));
  await rename(draft, file);
}

/** As on one disk, the later write to a path stands. */
async function restore(run: ActiveRun, path: string, kept: Kept): Promise<void> {
  const file = resolve(run.settings.dir, path);
  if (await holds(file, kept)) return;
  const found = await stat(file).catch(() => undefined);
  if (!found || found.mtimeMs <= kept.modifiedAt) return fetchTo(run.store, run.id, kept, file);
  warn(run, `${path} has changed since this run wrote it, and its later steps see the newer file.`);
}

/** Puts the files that a run made on other machines where its later steps expect them. */
export async function restoreFiles(run: ActiveRun): Promise<void> {
  for (const [key, record] of run.store.shared ? [...run.records.entries()] : []) {
    const path = key.slice(FILE.length);
    if (!key.startsWith(FILE) || isAbsolute(path)) continue;
    await restore(run, path, record as unknown as Kept).catch((error) => {
      if (isCadreError(error)) throw error;
      warn(run, `${path} could not be put on the worker that took this run over: ${error.code}.`);
    });
  }
}

/** Paths on this machine at which a run's files can be opened. */
export async function openablePaths(
  store: Store,
  runId: string,
  dir: string,
  paths: readonly string[],
): Promise<string[]> {
  const shared = store.shared && paths.length > 0 ? await store.records(runId, FILE) : undefined;
  const openable: string[] = [];
  for (const path of paths) {
    const file = resolve(dir, path);
    const kept = shared?.get(FILE + path) as Kept | undefined;
    if (!kept || (await holds(file, kept))) {
      openable.push(file);
      continue;
    }
    const copy = join(runFolder(dir, runId), kept.id, basename(path));
    if (!(await holds(copy, kept))) await fetchTo(store, runId, kept, copy);
    openable.push(copy);
  }
  return openable;
}
