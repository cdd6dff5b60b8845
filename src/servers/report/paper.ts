import { type Block, followsNumbers, type Grid, plainText } from "./blocks.js";
import { textWidth } from "./table.js";

/** For each column, in letters: the room below which a word or a number would break, and the room that it could fill. */
function needsOf(grid: Grid): { least: number; most: number }[] {
  return grid.rightAligned.map((isNumber, at) => {
    const texts = grid.rows.map((row) => plainText(row[at] ?? []));
    const isWhole = (text: string, row: number) => row > 0 && (isNumber || textWidth(text) <= 14);
    const pieces = texts.flatMap((text, row) =>
      isWhole(text, row) ? text : text.split(/\s|(?<=\p{sc=Han}{2})/u),
    );
    const padding = followsNumbers(grid, at) ? 4 : 2;
    return { least: Math.min(widest(pieces), 24) + padding, most: Math.min(widest(texts), 60) + padding };
  });
}

/** Capitals are wider than the average letter, and Word adds room where Chinese meets digits. */
function widest(texts: string[]): number {
  const extra = (text: string) => text.match(/[A-Zmw%@]|\d(?=\p{sc=Han})|(?<=\p{sc=Han})\d/gu)?.length ?? 0;
  return texts.reduce((most, text) => Math.max(most, textWidth(text) + 0.4 * extra(text)), 2);
}

// The width of an average letter, as a share of the font's size.
const LETTER = 0.58;
const A4 = { short: 595, long: 842 };
export const MARGIN = 54;
const TABLE_SIZE = 9;

const leastLetters = (grid: Grid) => needsOf(grid).reduce((all, { least }) => all + least, 0);

/** A4, on its side if a table needs that. `room` is the width between the margins, in points. */
export function paperFor(blocks: Block[]): { landscape: boolean; room: number } {
  const isWide = (block: Block) =>
    block.type === "table" && leastLetters(block) * LETTER * (TABLE_SIZE - 1) > A4.short - 2 * MARGIN;
  const landscape = blocks.some(isWide);
  return { landscape, room: (landscape ? A4.long : A4.short) - 2 * MARGIN };
}

/** The font size and the columns' widths, in points, with which a table fills `room`. */
export function fit(grid: Grid, room: number): { size: number; widths: number[] } {
  const needs = needsOf(grid);
  const total = (key: "least" | "most") => needs.reduce((all, need) => all + need[key], 0);
  const size = Math.max(5, Math.min(TABLE_SIZE, Math.floor((2 * room) / (total("least") * LETTER)) / 2));
  const spare = (room / (size * LETTER) - total("least")) / (total("most") - total("least") || 1);
  const letters = needs.map(({ least, most }) => least + (most - least) * Math.max(0, Math.min(1, spare)));
  const all = letters.reduce((a, b) => a + b, 0);
  return { size, widths: letters.map((share) => (room * share) / all) };
}

/** The headline figures in even rows of at most four. */
export function inRows<Item>(items: Item[]): Item[][] {
  const rows = Math.ceil(items.length / 4);
  const each = Math.ceil(items.length / rows);
  return Array.from({ length: rows }, (_, at) => items.slice(at * each, (at + 1) * each));
}
