import { z } from "zod";
import type { Row } from "../markdown-table.js";

export interface Table {
  columns: string[];
  rows: Row[];
  /** The rows are only the first of a longer result. */
  truncated: boolean;
}

const MAX_ROWS = 100_000;
const MAX_COLUMNS = 1000;

const record = z.record(z.string(), z.unknown());
const result = z.looseObject({
  columns: z.array(z.string()).optional(),
  headings: z.array(z.string()).optional(),
  rows: z.array(z.union([record, z.array(z.unknown())])).max(MAX_ROWS),
  truncated: z.boolean().optional(),
});

export const tableInput = z
  .union([result, z.array(record).max(MAX_ROWS)], {
    error: "Give a query's whole output, or a list of objects with one for each row",
  })
  .describe("A query's whole output, or a list of row objects");

export function toTable(input: z.output<typeof tableInput>): Table {
  const given: z.output<typeof result> = Array.isArray(input) ? { rows: input } : input;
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
  const table = { columns, rows, truncated: given.truncated ?? false };
  return given.headings ? renamed(table, given.headings) : table;
}

function renamed({ columns, rows, truncated }: Table, headings: string[]): Table {
  if (headings.length !== columns.length || new Set(headings).size !== headings.length) {
    throw new Error(`headings must hold one different name for each column: ${columns.join(", ")}.`);
  }
  const rename = (row: Row) => Object.fromEntries(columns.map((column, at) => [headings[at], row[column]]));
  return { columns: headings, rows: rows.map(rename), truncated };
}

export function cellText(value: unknown): string {
  if (Array.isArray(value)) return value.map(cellText).join(", ");
  return value == null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Whether a column's numbers name things, and so are neither charted nor given thousands separators. */
export function isIdentifier(column: string): boolean {
  return /(^|[\W_])(id|no|number|code|sku|zip|phone|year|week|month)$|^(#|order|invoice|issue)$|[号码年]$|年份/i.test(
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

/** One format for a column of numbers, so that their digits line up. Only long fractions are rounded. */
export function numberFormat(values: number[]): (value: number) => string {
  const needs = (digits: number) => values.some((value) => Number(value.toFixed(digits)) !== value);
  const rounded = needs(4);
  const money = needs(0) && values.some((value) => Math.abs(value) >= 100);
  const digits = rounded ? 2 : ([0, 1, 2, 3].find((n) => !needs(n) && !(money && n === 1)) ?? 4);
  const fixed = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
  return (value) => (rounded && Math.abs(value) < 1 ? small : fixed).format(value);
}

/** The room that text takes, in Latin letters. A Chinese character takes two. */
export function textWidth(text: string): number {
  return text.length + (text.match(/[\u2e80-\ud7af\uff00-\uff60]/g)?.length ?? 0);
}
