import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { localeTag } from "../formats.js";
import { sqlName } from "./query.js";

const SEPARATORS: Record<string, string> = { comma: ",", semicolon: ";", tab: "\t", bar: "|" };

const word = <Word extends string>(...words: [Word, ...Word[]]) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, `write ${words.join(" or ")}`));
const list = z.string().transform((text) =>
  (text.match(/\s*["“][^"”]*["”]|[^,，、;]+/g) ?? []).map((item) =>
    item
      .trim()
      .replace(/^["“]|["”]$/g, "")
      .toLowerCase(),
  ),
);
const columns = list.transform((names) => names.map(sqlName));

const schema = z
  .object({
    locale: z.string().transform(localeTag).pipe(z.string("write a locale such as en-US or de-DE")),
    separator: z
      .string()
      .transform((text) => SEPARATORS[text.toLowerCase()] ?? text)
      .refine((text) => text.length === 1, "write comma, semicolon, tab, bar or one character"),
    sheet: z.string(),
    header: z
      .string()
      .regex(/^[1-9]\d*( ?[-–] ?[1-9]\d*)?$/, "write a row's number, such as 3, or a range, such as 3-4")
      .transform((text) => text.split(/[-–]/).map(Number))
      .transform((rows) => ({ first: Math.min(...rows), last: Math.max(...rows) })),
    hidden_rows: word("keep", "skip"),
    keep_rows: list,
    skip_rows: list,
    fill_down: columns,
    text_columns: columns,
    credit: word("negative", "positive"),
  })
  .partial();

type Values = z.output<typeof schema>;

/** How to read one file, or one of its sheets. `file` is where the settings are kept, for messages to name. */
export type Settings = Values & { file: string; section?: string };

export interface FileSettings extends Settings {
  /** What is set for one sheet alone, by the sheet's name in SQL. */
  sheets: Record<string, Values>;
}

/** The settings of `data/sales.csv` are the lines of `data/sales.settings.txt`, which outlives each new export. */
export async function readSettings(dir: string, spreadsheet: string): Promise<FileSettings> {
  const file = spreadsheet.replace(/\.\w+$/, ".settings.txt");
  const settings: FileSettings = { file, sheets: {} };
  if (!existsSync(join(dir, file))) return settings;
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(readFileSync(join(dir, file)), { defaultEncoding: "utf-8" });
  let section: Values = settings;
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const line = written.trim().replace(/^["“]([^"”]*|.*:.*)["”]$/, "$1");
    if (line === "" || line.startsWith("#")) continue;
    if (/^\[.+\]$/.test(line)) {
      section = settings.sheets[sqlName(line)] ?? {};
      settings.sheets[sqlName(line)] = section;
      continue;
    }
    const fault = (advice: string) => new Error(`line ${index + 1} of ${file} is "${line}": ${advice}.`);
    const [, name = "", value] = /^([^:：=]+)[:：=]\s*(.+)$/.exec(line) ?? [];
    const key = sqlName(name) as keyof Values;
    if (!Object.hasOwn(schema.shape, key)) {
      const names = Object.keys(schema.shape).join(", ").replaceAll("_", " ");
      throw fault(`write a setting, a colon and a value. The settings are ${names}`);
    }
    const { data, error } = schema.shape[key].safeParse(value);
    if (error) throw fault(error.issues[0]?.message ?? "");
    const earlier = section[key];
    Object.assign(section, { [key]: Array.isArray(earlier) ? earlier.concat(data as string[]) : data });
  }
  return settings;
}

/** Lines above the first `[Sheet]` are about the main sheet. Of them, only the locale holds for the others too. */
export function settingsFor({ sheets, ...top }: FileSettings, sheet: string, isMain: boolean): Settings {
  const shared = isMain ? top : { file: top.file, locale: top.locale, section: sheet };
  return { ...shared, ...sheets[sqlName(sheet)] };
}

/** The end of a sentence that tells a person how to settle a doubt. */
export function advice({ file, section }: Settings, ...lines: string[]): string {
  return `put the line ${lines.map((line) => `"${line}"`).join(" or ")} in ${file}${section ? `, below a line "[${section}]"` : ""}`;
}
