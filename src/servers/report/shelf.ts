import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import dayjs from "dayjs";
import type { Workspace } from "../server.js";
import { stateFolder } from "../state-folder.js";

/** Today, or the day of an effect's first attempt, so that one sent again after midnight finds its files. */
export function dateOf(dir: string, effectKey: string | undefined): string {
  const today = dayjs().format("YYYY-MM-DD");
  if (!effectKey) return today;
  const record = join(stateFolder(dir), "report-dates", createHash("sha256").update(effectKey).digest("hex"));
  create(record, Buffer.from(today));
  return readFileSync(record, "utf8") || today;
}

/** The usual name of a file: the words of `name`, then the date. */
export function datedName(name: string, date: string): string {
  const words = name
    .toLowerCase()
    .replace(date, "")
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return `${[...(words?.join("-") ?? "report")].slice(0, 50).join("").replace(/-$/, "")}-${date}`;
}

/** Splits a name that the caller chose from its extension, if that is one of `types`. The name is never altered. */
export function chosenName<Type extends string>(
  file: string,
  types: readonly Type[],
): { name: string; type: Type | undefined } {
  const type = types.find((one) => file.toLowerCase().endsWith(`.${one}`));
  const name = file.slice(0, type ? -type.length - 1 : undefined).replace(/^reports\//, "");
  // These are the names that some system refuses, hides or reads as a path.
  const unfit = /[\\/:*?"<>|\p{Cc}]|^[. ]|[. ]$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;
  if (unfit.test(name) || Buffer.byteLength(name) > 200) {
    throw new Error(
      `"${file}" cannot be a file's name in reports/. Give a short name such as "Sales March", with no folder and none of \\ / : * ? " < > |.`,
    );
  }
  return { name, type };
}

/**
 * Saves contents by extension as `reports/<name>`, and returns that stem. A file with other contents
 * moves the name on to `-2`, `-3`…, and one with the same contents is kept, so saving twice leaves one copy.
 * Among machines that share no disk the name ends in a mark of the contents, so that no two reports share one.
 */
export function shelve({ dir, env }: Workspace, name: string, contents: Record<string, Buffer>): string {
  const mark = env.CADRE_SHARED ? `-${markOf(contents)}` : "";
  for (let copy = 1; ; copy++) {
    const stem = `reports/${name}${mark}${copy > 1 ? `-${copy}` : ""}`;
    const files = Object.entries(contents).map(([type, bytes]) => ({
      path: join(dir, `${stem}.${type}`),
      bytes,
    }));
    const free = files.every(({ path, bytes }) => !existsSync(path) || holds(path, bytes));
    if (free && files.every(({ path, bytes }) => create(path, bytes) || holds(path, bytes))) return stem;
  }
}

function markOf(contents: Record<string, Buffer>): string {
  const hash = createHash("sha256");
  for (const bytes of Object.values(contents)) hash.update(bytes);
  return hash.digest("hex").slice(0, 10);
}

function holds(path: string, bytes: Buffer): boolean {
  return existsSync(path) && readFileSync(path).equals(bytes);
}

/** False if the name is taken, also by another process a moment ago. */
function create(path: string, bytes: Buffer): boolean {
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(path, bytes, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
