import { isAmount } from "./figures.js";
import { distinct, sqlName } from "./query.js";
import { advice, type Settings } from "./settings.js";
import { type Cell, filled, type Line, reach, type Sheet } from "./sheets.js";

/** The heading of each column. `row` is the last of the `lines` that they were written on. */
export interface Header {
  row: number;
  cells: Cell[];
  lines: Line[];
}

const UNIT = /^(\p{Sc}|%|[([（][^\d]{1,12}[)\]）]|USD|EUR|GBP|CNY|pcs|kg|-|元|件)$/u;

export function isUnits(cells: Cell[]): boolean {
  return cells[0] === "" && filled(cells).every((cell) => UNIT.test(String(cell)));
}

export function columnNames(header: Header): string[] {
  return distinct(header.cells.map((cell, index) => sqlName(String(cell)) || `column_${index + 1}`));
}

/** The first row of words that is as wide as the rows usually are. Whatever stands above it is a title. */
export async function findHeader(sheet: Sheet, settings: Settings): Promise<Header> {
  const top = await firstLines(sheet, settings.header?.first ?? 1);
  if (settings.header) {
    const { last } = settings.header;
    const lines = top.filter(({ row }) => row <= last);
    if (lines.length === 0)
      throw new Error(`the header that ${settings.file} names is empty. Correct its row there.`);
    return joined(lines);
  }
  if (top.length === 0) throw new Error("it is empty.");
  const width = usual(top.map(({ cells }) => reach(cells)));
  const weight = usual(top.map(({ cells }) => filled(cells).length));
  const isWide = ({ cells }: Line) => reach(cells) >= width && filled(cells).length > weight / 2;
  const firstData = top.findIndex((line) => isWide(line) && line.cells.some(isAmount));
  const candidates = top
    .slice(0, firstData < 0 ? undefined : firstData)
    .filter(({ cells }) => !/^(# |sep=)/.test(String(cells[0])));
  // A title as wide as the table is told by the empty row between it and a header that touches its data.
  const last = candidates.at(-1);
  const [above, data] = [candidates.at(-2), top[firstData]];
  const isWords = ({ cells }: Line) => filled(cells).length >= weight && !/\d/.test(cells.join());
  const standsApart =
    last && above && isWords(last) && above.row < last.row - 1 && data?.row === last.row + 1;
  const header = standsApart ? last : (candidates.find((line) => isWide(line) && !isLabel(line)) ?? last);
  if (!header) {
    const other = `If its columns are named by numbers, ${advice(settings, `header: ${top[0]?.row}`)}`;
    throw new Error(`it has no header. Add a first row that names each column in words. ${other}.`);
  }
  const at = top.indexOf(header);
  for (const [upper, lower] of [top.slice(at, at + 2), top.slice(Math.max(at - 1, 0), at + 1)]) {
    if (upper && lower && data && isOneHeader(upper, lower, data)) return joined([upper, lower]);
  }
  return joined([header]);
}

async function firstLines(sheet: Sheet, from: number): Promise<Line[]> {
  const top: Line[] = [];
  for await (const lines of sheet.lines()) {
    for (const line of lines)
      if (line.row >= from && reach(line.cells) > 0 && top.push(line) === 60) return top;
  }
  return top;
}

function isLabel({ cells }: Line): boolean {
  return filled(cells).length === 2 && /[:：]$/.test(String(cells[0]));
}

/** Two rows make one header when the lower has words above figures, but cannot name every column by itself. */
function isOneHeader(upper: Line, lower: Line, data: Line): boolean {
  if (lower.row !== upper.row + 1 || lower.row >= data.row || isLabel(upper) || isUnits(lower.cells))
    return false;
  if (upper.cells.some(isAmount) || lower.cells.some(isAmount) || reach(upper.cells) < 2) return false;
  const words = lower.cells.filter(
    (cell) => /[\p{L}\d]/u.test(String(cell)) && !/^n\/?a$/i.test(String(cell)),
  );
  if (!data.cells.some((cell, at) => isAmount(cell) && words.includes(lower.cells[at] ?? ""))) return false;
  const hasGaps = lower.cells[0] === "" || filled(upper.cells).length < reach(data.cells);
  const needsUpper = upper.cells.some((cell, at) => cell !== "" && (lower.cells[at] ?? "") === "");
  return hasGaps && (needsUpper || new Set(words).size < words.length);
}

/** A heading in an upper row covers the columns that it is merged over, or else those up to the next heading. */
function joined(lines: Line[]): Header {
  const bottom = lines.at(-1) as Line;
  const width = Math.max(...lines.map(({ cells }) => cells.length));
  const cells = Array.from({ length: width }, (_, at) => {
    const parts = lines.map(({ cells, details }, level) => {
      const own = cells[at] ?? "";
      if (own !== "" || level === lines.length - 1 || (bottom.cells[at] ?? "") === "") return own;
      if (details?.some((detail) => detail?.merged)) return details[at]?.merged?.value ?? "";
      const start = cells.findLastIndex((cell, column) => column < at && cell !== "");
      return (bottom.cells[start] ?? "") === "" ? "" : (cells[start] ?? "");
    });
    return [...new Set(filled(parts))].join(" ");
  });
  return { row: bottom.row, cells, lines };
}

/** The commonest width. Rows of one cell count only when there are no others, as titles can outnumber data. */
function usual(widths: number[]): number {
  const count = (width: number) => widths.filter((other) => other === width).length;
  return widths.filter((width) => width > 1).sort((a, b) => count(b) - count(a) || b - a)[0] ?? 1;
}
