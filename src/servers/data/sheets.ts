import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { CsvError, type Options, parse } from "csv-parse";
import type { Cell } from "./columns.js";
import { codePageOf } from "./encoding.js";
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

export function openSheets(path: string, locale: string | undefined): Promise<Sheet[]> {
  return /\.xlsx$/i.test(path) ? openWorkbook(path) : openCsv(path, locale);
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

async function openCsv(path: string, locale: string | undefined): Promise<Sheet[]> {
  const open = await opener(path, locale);
  const delimiter = await findDelimiter(path, open);
  async function* rows() {
    let row = 0;
    try {
      for await (const record of records(open(), { delimiter })) {
        row++;
        if (record.some((cell) => cell.includes("\uFFFD") || cell.includes("\0"))) {
          const other = locale ? "" : ", or set DATA_LOCALE to where it was saved, such as zh-CN or de-DE";
          throw new Error(`row ${row} is not UTF-8 text. Save the file as "CSV UTF-8"${other}.`);
        }
        yield record.map((cell) => cell.trim().replace(/^="(.*)"$/, "$1"));
      }
    } catch (error) {
      if (!(error instanceof CsvError && /QUOTE_NOT_CLOSED|MAX_RECORD_SIZE/.test(error.code))) throw error;
      // The parser names the line where it gave up, which may be far below the quote.
      const fault = `row ${Number(error.records) + 1} opens a quote that is never closed, or is over 2 MB`;
      throw new Error(`${fault}. Inside quotes, write a quote twice.`);
    }
  }
  // Where the comma is the decimal mark, spreadsheets separate with semicolons.
  return [{ name: "", rows, habits: delimiter === "," ? [decimalPoint] : [] }];
}

async function opener(path: string, locale: string | undefined): Promise<() => Readable> {
  const userEncoding = await codePageOf(path, locale);
  if (!userEncoding) return () => createReadStream(path);
  const { DecodeStream } = await import("encoding-sniffer");
  return () => pipeline(createReadStream(path), new DecodeStream({ userEncoding }), () => {});
}

function records(text: Readable, options: Options): AsyncIterable<string[]> {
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
  return pipeline(text, parser, () => {});
}

/** The separator that splits the most of the first rows into the same number of cells. */
async function findDelimiter(path: string, open: () => Readable): Promise<string> {
  const start = await buffer(createReadStream(path, { end: 65_535 }));
  const present = [",", ";", "\t", "|"].filter((delimiter) => start.includes(delimiter));
  if (present.length < 2) return present[0] ?? ",";
  let best = { delimiter: ",", rows: 0, width: 0 };
  for (const delimiter of present) {
    const counts = new Map<number, number>();
    try {
      for await (const { length } of records(open(), { delimiter, to: 60, skip_empty_lines: true })) {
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
