import { stat } from "node:fs/promises";
import { isAbsolute, join, resolve, sep } from "node:path";
import { isCadreError } from "../core/errors.js";
import type { Agent } from "../core/organisation.js";
import type { Store } from "../core/store.js";
import { type ActiveRun, flag } from "./context.js";
import { type KeptFile, keys } from "./kinds.js";
import { readRecords } from "./records.js";
import {
  copyPath,
  fetchTo,
  holds,
  LARGEST_COPY_MB,
  noteWriter,
  openCopy,
  portablePath,
  runFolder,
  versionOf,
} from "./versions.js";

type Run = Pick<
  ActiveRun,
  "id" | "job" | "organisation" | "settings" | "store" | "writer" | "records" | "redact"
>;

function warn(run: Run, message: string): void {
  const agent = run.organisation.agents[run.job.agent ?? run.organisation.director] as Agent;
  flag({ run, step: "", agent }, message);
}

/** The files that came with a run's request or earlier in its thread: the run that holds each, and its place here. */
export function attachedFiles(run: Pick<Run, "id" | "job" | "settings" | "records">) {
  const own = (run.job.attachments ?? []).map((file) => ({ ...file, runId: run.id }));
  const earlier = run.records.get(keys.opening())?.attached ?? [];
  return [...own, ...earlier].map(({ name, id = "", runId: holder }) => ({
    name,
    id,
    holder,
    file: join(runFolder(run.settings.dir, run.id), id, name),
  }));
}

/** Records the version of each file that the run has just written, with a copy. Returns the paths to record. */
export async function keepFiles(run: Run, files: readonly string[]): Promise<string[]> {
  const { dir } = run.settings;
  const { shared } = run.store;
  const paths = files.map((file) => portablePath(dir, file));
  for (const path of paths) {
    // No other run writes in this run's folder, so a copy of what is there serves only other machines.
    const isPrivate = resolve(dir, path).startsWith(runFolder(dir, run.id) + sep);
    if (isPrivate && !shared) continue;
    const version = await versionOf(run, path, { keep: true, reported: true });
    if (version?.copy) {
      run.records.put(keys.file(path), version);
      if (!isPrivate) await noteWriter(dir, path, version.id);
    } else if (version && shared) {
      const fits = (version.bytes ?? 0) <= LARGEST_COPY_MB * 2 ** 20;
      const reason = fits ? "cannot be read" : `is larger than ${LARGEST_COPY_MB} MB`;
      warn(run, `${path} ${reason}, so only the worker that made it has it.`);
    }
  }
  return paths;
}

/** Puts the run's version of a file in place, unless the one on this disk is newer. */
async function restore(run: Run, path: string, kept: KeptFile): Promise<void> {
  const { dir } = run.settings;
  const file = resolve(dir, path);
  if (await holds(file, kept)) return;
  const found = await stat(file).catch(() => undefined);
  if (found && found.mtimeMs > kept.modifiedAt)
    return warn(run, `${path} has changed since this run wrote it, and its later steps see the newer file.`);
  await fetchTo(run.store, run.id, kept, file);
  await noteWriter(dir, path, kept.id);
}

/** Puts the files that a run made on other machines where its later steps expect them. */
export async function restoreFiles(run: Run): Promise<void> {
  for (const { name = "", value } of run.store.shared ? run.records.all(keys.file) : []) {
    const { path = name } = value;
    if (isAbsolute(path)) continue;
    await restore(run, path, value).catch((error) => {
      if (isCadreError(error)) throw error;
      warn(run, `${path} could not be put on the worker that took this run over: ${error.code}.`);
    });
  }
}

/** A file that somebody has deleted stays gone. Only among machines can it be missing for another reason. */
async function needsCopy({ shared }: Store, file: string, kept: KeptFile): Promise<boolean> {
  const found = await stat(file).catch(() => undefined);
  if (!found) return shared;
  return !(found.mtimeMs === kept.modifiedAt && found.size === kept.bytes) && !(await holds(file, kept));
}

/** Paths on this machine at which a run's files can be opened, as the run left them. */
export async function openablePaths(
  store: Store,
  runId: string,
  dir: string,
  paths: readonly string[],
): Promise<string[]> {
  const records = paths.length > 0 ? await readRecords(store, runId, keys.file) : undefined;
  const openable: string[] = [];
  for (const path of paths) {
    const file = resolve(dir, path);
    const kept = records?.get(keys.file(path));
    const moved = kept && (await needsCopy(store, file, kept));
    const copy =
      moved && (await openCopy(store, runId, dir, { copy: copyPath(dir, runId, kept.id, path), ...kept }));
    openable.push(copy || file);
  }
  return openable;
}
