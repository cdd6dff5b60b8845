import { z } from "zod";
import { withoutNoise } from "../formats.js";
import type { Row } from "../markdown-table.js";

export interface Table {
  columns: string[];
  rows: Row[];
  /** The rows are only the first of a longer result. */
  truncated: boolean;
  /** What the query said about its figures, such as why they may be wrong. */
  notes: string[];
}

const MAX_ROWS = 100_000;
const MAX_COLUMNS = 1000;

// A model reads this schema four times over on every call, so it holds only what a model may have to write.
// A query's `truncated` and `notes` pass through it, and the limits are checked in code.
const record = z.record(z.string(), z.unknown()).meta({ propertyNames: undefined });
const result = z.looseObject({
  columns: z.array(z.string()).optional(),
  headings: z.array(z.string()).optional(),
  rows: z.array(z.union([record, z.array(z.unknown())])),
});

export const tableInput = z
  .union([result, z.array(record)], {
    error: "Give a query's whole output, or a list of objects with one for each row",
  })
  .describe("A query's whole output, or a list of row objects");

export function toTable(input: z.output<typeof tableInput>): Table {
  const given: z.output<typeof result> = Array.isArray(input) ? { rows: input } : input;
  if (given.rows.length > MAX_ROWS) throw new Error(`A table may have at most ${MAX_ROWS} rows.`);
  const columns = given.columns ?? [...new Set(given.rows.flatMap((row) => Object.keys(row)))];
  if (columns.length > MAX_COLUMNS) throw new Error(`A table may have at most ${MAX_COLUMNS} columns.`);
  const rows = given.rows.map((row, index) => {
    if (!Array.isArray(row)) return row;
    if (row.length === given.columns?.length && new Set(columns).size === row.length) {
      return Object.fromEntries(columns.map((column, at) => [column, row[at]]));
    }
    throw new Error(
      `Row ${index + 1} is a list of ${row.length} values, so columns must hold as many different names.`,
    );
  });
  const stray = rows.length > 0 && columns.find((column) => !rows.some((row) => Object.hasOwn(row, column)));
  if (stray)
    throw new Error(
      `No row has the column "${stray}". The first has: ${Object.keys(rows[0] ?? {}).join(", ")}.`,
    );

  const notes = Array.isArray(given.notes) ? given.notes.map(cellText) : [];
  const table = { columns, rows: rows.map(cleaned), truncated: given.truncated === true, notes };
  return given.headings ? renamed(table, given.headings) : table;
}

function cleaned(row: Row): Row {
  const clean = (value: unknown) => (typeof value === "number" ? withoutNoise(value) : value);
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [column, clean(value)]));
}

function renamed(table: Table, headings: string[]): Table {
  const { columns, rows } = table;
  if (headings.length !== columns.length || new Set(headings).size !== headings.length) {
    throw new Error(`headings must hold one different name for each column: ${columns.join(", ")}.`);
  }
  const rename = (row: Row) => Object.fromEntries(columns.map((column, at) => [headings[at], row[column]]));
  return { ...table, columns: headings, rows: rows.map(rename) };
}

export function cellText(value: unknown): string {
  if (Array.isArray(value)) return value.map(cellText).join(", ");
  return value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Whether a column's numbers name things, and so are neither charted nor given thousands separators. */
export function isIdentifier(column: string): boolean {
  return /(^|[\W_])(id|no|number|code|sku|zip|phone|(?<!(this|last|next|previous|per)[\W_])(year|week|month))$|^(#|order|invoice|issue)$|[号码年]$|年份/i.test(
    column,
  );
}

export function holdsNumbers({ rows }: Table, column: string): boolean {
  const values = rows.map((row) => row[column]).filter((value) => value != null);
  return values.length > 0 && values.every((value) => typeof value === "number");
}

/** `reorder_level` reads as `Reorder level`. */
export function columnLabel(column: string): string {
  return column.replaceAll("_", " ").replace(/^[a-z](?![A-Z])/, (letter) => letter.toUpperCase());
}

/** The room that text takes, in Latin letters. A Chinese character takes two. */
export function textWidth(text: string): number {
  return text.length + (text.match(/[\u2e80-\ud7af\uff00-\uff60]/g)?.length ?? 0);
}
