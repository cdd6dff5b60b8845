import { type Json, mapStrings } from "../../core/json.js";
import { type Path, pathsIn } from "../../core/references.js";

const REFERENCE = /(\$\{\{[^{}]{0,300}\}\})/;
const DATE = /(?<!\d)\d{4}-\d\d-\d\d(?!\d)/g;

/** `text` as Liquid that gives exactly `text`. */
export const escaped = (text: string): string => text.replace(/\$\{\{|\{%/g, (mark) => `\${{ "${mark}" }}`);

export const escapedValue = (value: Json): Json => mapStrings(value, escaped);

export function reference([root, ...keys]: Path): string {
  const part = (key: string | number) =>
    /^\d+$/.test(String(key)) ? `[${key}]` : /^\d|^-|-$/.test(String(key)) ? `["${key}"]` : `.${key}`;
  return `\${{ ${root}${keys.map(part).join("")} }}`;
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

export const datesIn = (text: string): string[] => text.match(DATE) ?? [];

/** The parts of a result that a planner could have copied, and that next week's result will not share. */
export function marksOf(text: string, value: Json): string[] {
  const fields = (each: Json): string[] =>
    typeof each !== "object" || each === null
      ? []
      : Object.values(each).flatMap((field) =>
          typeof field === "string" && !Array.isArray(each) && field.length > 2 ? field : fields(field),
        );
  const figures = (text.match(/[\p{L}\p{N}][\p{L}\p{N}_.-]*[\p{L}\p{N}]/gu) ?? []).filter((word) =>
    /\d/.test(word),
  );
  const marks = [text.trim(), ...figures, ...fields(value).filter((field) => text.includes(field))];
  return [...new Set(marks)].filter(Boolean);
}

/** Whether `mark` stands in `text`, other than inside a longer word or number. */
export function mentions(text: string, mark: string): boolean {
  const literal = mark.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`(?<![A-Za-z\\d])${literal}(?![A-Za-z\\d])`).test(text);
}
