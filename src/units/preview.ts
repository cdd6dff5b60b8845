import { dataIn, jsonIn, type Reader, rowsIn } from "../core/data.js";
import { isObject, type Json, shorten } from "../core/json.js";

const MOST_COLUMNS = 30;

export function preview(text: string, length: number): string {
  return text.length <= length ? text : `${shorten(text, length)}\n[The start of ${text.length} characters.]`;
}

/** The columns and the number of rows of the table that a value is, cites, or prints in Markdown. */
export function shapeOf(value: Json, reader: Reader): { count: number; columns: string[] } | undefined {
  const rows = rowsIn(dataIn(value, reader));
  if (rows)
    return {
      count: rows.length,
      columns: Object.keys(isObject(rows[0]) ? rows[0] : {}).slice(0, MOST_COLUMNS),
    };
  const [heading, , ...lines] = typeof value === "string" ? (value.match(/^\|.*\|$/gm) ?? []) : [];
  return heading && lines.length > 0
    ? {
        count: lines.length,
        columns: heading
          .split(/\s*\|\s*/)
          .slice(1, -1)
          .slice(0, MOST_COLUMNS),
      }
    : undefined;
}

/** The words that follow the last table or cited data in a text, where a conclusion often stands. */
function closingWords(value: Json, reader: Reader, length: number): string {
  if (typeof value !== "string" || jsonIn(value) !== value) return "";
  let tail = value.slice(-length).replace(/^[\udc00-\udfff]/, "");
  for (const cited of reader.citedBy(value)) tail = tail.split(reader.textOf(cited).slice(-20)).at(-1) ?? "";
  return tail.replace(/^[\s\S]*\|(\n|$)/, "").trim();
}

/** A value in about `length` characters: whole if it fits, and else its start and its shape. */
export function startOf(value: Json, length: number, reader: Reader, text = reader.textOf(value)): string {
  const shape = text.length > length && shapeOf(value, reader);
  if (!shape) return preview(text, length);
  const columns = shape.columns.length > 0 ? `, with the columns ${shape.columns.join(", ")}` : "";
  return `${preview(text, length)}\n[It has ${shape.count} rows${columns}.]`;
}

/** Another agent's report in about `length` characters: its start, its shape and its closing words. */
export function glimpse(value: Json, length: number, reader: Reader, text = reader.textOf(value)): string {
  const tail = text.length > length ? closingWords(value, reader, Math.floor(length / 3)) : "";
  return startOf(value, length - tail.length, reader, text) + (tail && `\n[It ends:] ${tail}`);
}

/** A model may as well type a table of up to this many rows. */
const TYPED_ROWS = 3;

/** A line to follow a printed table. Small models retype one, wrongly, unless they are told here not to. */
export function adviceOn(value: Json, path: string, reader: Reader): string {
  const isTable = (shapeOf(value, reader)?.count ?? 0) > TYPED_ROWS && /^\|/m.test(reader.textOf(value));
  return isTable ? `\n[To give this table, write \${{ ${path} }} in place of its rows.]` : "";
}
