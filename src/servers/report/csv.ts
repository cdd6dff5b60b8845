import { stringify } from "csv-stringify/sync";
import { cellText, type Table } from "./table.js";

const cell = (value: unknown) => (value == null ? null : typeof value === "number" ? value : cellText(value));

/** Text that a spreadsheet would run as a formula gets an apostrophe. The BOM tells Excel that it is UTF-8. */
export function toCsv({ columns, rows }: Table): Buffer {
  const grid = [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
  const options = { bom: true, record_delimiter: "windows", quoted_match: /[\r\n;\t]/ } as const;
  // The library's own escape_formulas would turn negative numbers into text too.
  const string = (text: string) => text.replace(/^(?=[\t\r]|\s*[-=+@＝＋－＠])/, "'");
  return Buffer.from(stringify(grid, { ...options, cast: { string } }));
}
