// Under a lead's `forEach`, an employee is shown one row of stand-ins, such as ROW_NAME, and makes its call for that row.
// A small model copies these as it would copy data, where it never writes a handle.
import { dataIn, type Reader, rowsIn } from "../core/data.js";
import { asText, isObject, type Json, mapStrings } from "../core/json.js";
import { handleOf } from "../core/references.js";
import type { Brief } from "./brief.js";
import { shapeOf } from "./preview.js";

interface StandIn {
  column: string;
  word: string;
  /** The word as it is shown. That of an address has to look like one, or a model makes an address up in its place. */
  shown: string;
  handle: string;
}

const DOMAIN = "@example.com";

/** One for each column of the brief's rows, and none if it has no rows. */
export function standInsOf({ rows: input, inputs }: Brief, reader: Reader): StandIn[] {
  const table = input === undefined ? null : (inputs[input] ?? null);
  const columns = shapeOf(table, reader)?.columns;
  if (input === undefined || !columns) return [];
  const rows = rowsIn(dataIn(table, reader)) ?? [];
  const taken = new Set<string>();
  return (columns.length > 0 ? columns : [undefined]).map((column, index) => {
    const parts = (column ?? "value").toUpperCase().match(/[\p{L}\p{N}]+/gu) ?? [`${index + 1}`];
    let word = ["ROW", ...parts].join("_");
    while (taken.has(word)) word += `_${index + 1}`;
    taken.add(word);
    const isAddress = (row: Json) => /^\S+@\S+$/.test(asText(column && isObject(row) ? row[column] : row));
    return {
      column: column ?? "value",
      word,
      shown: rows.some(isAddress) ? word + DOMAIN : word,
      handle: handleOf(["each", input, ...(column === undefined ? [] : [column])]),
    };
  });
}

/** `value` with a handle in place of each stand-in. One that is followed by a bracket is SQL, as in ROW_NUMBER(). */
export function withHandles<Value extends Json>(value: Value, standIns: StandIn[]): Value {
  if (standIns.length === 0) return value;
  const handles = new Map(standIns.map(({ word, handle }) => [word, handle]));
  const words = [...handles.keys()].sort((a, b) => b.length - a.length).join("|");
  const bare = String.raw`(?<!\w)(${words})(?![\w(])(?:${DOMAIN.replace(".", "\\.")})?`;
  const pattern = new RegExp(String.raw`\$?\{\{\s*${bare}\s*\}\}|${bare}`, "gu");
  return mapStrings(value, (text) =>
    text.replace(pattern, (_, braced?: string, word?: string) => handles.get(braced ?? word ?? "") ?? ""),
  ) as Value;
}

/** A stand-in or a blank such as `{{ price }}` that nothing would fill in, if `text` holds one. */
export const strayStandIn = (text: string): string | undefined =>
  /\b(?:(?:[A-Z]+_){0,5}ROW_[A-Z_]+|(?:[A-Z]+_){1,5}ROW)\b(?!\()|(?<!\$)\{\{[^{}]{1,80}\}\}/.exec(text)?.[0];
