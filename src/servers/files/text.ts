import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const MAX_FILE_BYTES = 20_000_000;
const MAX_CHARACTERS = 1_000_000;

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

/** The kind of image that a file's name says it is, if that is one which models take. */
export const imageKind = (name: string): string | undefined =>
  /\.(png|jpe?g|gif|webp)$/i.exec(name)?.[1]?.toLowerCase().replace("jpg", "jpeg");

export function readImage(place: string): { data: string; mimeType: string } | undefined {
  const kind = imageKind(place);
  const stats = kind ? statSync(place, { throwIfNoEntry: false }) : undefined;
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
  return { data: readFileSync(place, "base64"), mimeType: `image/${kind}` };
}

export const withoutBom = (text: string) => text.replace(/^\uFEFF/, "");

/** Some lines of a file. Numbers go into the text alone, so `content` is always what the file holds. */
export function excerpt(
  whole: string,
  path: string,
  { line = 1, limit = Infinity, numbered }: { line?: number; limit?: number; numbered?: boolean },
) {
  const lines = withoutBom(whole).match(/[^\n]*\n|[^\n]+/g) ?? [];
  if (line > Math.max(1, lines.length)) throw new Error(`${path} has only ${lines.length} lines.`);
  const wanted = lines.slice(line - 1, line - 1 + limit).join("");
  const truncated = wanted.length > MAX_CHARACTERS;
  const content = wanted.slice(0, MAX_CHARACTERS);
  const cut = truncated ? `\n[Cut in line ${line - 1 + content.split("\n").length} of ${lines.length}.]` : "";
  let next = line;
  const shown = numbered ? content.replace(/[^\n]*\n|[^\n]+/g, (each) => `${next++}\t${each}`) : content;
  return { output: { path, content, lineCount: lines.length, truncated }, text: shown + cut };
}

export interface Passage {
  oldText: string;
  newText: string;
  all?: boolean;
}

/** A file's text with one exact passage replaced. */
export function edited(before: string, path: string, { oldText, newText, all }: Passage) {
  // Models write bare line feeds, whatever the file has.
  const crlf = before.includes("\r\n") && !/(?<!\r)\n/.test(before);
  const inKind = (passage: string) => (crlf ? passage.replace(/\r?\n/g, "\r\n") : passage);
  const parts = before.split(inKind(oldText));
  const replacements = parts.length - 1;
  if (replacements === 0)
    throw new Error(`${path} does not hold oldText. Read the file, and copy the passage exactly.`);
  if (replacements > 1 && !all) {
    throw new Error(
      `${path} holds oldText ${replacements} times. Add the lines around it, or set all to true.`,
    );
  }
  if (before.length + replacements * (newText.length - oldText.length) > MAX_FILE_BYTES) {
    throw new Error(`The edit would take ${path} past ${MAX_FILE_BYTES / 1e6} MB.`);
  }
  return { after: parts.join(inKind(newText)), replacements };
}

/** Replaces the file in one move, so that a crash leaves the old text or the new. */
export function writeText(place: string, path: string, text: string | Buffer): void {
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
