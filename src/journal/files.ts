import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { hashText, type Json } from "../core/json.js";
import type { Store } from "../core/store.js";
import type { ActiveRun } from "./place.js";

const FILE = "!file:";
const LARGEST_SHARED_BYTES = 64 * 2 ** 20;

/** Where a run keeps the files that have no other home. `prune` removes it with the run. */
export const runFolder = (dir: string, runId: string): string =>
  join(dir, ".cadre", "files", "runs", encodeURIComponent(runId));

/** A path inside the organisation's folder is stored from there, since the folder may move or be another machine's. */
export function portablePath(dir: string, file: string): string {
  const inside = relative(dir, resolve(dir, file));
  return inside.startsWith("..") ? file : inside;
}

/** Returns the paths to record. Where machines share no disk, the files' bytes go into the store as well. */
export async function keepFiles(run: ActiveRun, files: readonly string[]): Promise<string[]> {
  const { dir } = run.settings;
  const paths = files.map((file) => portablePath(dir, file));
  for (const path of run.store.shared ? paths : []) {
    const file = resolve(dir, path);
    const found = await stat(file).catch(() => undefined);
    const bytes =
      found?.isFile() &&
      found.size <= LARGEST_SHARED_BYTES &&
      (await readFile(file, "base64").catch(() => false as const));
    if (typeof bytes !== "string") continue;
    const id = `file-${hashText(bytes, 24)}`;
    run.writer.draft.results.push([id, JSON.stringify({ output: bytes })]);
    run.records.put(FILE + path, { id });
  }
  return paths;
}

async function holds(file: string, id: string): Promise<boolean> {
  const bytes = await readFile(file, "base64").catch(() => undefined);
  return bytes !== undefined && `file-${hashText(bytes, 24)}` === id;
}

async function fetchTo(store: Store, runId: string, id: string, file: string): Promise<string> {
  if (await holds(file, id)) return file;
  const { output } = JSON.parse((await store.result(runId, id)) ?? "{}") as { output: string };
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, output, "base64");
  return file;
}

const idOf = (record: Json | undefined) => (record as { id: string } | undefined)?.id;

/** Puts the files that a run made on other machines where its later steps expect them. */
export async function restoreFiles({ store, id, settings, records }: ActiveRun): Promise<void> {
  for (const [key, record] of store.shared ? records.entries() : []) {
    const path = key.slice(FILE.length);
    if (key.startsWith(FILE) && !isAbsolute(path))
      await fetchTo(store, id, idOf(record) ?? "", resolve(settings.dir, path));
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
    const id = idOf(shared?.get(FILE + path));
    const here = id === undefined || (await holds(file, id));
    openable.push(
      here ? file : await fetchTo(store, runId, id, join(runFolder(dir, runId), id, basename(path))),
    );
  }
  return openable;
}
