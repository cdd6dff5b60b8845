import { type Cell, type Column, ColumnSurvey } from "./columns.js";
import { distinct, sqlName } from "./query.js";
import { decimalComma, decimalPoint, type Reading } from "./readings.js";
import type { Sheet } from "./sheets.js";

export interface Table {
  columns: Column[];
  notes: string[];
  rows(): AsyncIterable<(Cell | null)[]>;
}

interface Line {
  row: number;
  cells: Cell[];
}

const TOTAL = /^((grand |sub-?)?totals?|sum|(gesamt)?summe|gesamt|合计|总计|小计)\s*[:：]?$/i;
const SUBTOTAL = /^(sub-?total|zwischensumme|小计)\s*[:：]?$/i;
const UNIT = /^(\p{Sc}|%|[([（][^\d]{1,12}[)\]）]|USD|EUR|GBP|CNY|pcs|kg|-|元|件)$/u;
const MAX_COLUMNS = 1000;

const filled = (cells: Cell[]) => cells.filter((cell) => cell !== "");
const reach = (cells: Cell[]) => cells.findLastIndex((cell) => cell !== "") + 1;

/** Finds the table in a sheet and types its columns. It reads the sheet twice rather than hold it. */
export async function readTable(sheet: Sheet, locale: Reading[]): Promise<Table> {
  const header = await findHeader(sheet);
  if (header.cells.length > MAX_COLUMNS) throw new Error(`it has more than ${MAX_COLUMNS} columns.`);
  const surveys = columnNames(header).map((name) => new ColumnSurvey(name));
  const notes: string[] = [];
  for await (const { row, cells } of body(sheet, header, notes)) {
    for (const [index, survey] of surveys.entries()) survey.see(cells[index] ?? "", row);
  }
  const habits = [...surveys.flatMap((survey) => survey.evidence ?? []), ...locale, ...sheet.habits];
  const kept = surveys.flatMap((survey, index) =>
    survey.empty && header.cells[index] === "" ? [] : [{ index, ...survey.decide(habits) }],
  );
  return {
    columns: kept,
    notes: [...notes, ...kept.flatMap((column) => column.note ?? [])],
    async *rows() {
      for await (const { cells } of body(sheet, header, [])) {
        yield kept.map((column) => column.read(cells[column.index] ?? ""));
      }
    },
  };
}

export function columnNames(header: Line): string[] {
  return distinct(header.cells.map((cell, index) => sqlName(String(cell)) || `column_${index + 1}`));
}

/** The first row of words that is as wide as the rows usually are. Whatever stands above it is a title. */
export async function findHeader(sheet: Sheet): Promise<Line> {
  const top: Line[] = [];
  let row = 0;
  for await (const cells of sheet.rows()) {
    row++;
    if (reach(cells) > 0 && top.push({ row, cells }) === 60) break;
  }
  if (top.length === 0) throw new Error("it is empty.");
  const width = usual(top.map(({ cells }) => reach(cells)));
  const weight = usual(top.map(({ cells }) => filled(cells).length));
  const isWide = ({ cells }: Line) => reach(cells) >= width && filled(cells).length > weight / 2;
  const firstData = top.findIndex((line) => isWide(line) && line.cells.some(isFigure));
  const candidates = top
    .slice(0, firstData < 0 ? undefined : firstData)
    .filter(({ cells }) => !/^(# |sep=)/.test(String(cells[0])));
  const isLabel = ({ cells }: Line) => filled(cells).length === 2 && /[:：]$/.test(String(cells[0]));
  // A title as wide as the table is told by the empty row between it and a header that touches its data.
  const last = candidates.at(-1);
  const [above, data] = [candidates.at(-2), top[firstData]];
  const isWords = ({ cells }: Line) => filled(cells).length >= weight && !/\d/.test(cells.join());
  const standsApart =
    last && above && isWords(last) && above.row < last.row - 1 && data?.row === last.row + 1;
  const header = standsApart ? last : (candidates.find((line) => isWide(line) && !isLabel(line)) ?? last);
  if (!header) throw new Error("it has no header. Add a first row that names each column in words.");
  return header;
}

/** Years do not count, since they often name columns. */
function isFigure(cell: Cell): boolean {
  const text = String(cell);
  return !/^(19|20)\d\d$/.test(text) && (decimalPoint.read(text) ?? decimalComma.read(text)) !== undefined;
}

/** The commonest width. Rows of one cell count only when there are no others, as titles can outnumber data. */
function usual(widths: number[]): number {
  const count = (width: number) => widths.filter((other) => other === width).length;
  return widths.filter((width) => width > 1).sort((a, b) => count(b) - count(a) || b - a)[0] ?? 1;
}

/** The data rows. Subtotals, and totals and remarks at the very end, are left out, and `notes` says so. */
async function* body(sheet: Sheet, header: Line, notes: string[]): AsyncIterable<Line> {
  const width = header.cells.length;
  const named = filled(header.cells).length;
  let held: Line[] = [];
  let subtotals = 0;
  let row = 0;
  for await (const cells of sheet.rows()) {
    if (++row <= header.row || reach(cells) === 0) continue;
    if (header.cells.every((name, index) => name === cells[index])) continue;
    if (row === header.row + 1 && cells[0] === "" && filled(cells).every((cell) => UNIT.test(String(cell)))) {
      notes.push(`row ${row} was left out as a row of units.`);
      continue;
    }
    if (reach(cells) > width) {
      throw new Error(
        `row ${row} has ${reach(cells)} cells, but the header in row ${header.row} has ${width}. Name every column, and put quotes around values that hold the separator.`,
      );
    }
    if (SUBTOTAL.test(String(filled(cells)[0])) && filled(cells).slice(1).every(isFigure)) {
      if (++subtotals === 1) notes.push(`row ${row} and any like it were left out as subtotals.`);
      continue;
    }
    held.push({ row, cells });
    if (held.length <= 10 && mayBeFooter(cells, named)) continue;
    yield* held;
    held = [];
  }
  for (const { row, cells } of held) {
    notes.push(
      `row ${row} ("${String(filled(cells)[0]).slice(0, 40)}") was left out as a total or a remark.`,
    );
  }
}

function mayBeFooter(cells: Cell[], columns: number): boolean {
  const values = filled(cells);
  const first = String(values[0]);
  const sparse = columns > 2 && values.length <= columns / 2;
  // A sum under its column, with no label.
  if (sparse && cells[0] === "" && values.every(isFigure)) return true;
  if (values.length === 1) return columns > 2 && /[\s:：]|^```$/.test(first);
  // "Total Wine" may be a customer, so a longer label counts only in a row with gaps.
  const labelled = TOTAL.test(first) || (values.length < columns && /^total /i.test(first));
  return labelled && values.slice(1).every((cell) => /\d/.test(String(cell)));
}
