import { CadreError } from "./errors.js";
import { parseJson } from "./find-json.js";
import { isObject, type Json, type JsonObject, shorten } from "./json.js";

/** What a run knows of a value beyond its JSON. */
export interface Reader {
  /** How the value reads: a table as its tool printed it. */
  textOf(value: Json): string;
  /** The results that a report cites between its words. */
  citedBy(value: Json): Json[];
}

/** The list or object that a text spells out as JSON, or else the value itself. */
export const jsonIn = (value: Json): Json =>
  (typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value) : undefined) ?? value;

/** The data that a text stands for: its JSON, or the one list or object that its words are written around. */
export function dataIn(value: Json, reader: Reader): Json {
  if (typeof value !== "string") return value;
  const [only, other] = reader
    .citedBy(value)
    .map((cited) => (cited === value ? cited : dataIn(cited, reader)))
    .filter((cited) => typeof cited === "object" && cited !== null);
  return only !== undefined && other === undefined ? only : jsonIn(value);
}

/** The rows of a list or a table. A table is an object with `rows`, or with one list of objects. */
export function rowsIn(data: Json): Json[] | undefined {
  if (!isObject(data)) return Array.isArray(data) ? data : undefined;
  if (Array.isArray(data.rows)) return data.rows;
  const lists = Object.values(data).filter((field) => Array.isArray(field));
  const [only, other] = lists.length === 1 ? lists : lists.filter((list) => isObject(list[0]));
  if (other !== undefined || !only?.every(isObject)) return undefined;
  // An empty list in a record, such as its tags, is no table. A search that found nothing says so with a count.
  const isRecord =
    only.length === 0 &&
    !Object.values(data).includes(0) &&
    Object.values(data).some((field) => typeof field === "string");
  return isRecord ? undefined : only;
}

export const notAList = (value: Json): CadreError =>
  new CadreError(
    "bad_reference",
    `forEach needs a list, and got ${shorten(JSON.stringify(value), 80)}. For a table, use its \`rows\`.`,
  );

/** Whether a tool says that it left rows or text out of this result, for want of room. */
export const isCutShort = (data: Json): boolean =>
  isObject(data) && [data.truncated, data.isTruncated, data.is_truncated].includes(true);

const MORE = /^(more|has_?more|has_?next_?page|incomplete_?results|next_?(cursor|page_?token))$/i;

/** Whether a result says, in one of the usual ways, that it is one page of several. */
export const hasMore = (data: JsonObject): boolean =>
  Object.entries(data).some(
    ([key, value]) =>
      MORE.test(key) && (value === true || (typeof value === "string" && value !== "" && /next/i.test(key))),
  );

/** The results that a reference's path goes through on the way to a list. */
export function holdersOf(path: (string | number)[], scope: object, reader: Reader): Json[] {
  const passed: Json[] = [];
  let value = scope as Json;
  for (const key of path) {
    const data = dataIn(value, reader);
    if (typeof data !== "object" || data === null) return [];
    passed.push(data);
    value = Reflect.get(data, key) ?? null;
  }
  // The scope and its `inputs` hold a person's own names, which say nothing of a list.
  return Array.isArray(value) ? passed.slice(path[0] === "item" ? 1 : 2) : [];
}

export const cutShort = (rows: number): CadreError =>
  new CadreError(
    "bad_reference",
    `The list was cut short after ${rows} rows, so others would be left out. Find fewer rows or columns.`,
  );

/** The rows that work is to be done for. Throws unless they are all there. */
export function everyRow(value: Json, reader: Reader): Json[] {
  const data = dataIn(value, reader);
  const rows = rowsIn(data ?? []);
  if (!rows) throw notAList(value);
  if (isCutShort(data) || (isObject(data) && hasMore(data))) throw cutShort(rows.length);
  return rows;
}
