// What a command has left behind, and how it becomes the run's.
import { chmod, copyFile, lstat, mkdir, readdir, readFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { CadreError } from "../../core/errors.js";
import { isPrivate } from "../../servers/files/fence.js";
import { bytesOf, GENERATED, isInside, type Layout } from "./layout.js";

const MOST_FILES = 2000;
const MOST_FOLDERS = 200;
/** Besides the working folder, skills leave their results in these. */
export const ALSO_KEPT = ["/tmp", "/mnt"];

export interface Changes {
  /** Absolute paths in the box. */
  written: string[];
  removed: string[];
  /** The new folders that hold nothing. */
  empty: string[];
  /** Every folder that is there. */
  folders: Set<string>;
}

interface Found {
  path: string;
  kind: "file" | "folder" | "empty";
}

/** The plain files and the folders in the places that are kept. No link is followed, as it would lead into our own file system. */
async function* entriesIn(
  root: string,
  places: string[],
  mounts: string[],
  folder = "/",
): AsyncGenerator<Found> {
  await chmod(join(root, folder), 0o700);
  const entries = await readdir(join(root, folder), { withFileTypes: true });
  yield { path: folder, kind: entries.length > 0 ? "folder" : "empty" };
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const onTheWay = places.some((place) => isInside(path, place));
    const kept = places.some((place) => isInside(place, path)) && !isPrivate(entry.name);
    if (mounts.includes(path)) continue;
    if (entry.isFile() && kept) yield { path, kind: "file" };
    else if (entry.isDirectory() && (onTheWay || (kept && !GENERATED.test(entry.name))))
      yield* entriesIn(root, places, mounts, path);
  }
}

export async function findChanges(
  root: string,
  dir: string,
  { files, shown, folders: given }: Layout,
  stamps: Map<string, number>,
  diskMb: number,
): Promise<Changes> {
  const places = [dir, ...ALSO_KEPT];
  const gone = new Set([...stamps.keys()].filter((path) => places.some((place) => isInside(place, path))));
  const written: string[] = [];
  const [known, folders, empty] = [new Set(given), new Set<string>(), [] as string[]];
  let bytes = 0;
  for await (const { path, kind } of entriesIn(root, places, shown)) {
    if (kind === "empty" && !known.has(path) && empty.length < MOST_FOLDERS) empty.push(path);
    if (kind !== "file") {
      folders.add(path);
      continue;
    }
    gone.delete(path);
    const { mtimeMs, size, mode } = await lstat(join(root, path));
    if (stamps.get(path) === mtimeMs) continue;
    // A sparse file takes no room in the box, and would take all of it here.
    bytes += size;
    if (bytes > diskMb * 2 ** 20 || written.length === MOST_FILES) {
      const message = `The command's files were not kept: it may leave ${MOST_FILES} files and ${diskMb} MB.`;
      throw new CadreError("tool_failed", message);
    }
    await chmod(join(root, path), (mode & 0o777) | 0o600);
    const origin = files.get(path);
    if (!origin || !(await bytesOf(origin)).equals(await readFile(join(root, path)))) written.push(path);
  }
  return { written: written.sort(), removed: [...gone], empty, folders };
}

/** A file's name in the workspace: relative if it is in the working folder. */
export const nameOf = (dir: string, path: string): string =>
  isInside(dir, path) ? relative(dir, path) : path;

/** Copies files into a new folder of the run's. They never change there, so a crash or a retry can spoil none. */
export async function keep(
  root: string,
  paths: string[],
  placeOf: (path: string) => string,
): Promise<string[]> {
  const kept: string[] = [];
  for (const path of paths) {
    const file = placeOf(path);
    await mkdir(dirname(file), { recursive: true });
    await copyFile(join(root, path), file);
    kept.push(file);
  }
  return kept;
}
