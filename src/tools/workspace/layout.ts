// What a command finds in its box: a copy of the organisation's folder, the skills' files, and the run's own.
import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { copyFile, mkdir, readFile, stat, symlink, utimes, writeFile } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import type { Skill } from "../../core/organisation.js";
import type { Workspace } from "../../core/workspace.js";
import type { Entry, Fence } from "../../servers/files/fence.js";

export const HOME = "/home/agent";
/** Many skills name their own scripts by this path. */
export const skillFolder = (name: string): string => `${HOME}/.claude/skills/${name}`;

/** Skills expect these to be there. Those in /mnt are where Claude's and ChatGPT's own sandboxes have results put. */
const EXPECTED = ["/tmp", "/var/tmp", "/mnt/data", "/mnt/user-data/outputs"];

const MOST_COPIED_BYTES = 64 * 2 ** 20;
const MOST_COPIED_ENTRIES = 5000;
/** Bubblewrap takes 9,000 arguments, and each mount needs three. */
const MOST_MOUNTS = 1000;
/** Folders that tools fill. They are shown and never copied or kept. */
export const GENERATED = /^(node_modules|\.?venv|__pycache__|\.(pytest|mypy|ruff)_cache)$/;
/** Older than any file that a command writes. */
const LONG_AGO = new Date("2000-01-01");

/** A file on disk, or the bytes of a skill's file. */
export type Origin = string | Buffer;

export interface Layout {
  /** By absolute path in the box. */
  files: Map<string, Origin>;
  folders: string[];
  links: string[];
  /** Shown read-only in their place, with `hidden` covered. */
  shown: string[];
  hidden: string[];
  /** The names at the top of the folder that are too large to copy. */
  tooLarge: string[];
}

export const isInside = (folder: string, path: string): boolean => `${path}${sep}`.startsWith(folder + sep);

export const bytesOf = async (origin: Origin): Promise<Buffer> =>
  typeof origin === "string" ? readFile(origin) : origin;

/** A checkout on Windows gives scripts line ends that no shell accepts. */
function skillFile(path: string, base64: string): Buffer {
  const bytes = Buffer.from(base64, "base64");
  const runs = path.endsWith(".sh") || bytes.subarray(0, 2).toString() === "#!";
  return runs ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1") : bytes;
}

/** The skills' files in their own folders and in the working one, where only `scripts/` goes over the user's. */
function skillFiles(skills: Skill[], dir: string): [string, Origin][] {
  return skills.flatMap(({ name, files }) =>
    Object.entries(files).flatMap(([path, base64]) => {
      const yields = !path.startsWith("scripts/") && existsSync(join(dir, path));
      const bytes = skillFile(path, base64);
      return [skillFolder(name), ...(yields ? [] : [dir])].map((folder): [string, Origin] => [
        join(folder, path),
        bytes,
      ]);
    }),
  );
}

/** What lies over the user's files, by absolute path. A user's file that was written later shows through. */
export async function overlay({ skills, made }: Workspace, dir: string): Promise<Map<string, Origin>> {
  const files = new Map(skillFiles(skills, dir));
  const modified = async (file: string) => (await stat(file).catch(() => undefined))?.mtimeMs ?? 0;
  for (const { path, file } of made) {
    const place = resolve(dir, path);
    const theirs = isInside(dir, place) ? await modified(place) : 0;
    if ((await modified(file)) > theirs) files.set(place, file);
  }
  return files;
}

const sizeOf = ({ kind, absolute }: Entry) =>
  kind === "file" ? (lstatSync(absolute, { throwIfNoEntry: false })?.size ?? 0) : 0;

/** Each name at the top of the folder is copied whole, smallest first, or else shown read-only. */
export async function planLayout(workspace: Workspace, fence: Fence): Promise<Layout> {
  const folders = [
    fence.root,
    ...EXPECTED,
    ...workspace.folders.map(({ path }) => resolve(fence.root, path)),
  ];
  const layout: Layout = { files: new Map(), folders, links: [], shown: [], hidden: [], tooLarge: [] };
  const isGenerated = ({ kind, path }: Entry) =>
    kind === "folder" && GENERATED.test(path.split("/").at(-1) ?? "");
  const show = (entry: Entry) => {
    if (layout.shown.length >= MOST_MOUNTS) return;
    layout.shown.push(entry.absolute);
    // A link cannot be covered. What it leads to is covered in its own place, or is not shown at all.
    for (const { kind, absolute } of fence.walk(entry.absolute, () => true))
      if (kind === "private" && !lstatSync(absolute).isSymbolicLink()) layout.hidden.push(absolute);
  };
  const trees = [...fence.walk(fence.root, () => false)].map((top) => {
    const enters = top.kind === "folder" && !isGenerated(top);
    const entries = [top, ...(enters ? fence.walk(top.absolute, (name) => !GENERATED.test(name)) : [])];
    const bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
    return { top, entries, share: Math.max(bytes / MOST_COPIED_BYTES, entries.length / MOST_COPIED_ENTRIES) };
  });
  let used = 0;
  for (const { top, entries, share } of trees.sort((a, b) => a.share - b.share)) {
    used += share;
    if (used > 1 && (top.kind === "file" || top.kind === "folder")) {
      layout.tooLarge.push(top.path);
      show(top);
      continue;
    }
    for (const entry of entries) {
      if (isGenerated(entry)) show(entry);
      else if (entry.kind === "folder") layout.folders.push(entry.absolute);
      else if (entry.kind === "link") layout.links.push(entry.absolute);
      else if (entry.kind === "file") layout.files.set(entry.absolute, entry.absolute);
    }
  }
  for (const [place, origin] of await overlay(workspace, fence.root))
    if (!layout.shown.some((shown) => isInside(shown, place))) layout.files.set(place, origin);
  return layout;
}

/** Fills the box. Returns when each file was last changed, by which `changes.ts` tells what the command touched. */
export async function fill(root: string, { files, folders, links }: Layout): Promise<Map<string, number>> {
  const stamps = new Map<string, number>();
  // A file may be unreadable, may have gone, or may have the name of another layer's folder.
  const passOver = (error: NodeJS.ErrnoException) => {
    if (!["EACCES", "ENOENT", "EEXIST", "EISDIR", "ENOTDIR", "EROFS"].includes(error.code ?? "")) throw error;
  };
  async function place(path: string, origin: Origin): Promise<void> {
    const target = join(root, path);
    const modified = typeof origin === "string" ? (await stat(origin)).mtime : LONG_AGO;
    await (typeof origin === "string"
      ? copyFile(origin, target)
      : writeFile(target, origin, { mode: 0o755 }));
    await utimes(target, modified, modified);
    stamps.set(path, (await stat(target)).mtimeMs);
  }
  for (const folder of new Set([...folders, ...[...files.keys()].map(dirname)]))
    await mkdir(join(root, folder), { recursive: true }).catch(passOver);
  for (const [path, origin] of files) await place(path, origin).catch(passOver);
  // Links come last, since from out here an absolute one would lead into our own file system.
  for (const link of links) await symlink(readlinkSync(link), join(root, link)).catch(passOver);
  return stamps;
}
