import { withoutNoise } from "../formats.js";
import type { Row } from "../markdown-table.js";

export type Param = string | number | boolean | null;

export interface Query {
  sql: string;
  params?: Param[] | Record<string, Param> | undefined;
}

export interface Answer {
  columns: string[];
  rows: Row[];
  truncated: boolean;
  /** What was left out of a file or could not be read as its column's type. */
  notes: string[];
  /** The notes which say that a figure in this answer may be wrong. */
  warnings: string[];
  /** Why the query may have found nothing. */
  hints?: string[];
}

/** A few of a column's values. With `allValues`, it has no others. */
export interface Sample {
  values?: unknown[];
  allValues?: boolean;
}

export interface Schema {
  tables: {
    name: string;
    file?: string;
    rowCount?: number;
    columns: ({ name: string; type: string } & Sample)[];
  }[];
  notes: string[];
}

export const MAX_ROWS = 10_000;
export const QUERY_TIMEOUT_MS = 30_000;
// A reply holds its rows twice, and MCP clients refuse a line of more than 10 MB.
const MAX_BYTES = 3_000_000;

/** Takes rows until a limit is reached, and reads no further. */
export function collect(names: string[], values: Iterable<unknown[]>): Omit<Answer, "notes" | "warnings"> {
  const columns = distinct(names);
  const rows: Row[] = [];
  let bytes = 0;
  for (const cells of values) {
    const row = Object.fromEntries(columns.map((column, index) => [column, asJson(cells[index])]));
    bytes += Buffer.byteLength(JSON.stringify(row));
    if (rows.length === MAX_ROWS || bytes > MAX_BYTES) return { columns, rows, truncated: true };
    rows.push(row);
  }
  return { columns, rows, truncated: false };
}

function asJson(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // Fifteen digits are all that a double holds, and a difference of prices has fewer that mean anything.
  if (typeof value === "number" && !Number.isInteger(value))
    return Number(withoutNoise(value).toPrecision(15));
  return value instanceof Uint8Array ? `\\x${Buffer.from(value).toString("hex")}` : value;
}

/** A column of words with up to this many different values shows them all. */
export const MAX_VALUES = 12;

/** What to show of a column's different values. `whole` says that they were drawn from all of its rows. */
export function sample(found: unknown[], whole: boolean): Sample {
  const fits = (value: unknown) => typeof value === "string" && value.length <= 40;
  if (found.length <= MAX_VALUES && found.every(fits)) return { values: found, allValues: whole };
  const values = found.slice(0, 3).map(asJson);
  const cut = (text: string) => (fits(text) ? text : `${[...text].slice(0, 39).join("")}…`);
  return {
    values: values.map((value) => (typeof value === "string" ? cut(value) : value)),
    allValues: false,
  };
}

/** Numbers repeated names: `id`, `id_2`. */
export function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let count = 2; taken.has(free); count++) free = `${name}_${count}`;
    taken.add(free);
    return free;
  });
}

/** `Unit Price (€)` becomes `unit_price`, which SQL takes without quotes. */
export function sqlName(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join("_") ?? "";
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The reserved words that people use as headings. */
const RESERVED =
  /^(add|all|and|as|case|check|default|end|from|group|in|index|limit|not|on|or|order|primary|references|set|table|to|transaction|union|unique|update|user|values|when|where)$/i;

/** A name as it must be written in a query. */
export function spelled(name: string): string {
  return /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name) && !RESERVED.test(name) ? name : quoted(name);
}

/** `shop.sales(sku, "order")`, with each column's type if `types` are given. */
export function signature(table: string, columns: string[], types: string[] = []): string {
  const list = columns.map((column, at) => `${spelled(column)} ${types[at] ?? ""}`.trim());
  return `${table.split(".").map(spelled).join(".")}(${list.join(", ")})`;
}

const TOKEN = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|\$\$[\s\S]*?\$\$|::|(\?\d*|[:@$][\p{L}\p{N}_]+)/gu;

/**
 * Respells `?`, `$1` and `:name` as `$1`, `$2`…, so that one query serves both databases.
 * Values never enter the text.
 */
export function numberPlaceholders({ sql, params = [] }: Query): { sql: string; values: Param[] } {
  const given = new Map(
    Array.isArray(params) ? params.map((v, i) => [`${i + 1}`, v]) : Object.entries(params),
  );
  if (given.size === 0) return { sql, values: [] };
  const used: string[] = [];
  let unnumbered = 0;
  const text = sql.replace(TOKEN, (token, placeholder?: string) => {
    if (!placeholder) return token;
    const key = placeholder === "?" ? `${++unnumbered}` : placeholder.slice(1);
    if (!given.has(key))
      throw new Error(
        `params holds no value for ${placeholder}. It takes a list for ? and $1, or an object for :name.`,
      );
    if (!used.includes(key)) used.push(key);
    return `$${used.indexOf(key) + 1}`;
  });
  if (Array.isArray(params) && used.length < params.length) {
    throw new Error(
      `params holds ${params.length} values, but the query uses ${used.length}. Write ? without quotes where each belongs.`,
    );
  }
  return { sql: text, values: used.map((key) => given.get(key) ?? null) };
}
