import { join } from "node:path";
import type { Reading } from "./columns.js";
import { openCsv } from "./csv.js";
import type { Note } from "./notes.js";
import { sqlName } from "./query.js";
import { advice, type FileSettings, type Settings, settingsFor } from "./settings.js";
import type { Folder, Source } from "./sources.js";

/** A number comes only from a workbook's own numeric cell. */
export type Cell = string | number;

/** What a workbook knows of a cell, besides its value. */
export interface Detail {
  /** The value of the merged range that covers this cell, and whether it stands above the cell or to its left. */
  merged?: { value: Cell; above: boolean };
  /** It is a formula that was saved without its result. */
  uncalculated?: boolean;
  /** It is a formula that adds up other rows of its own column. */
  sums?: boolean;
  /** The currency of its number format, or `hours` for a duration. */
  unit?: string;
}

export interface Line {
  row: number;
  cells: Cell[];
  details?: (Detail | undefined)[];
  hidden?: boolean;
}

/** A grid of cells as it was saved, titles and all. */
export interface Sheet {
  name: string;
  hidden?: boolean;
  /** Gives the rows in batches, from the top each time. */
  lines(): AsyncIterable<Line[]> | Iterable<Line[]>;
  /** What the file's form suggests about its numbers. */
  habits: Reading[];
}

/** A sheet under its name in SQL, with the settings that apply to it. */
export interface NamedSheet {
  table: string;
  sheet: Sheet;
  settings: Settings;
  notes: Note[];
}

export const filled = (cells: Cell[]) => cells.filter((cell) => cell !== "");
export const reach = (cells: Cell[]) => cells.findLastIndex((cell) => cell !== "") + 1;

/** A file's sheets. The first has the file's own name: it is the one that was set, or the first that a person sees. */
export async function openSheets(folder: Folder, source: Source, all: FileSettings): Promise<NamedSheet[]> {
  const path = join(folder.dir, source.file);
  const sheets = /\.xlsx$/i.test(path)
    ? await (await import("./workbook.js")).openWorkbook(path)
    : [await openCsv(path, all, all.locale ?? folder.locale)];
  const find = (name: string) => {
    const sheet = sheets.find((each) => sqlName(each.name) === sqlName(name));
    if (sheet) return sheet;
    throw new Error(`${all.file} names the sheet ${name}, which it does not have. Correct the name there.`);
  };
  for (const name of Object.keys(all.sheets)) find(name);
  const main = all.sheet ? find(all.sheet) : (sheets.find((sheet) => !sheet.hidden) ?? sheets[0]);
  if (!main) throw new Error("it is empty.");
  const named = (sheet: Sheet, table: string, notes: Note[] = []) => ({
    table,
    sheet,
    settings: settingsFor(all, sheet.name, sheet === main),
    notes,
  });
  const passed = main !== sheets[0] && !all.sheet && sheets[0]?.name;
  const text = `the hidden sheet ${passed} was passed over for the sheet ${main.name}. To read it instead, ${advice(all, `sheet: ${passed}`)}.`;
  // A later sheet keeps its own name as well, so that hiding or choosing a sheet breaks no query.
  const others = main === sheets[0] ? sheets.slice(1) : sheets;
  return [
    named(main, source.name, passed ? [{ text }] : []),
    ...others.map((sheet) => named(sheet, `${source.name}_${sqlName(sheet.name)}`)),
  ];
}
