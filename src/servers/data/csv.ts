import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { codePageOf } from "./encoding.js";
import { isAmount } from "./figures.js";
import { advice, type Settings } from "./settings.js";
import type { Line, Sheet } from "./sheets.js";

const MAX_ROW_BYTES = 2_000_000;

/** `locale` is where the file was saved, if that is known. */
export async function openCsv(path: string, settings: Settings, locale: string | undefined): Promise<Sheet> {
  const open = await opener(path, locale);
  const delimiter = settings.separator ?? (await findDelimiter(open));
  let row = 0;
  function line(record: string[]): Line {
    row++;
    if (record.some((cell) => cell.includes("\0")))
      throw new Error(
        `row ${row} is not UTF-8 text: it holds a NUL character. Save the file as "CSV UTF-8".`,
      );
    if (record.some((cell) => cell.includes("\uFFFD"))) {
      const other = `${advice(settings, "locale: zh-CN", "locale: de-DE")}, whichever names where it was saved`;
      throw new Error(
        `row ${row} is not UTF-8 text. Save the file as "CSV UTF-8", or ${other}. DATA_LOCALE does so for every file.`,
      );
    }
    return { row, cells: record.map(cellOf) };
  }
  async function* lines() {
    row = 0;
    try {
      const parser = records(open(), { delimiter });
      for await (const first of parser) {
        const batch = [line(first)];
        for (let next = parser.read(); next; next = parser.read()) batch.push(line(next));
        yield batch;
      }
    } catch (error) {
      if (!(error instanceof CsvError && /QUOTE_NOT_CLOSED|MAX_RECORD_SIZE/.test(error.code))) throw error;
      // The parser names the line where it gave up, which may be far below the quote.
      const fault = `row ${Number(error.records) + 1} opens a quote that is never closed, or is over 2 MB`;
      throw new Error(`${fault}. Inside quotes, write a quote twice.`);
    }
  }
  // Where the comma is the decimal mark, spreadsheets separate with semicolons.
  return { name: "", lines, habits: delimiter === "," ? ["point"] : [] };
}

/** Exports write `="007"` to keep Excel from dropping the zeros. */
function cellOf(written: string): string {
  const cell = written.trim();
  return cell.startsWith("=") ? cell.replace(/^="(.*)"$/, "$1") : cell;
}

async function opener(path: string, locale: string | undefined): Promise<() => Readable> {
  const userEncoding = await codePageOf(path, locale);
  if (!userEncoding) return () => createReadStream(path);
  const { DecodeStream } = await import("encoding-sniffer");
  return () => pipeline(createReadStream(path), new DecodeStream({ userEncoding }), () => {});
}

function records(text: Readable, options: Options): Readable {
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

/**
 * The separator that splits the most of the first rows into the same number of cells. Rows count twice when they
 * follow a header of their width, which the rows that a decimal comma splits do not. A tie goes against the comma.
 */
async function findDelimiter(open: () => Readable): Promise<string> {
  let best = { delimiter: ",", score: 0 };
  for (const delimiter of ["\t", ";", "|", ","]) {
    const scores = new Map<number, number>();
    let headerWidth = 0;
    try {
      for await (const record of records(open(), { delimiter, to: 60, skip_empty_lines: true })) {
        const cells = record as string[];
        if (cells.join(delimiter) === `sep=${delimiter}`) return delimiter;
        if (cells.length !== headerWidth) headerWidth = cells.some(isAmount) ? 0 : cells.length;
        const score = (scores.get(cells.length) ?? 0) + (headerWidth ? 2 : 1);
        scores.set(cells.length, score);
        if (cells.length > 1 && score > best.score) best = { delimiter, score };
      }
    } catch {
      // Quotes need not pair up under a wrong separator. A real fault is met again when the rows are read.
    }
  }
  return best.delimiter;
}
