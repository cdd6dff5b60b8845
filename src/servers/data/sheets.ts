import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type Options, parse } from "csv-parse";
import type { Cell } from "./columns.js";
import { decimalPoint, type Reading } from "./readings.js";

/** A grid of cells as it was saved, titles and all. `rows` starts from the top each time. */
export interface Sheet {
  name: string;
  rows(): AsyncIterable<Cell[]> | Iterable<Cell[]>;
  /** What the file's form suggests about its numbers. */
  habits: Reading[];
}

const MAX_XLSX_BYTES = 20_000_000;
const MAX_ROW_BYTES = 2_000_000;

export function openSheets(path: string): Promise<Sheet[]> {
  return /\.xlsx$/i.test(path) ? openWorkbook(path) : openCsv(path);
}

async function openWorkbook(path: string): Promise<Sheet[]> {
  if ((await stat(path)).size > MAX_XLSX_BYTES)
    throw new Error("it is over 20 MB. Save it as CSV, which has no limit.");
  const { default: readWorkbook } = await import("read-excel-file/node");
  const sheets = await readWorkbook(path).catch((error: Error) => {
    throw new Error(
      `it is not a readable workbook (${error.message}). Save it again as XLSX, without a password.`,
    );
  });
  return sheets
    .filter(({ data }) => data.length > 0)
    .sort((a, b) => Number(isCover(a.data)) - Number(isCover(b.data)))
    .map(({ sheet, data }) => ({
      name: sheet,
      habits: [],
      rows: () => data.map((row) => row.map(workbookCell)),
    }));
}

/** A sheet of titles and remarks, which must not take the file's name from the table behind it. */
function isCover(rows: unknown[][]): boolean {
  const filled = rows.map((row) => row.filter((cell) => cell !== null).length);
  return rows.length <= 10 && filled.every((count) => count < 2);
}

function workbookCell(value: unknown): Cell {
  if (!(value instanceof Date)) return typeof value === "number" ? value : String(value ?? "").trim();
  // A workbook stores time as a fraction of a day, which lands a hair beside the second.
  return new Date(Math.round(value.getTime() / 1000) * 1000).toISOString().slice(0, 19);
}

async function openCsv(path: string): Promise<Sheet[]> {
  const delimiter = await findDelimiter(path);
  async function* rows() {
    let row = 0;
    for await (const record of records(path, { delimiter })) {
      row++;
      if (record.some((cell) => cell.includes("\uFFFD") || cell.includes("\0"))) {
        throw new Error(`row ${row} is not UTF-8 text. Save the file as "CSV UTF-8".`);
      }
      yield record.map((cell) => cell.trim().replace(/^="(.*)"$/, "$1"));
    }
  }
  // Where the comma is the decimal mark, spreadsheets separate with semicolons.
  return [{ name: "", rows, habits: delimiter === "," ? [decimalPoint] : [] }];
}

function records(path: string, options: Options): AsyncIterable<string[]> {
  const parser = parse({
    bom: true,
    ltrim: true,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: MAX_ROW_BYTES,
    ...options,
  });
  // A fault in either stream reaches whoever iterates over the parser.
  return pipeline(createReadStream(path), parser, () => {});
}

/** The separator that splits the most of the first rows into the same number of cells. */
async function findDelimiter(path: string): Promise<string> {
  const start = await buffer(createReadStream(path, { end: 65_535 }));
  const present = [",", ";", "\t", "|"].filter((delimiter) => start.includes(delimiter));
  if (present.length < 2) return present[0] ?? ",";
  let best = { delimiter: ",", rows: 0, width: 0 };
  for (const delimiter of present) {
    const counts = new Map<number, number>();
    try {
      for await (const { length } of records(path, { delimiter, to: 60, skip_empty_lines: true })) {
        const rows = (counts.get(length) ?? 0) + 1;
        counts.set(length, rows);
        const better = rows > best.rows || (rows === best.rows && length > best.width);
        if (length > 1 && better) best = { delimiter, rows, width: length };
      }
    } catch {
      // Quotes need not pair up under a wrong separator. A real fault is met again when the rows are read.
    }
  }
  return best.delimiter;
}
