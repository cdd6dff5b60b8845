import { readFile, stat } from "node:fs/promises";
import { type CellValue, colToLetter, type ReadOptions, readXlsx, type Sheet as Worksheet } from "hucre/xlsx";
import { currencyInFormat } from "./figures.js";
import { type Cell, type Detail, filled, type Line, type Sheet } from "./sheets.js";

const MAX_BYTES = 20_000_000;
/** A sheet's last row often holds a stray format, which would make the reader fill in every row above it. */
const MAX_ROWS = 1_000_000;
const DAY_MS = 86_400_000;
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);

/** The sheets that hold anything, with cover sheets last. */
export async function openWorkbook(path: string): Promise<Sheet[]> {
  if ((await stat(path)).size > MAX_BYTES)
    throw new Error("it is over 20 MB. Save it as CSV, which has no limit.");
  const bytes = await readFile(path);
  const read = (options: ReadOptions) =>
    readXlsx(bytes, options).catch((error: Error) => {
      if (/ cells\), over the /.test(error.message))
        throw new Error("a sheet is too large. Delete its unused rows and columns, or save it as CSV.");
      throw new Error(
        `it is not a readable workbook (${error.message}). Save it again as XLSX, without a password.`,
      );
    });
  const { dateSystem } = await read({ sheets: () => false });
  const epoch = dateSystem === "1904" ? EPOCH_1904 : EPOCH_1900;
  // Only from a date in the 1904 system can the stored number be had back exactly, which a duration needs.
  const { sheets } = await read({ readStyles: true, dateSystem: "1904", range: `A1:XFD${MAX_ROWS}` });
  if (sheets.some(({ rows }) => rows[MAX_ROWS - 1]?.some((value) => value !== null)))
    throw new Error("a sheet has a million rows or more. Save it as CSV, which has no limit.");
  return sheets
    .map((sheet) => ({ sheet, lines: linesOf(sheet, epoch) }))
    .filter(({ lines }) => lines.some(({ cells }) => filled(cells).length > 0))
    .sort((a, b) => Number(isCover(a.lines)) - Number(isCover(b.lines)))
    .map(({ sheet, lines }) => ({
      name: sheet.name,
      hidden: sheet.hidden || sheet.veryHidden,
      habits: [],
      lines: () => [lines],
    }));
}

/** A sheet of titles and remarks, which must not take the file's name from the table behind it. */
function isCover(lines: Line[]): boolean {
  const counts = lines.map(({ cells }) => filled(cells).length);
  return counts.filter(Boolean).length <= 10 && counts.every((count) => count < 2);
}

function linesOf(sheet: Worksheet, epoch: number): Line[] {
  const formulas = [...(sheet.cells?.values() ?? [])].filter((cell) => cell.formula !== undefined);
  // Programs that write workbooks without calculating them store nothing for every formula, or else 0.
  const placeholders = formulas.every(({ value }) => !value);
  // Cells that are only formatted do not widen the table.
  const width = sheet.rows.reduce(
    (most, row) => Math.max(most, row.findLastIndex((value) => value !== null) + 1),
    0,
  );
  const lines = sheet.rows.map((values, at): Line => {
    const line: Line = { row: at + 1, cells: [], hidden: sheet.rowDefs?.get(at)?.hidden };
    for (const [column, value] of values.slice(0, width).entries()) {
      const { formula, style } = sheet.cells?.get(`${at},${column}`) ?? {};
      const { cell, unit } = shown(value, style?.numFmt ?? "", epoch);
      line.cells.push(cell);
      if (unit) describe(line, column, { unit });
      if (formula === undefined) continue;
      const uncalculated = value === null || (value === 0 && placeholders);
      if (uncalculated) line.cells[column] = "";
      describe(line, column, { uncalculated, sums: sumsColumn(formula, column) });
    }
    return line;
  });
  for (const { startRow, endRow, startCol, endCol } of sheet.merges ?? []) {
    const value = lines[startRow]?.cells[startCol] ?? "";
    for (const [down, line] of lines.slice(startRow, endRow + 1).entries()) {
      const end = Math.min(endCol, line.cells.length - 1);
      for (let column = down ? startCol : startCol + 1; column <= end; column++) {
        // Some programs keep a value under the merge, which nobody sees.
        line.cells[column] = "";
        describe(line, column, { merged: { value, above: column === startCol } });
      }
    }
  }
  return lines;
}

function describe(line: Line, column: number, detail: Detail): void {
  line.details ??= [];
  line.details[column] = { ...line.details[column], ...detail };
}

/** A range that starts at a fixed row, as in `SUM(C$2:C5)`, is a running balance and no total. */
function sumsColumn(formula: string, column: number): boolean {
  const range = /^=?(?:SUM\(|SUBTOTAL\(\d+, ?)([A-Z]+)\d+:\1\d+\)$/i.exec(formula);
  return range?.[1]?.toUpperCase() === colToLetter(column);
}

/** A value as its number format presents it, without rounding it. */
function shown(value: CellValue, format: string, epoch: number): { cell: Cell; unit?: string } {
  if (value instanceof Date) {
    // A workbook stores time as a fraction of a day, which lands a hair beside the second.
    const elapsed = Math.round((value.getTime() - EPOCH_1904) / 1000) * 1000;
    const written = new Date(epoch + elapsed).toISOString().slice(0, 19);
    const days = elapsed / DAY_MS;
    const codes = format.replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]/gi, "");
    const timeAlone = /[hs]/i.test(codes) && !/[dy]/i.test(codes);
    // Under `h:mm`, a value of a day or more is a duration, unless it is large enough to be a date.
    if (codes.includes("[") || (timeAlone && days >= 1 && days < 366))
      return { cell: Number((days * 24).toPrecision(12)), unit: "hours" };
    return { cell: days < 1 && !/[dy]/i.test(codes) ? written.slice(11) : written };
  }
  if (typeof value !== "number") return { cell: String(value ?? "").trim() };
  if (format === "") return { cell: value };
  const mask = format.replace(/[\\"]/g, "");
  if (!/^0[-0 ]*0$/.test(mask) || !Number.isInteger(value) || value < 0)
    return { cell: value, unit: currencyInFormat(format) };
  const digits = [...String(value).padStart(mask.replace(/\D/g, "").length, "0")];
  const surplus = digits.splice(0, digits.length - mask.replace(/\D/g, "").length).join("");
  return { cell: surplus + mask.replace(/0/g, () => digits.shift() ?? "") };
}
