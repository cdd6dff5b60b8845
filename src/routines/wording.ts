// Writing Liquid that means what a model's text meant, and reading the fixed words out of it.
import { rowsIn } from "../core/data.js";
import { replaceDates } from "../core/dates.js";
import { isObject, type Json, mapStrings } from "../core/json.js";
import { type Path, pathsIn } from "../core/references.js";

const REFERENCE = /(\$\{\{[^{}]{0,300}\}\})/;
const TAG = /(\$\{\{.*?\}\}|\{%.*?%\})/s;

/** In a path, the one row of a list. A run in which the list has more rows, or none, fails there. */
export const ONLY = "|only";

/** `text` as Liquid that gives exactly `text`. */
export const escaped = (text: string): string => text.replace(/\$\{\{|\{%/g, (mark) => `\${{ "${mark}" }}`);

export const escapedValue = (value: Json): Json => mapStrings(value, escaped);

export function expression([root, ...keys]: Path): string {
  const at = keys.indexOf(ONLY);
  if (at >= 0) {
    const [list, rest] = [expression([root ?? "", ...keys.slice(0, at)]), keys.slice(at + 1)];
    const fields = rest
      .join(".")
      .split(ONLY)
      .map((field) => field.replace(/^\.|\.$/g, ""));
    return list + fields.map((field) => (field ? ` | only: "${field}"` : " | only")).join("");
  }
  const part = (key: string | number) =>
    /^\d+$/.test(String(key))
      ? `[${key}]`
      : /^\d|^-|-$|[^\p{L}\p{N}_-]/u.test(String(key))
        ? `["${key}"]`
        : `.${key}`;
  return `${root}${keys.map(part).join("")}`;
}

export const reference = (path: Path): string => `\${{ ${expression(path)} }}`;

/** The path from a list or a table to its rows. */
export function pathToRows(value: Json): Path | undefined {
  if (Array.isArray(value)) return [];
  const rows = rowsIn(value);
  const key = isObject(value) && rows && Object.keys(value).find((field) => value[field] === rows);
  return key ? [key] : undefined;
}

/** A model's path into `value`, as Liquid must write it. Undefined if it leads into a text, which only a model can do. */
export function pathInto(value: Json, [key, ...rest]: Path): Path | undefined {
  if (key === undefined) return [];
  if (typeof value !== "object" || value === null) return undefined;
  const toRows = /^\d+$/.test(String(key)) ? pathToRows(value) : undefined;
  const rows = toRows && rowsIn(value);
  const below = pathInto(Reflect.get(rows ?? value, key) ?? null, rest);
  return below && [...(toRows ?? []), rows?.length === 1 ? ONLY : key, ...below];
}

/** What a model wrote, as its own words and its references. A lone reference loses the space around it. */
export function piecesOf(text: string): (string | Path)[] {
  const pieces: (string | Path)[] = [];
  for (const [index, part] of text.split(REFERENCE).entries()) {
    const [path] = index % 2 === 1 ? pathsIn(part, "model") : [];
    if (path && part === text.trim()) return [path];
    const last = pieces.at(-1);
    if (!path && typeof last === "string") pieces[pieces.length - 1] = last + part;
    else if (part) pieces.push(path ?? part);
  }
  return pieces;
}

/** The parts of a template that every run gives alike, and its references and tags. */
export function partsOf(liquid: string): { words: string[]; tags: string[] } {
  const parts = liquid.split(TAG);
  return { words: parts.filter((_, at) => at % 2 === 0), tags: parts.filter((_, at) => at % 2 === 1) };
}

const inWords = (liquid: string, change: (words: string) => string) =>
  liquid
    .split(TAG)
    .map((part, at) => (at % 2 === 0 ? change(part) : part))
    .join("");

/** For each value that was typed, the expression that stands for it from now on. */
export type Known = ReadonlyMap<string, string>;

export const withDates = (liquid: string, dates: Known): string =>
  inWords(liquid, (words) => replaceDates(words, (date) => dates.get(date) && `\${{ ${dates.get(date)} }}`));

/** Replaces each known value that stands as a word of its own, the longest first. */
export function withValues(liquid: string, known: Known): string {
  const values = [...known.keys()]
    .filter((value) => liquid.includes(value))
    .sort((a, b) => b.length - a.length);
  if (values.length === 0) return liquid;
  const choices = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pattern = new RegExp(`(?<!\\w|\\w[./@-])(?:${choices})(?!\\w|[./@-]\\w)`, "g");
  return inWords(liquid, (words) => words.replace(pattern, (value) => `\${{ ${known.get(value)} }}`));
}

export const isSql = (text: string): boolean =>
  /^\s*(select\s.*\bfrom\s|with\s.*\bselect\s|insert\s+into\s|update\s.*\bset\s|delete\s+from\s)/is.test(
    text,
  );

/** Makes each reference inside the quotes of an SQL statement safe for a value such as O'Brien. */
export function withSqlQuoting(liquid: string): string {
  if (!isSql(liquid)) return liquid;
  let quoted = false;
  const safe = (part: string, at: number) => {
    if (at % 2 === 0) quoted = quoted !== (part.split("'").length % 2 === 0);
    const needsIt =
      at % 2 === 1 && quoted && /^\$\{\{\s*(?!\s|run\.|")/.test(part) && !/\|\s*sql\b|''/.test(part);
    return needsIt ? part.replace(/\s*\}\}$/, " | sql }}") : part;
  };
  return liquid.split(TAG).map(safe).join("");
}

/** The strings of an SQL statement, and the numbers that it compares with. */
export function sqlValuesIn(sql: string): string[] {
  const strings = [...sql.matchAll(/'((?:[^']|'')*)'/g)].map(([, text = ""]) => text.replaceAll("''", "'"));
  const compared = sql
    .replace(/'(?:[^']|'')*'/g, "")
    .match(/(?:[<>=]|\bin\s*\(|\bbetween\b)[\s\d.,-]*(?:and\s+[\d.]+)?/gi);
  return [...strings, ...(compared?.join(" ").match(/\d+(?:\.\d+)?/g) ?? [])];
}
