import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const MAX_FILE_BYTES = 20_000_000;

/** `path` is what messages call the file at `place`. A BOM is kept. */
export function readText(place: string, path: string): string {
  if (!existsSync(place)) throw new Error(`There is no file ${path}. The list tool shows what there is.`);
  const stats = statSync(place);
  if (!stats.isFile()) throw new Error(`${path} is not a file. The list tool shows what a folder holds.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new Error(`${path} is over ${MAX_FILE_BYTES / 1e6} MB, too large to open as text.`);
  const bytes = readFileSync(place);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error(`${path} is not UTF-8 text. If it is text, save it as UTF-8.`);
  return bytes.toString();
}

export const withoutBom = (text: string) => text.replace(/^\uFEFF/, "");

/** Replaces the file in one move, so that a crash leaves the old text or the new. */
export function writeText(place: string, path: string, text: string): void {
  const old = existsSync(place) ? statSync(place) : undefined;
  if (path.endsWith("/") || (old && !old.isFile()))
    throw new Error(`${path} is not a file. Name a file to write.`);
  if (old && !(old.mode & 0o200)) throw new Error(`${path} is marked read-only.`);
  try {
    mkdirSync(dirname(place), { recursive: true });
  } catch (cause) {
    throw new Error(`The folder for ${path} cannot be made. A file may have its name.`, { cause });
  }
  const draft = join(dirname(place), `.${randomUUID()}.tmp`);
  try {
    writeFileSync(draft, text, { mode: old?.mode ?? 0o666 });
    renameSync(draft, place);
  } finally {
    rmSync(draft, { force: true });
  }
}
