import { type Column, ColumnSurvey, namesThings, readingsOf } from "./columns.js";
import { figureOf } from "./figures.js";
import { columnNames, findHeader, type Header, isUnits } from "./header.js";
import { type Note, rowList } from "./notes.js";
import { advice, type Settings } from "./settings.js";
import { type Cell, type Line, reach, type Sheet } from "./sheets.js";
import { type Parsed, Shortlist } from "./suspects.js";
import { findTotals } from "./totals.js";

export interface Table {
  columns: Column[];
  notes: Note[];
  rows(): AsyncIterable<(Cell | null)[]>;
}

const MAX_COLUMNS = 1000;

/** Finds the table in a sheet and types its columns. It reads the sheet twice rather than hold it. */
export async function readTable(
  sheet: Sheet,
  settings: Settings,
  locale: string | undefined,
): Promise<Table> {
  const header = await findHeader(sheet, settings);
  if (header.cells.length > MAX_COLUMNS) throw new Error(`it has more than ${MAX_COLUMNS} columns.`);
  const names = columnNames(header);
  for (const name of [...(settings.text_columns ?? []), ...(settings.fill_down ?? [])]) {
    if (name !== "none" && !names.includes(name))
      throw new Error(`${settings.file} names the column ${name}, but the columns are ${names.join(", ")}.`);
  }
  const surveys = names.map((name) => new ColumnSurvey(name, settings));
  const groups = new Grouping();
  const survey = ({ line, figures }: Parsed) => {
    const { cells, row, details } = line;
    for (let at = 0; at < surveys.length; at++)
      surveys[at]?.see(cells[at] ?? "", figures[at], row, details?.[at]);
    groups.see(line);
  };

  const body = new Body(header, settings);
  const shortlist = new Shortlist(names.length, survey);
  let previous = header.row;
  for await (const lines of sheet.lines()) {
    for (const line of body.take(lines)) {
      const figures = names.map((_, at) => figureOf(line.cells[at] ?? ""));
      const isKept = settings.keep_rows?.includes("all") || isListed(line, settings.keep_rows);
      shortlist.add({ line, figures, apart: line.row > previous + 1 }, isKept);
      previous = line.row;
    }
  }
  shortlist.end();
  const { leftOut, notes, confirmed } = findTotals(shortlist, settings);
  for (const entry of shortlist.entries) if ("line" in entry && !leftOut.has(entry.line.row)) survey(entry);

  const habits = [
    ...readingsOf(settings.locale),
    ...surveys.flatMap((each) => each.evidence ?? []),
    ...readingsOf(locale),
    ...sheet.habits,
  ];
  const columns = surveys.flatMap((each, index) =>
    each.empty && header.cells[index] === "" ? [] : [{ index, ...each.decide(habits) }],
  );
  const [first] = columns;
  const grouped = first?.index === 0 && first.type === "TEXT" ? groups.notes(first.name, settings) : [];
  return {
    columns,
    notes: [...body.notes(confirmed), ...notes, ...grouped, ...columns.flatMap((column) => column.notes)],
    async *rows() {
      const again = new Body(header, settings);
      for await (const lines of sheet.lines()) {
        for (const { row, cells } of again.take(lines)) {
          if (!leftOut.has(row)) yield columns.map((column) => column.read(cells[column.index] ?? ""));
        }
      }
    },
  };
}

/** Whether a setting names the row, by its number or by the words in one of its cells. */
function isListed({ row, cells }: Line, list: string[] | undefined): boolean {
  const holds = (item: string) => cells.some((cell) => String(cell).toLowerCase() === item);
  return list?.some((item) => (/^\d+$/.test(item) ? Number(item) === row : holds(item))) ?? false;
}

/** One pass over the rows under the header, which gives merged cells their value and drops what is plainly no data. */
class Body {
  readonly #header: Header;
  readonly #settings: Settings;
  readonly #names: string[];
  readonly #hidden: number[] = [];
  readonly #skipped: number[] = [];
  #unitsRow: number | undefined;
  /** The first row of each column in which a figure is merged over several rows. */
  readonly #mergedFigures = new Map<string, number>();
  /** The latest value of each column that is filled down. */
  readonly #carried = new Map<number, Cell>();

  constructor(header: Header, settings: Settings) {
    this.#header = header;
    this.#settings = settings;
    this.#names = columnNames(header);
    for (const [at, name] of this.#names.entries())
      if (settings.fill_down?.includes(name)) this.#carried.set(at, "");
  }

  take(lines: Line[]): Line[] {
    const header = this.#header;
    const taken: Line[] = [];
    for (const line of lines) {
      const { row, cells } = line;
      if (row <= header.row || reach(cells) === 0) continue;
      if (header.lines.some((above) => above.cells.every((name, at) => name === cells[at]))) continue;
      if (row === header.row + 1 && isUnits(cells)) this.#unitsRow = row;
      else if (isListed(line, this.#settings.skip_rows)) this.#skipped.push(row);
      else if (reach(cells) > header.cells.length) {
        throw new Error(
          `row ${row} has ${reach(cells)} cells, but the header in row ${header.row} has ${header.cells.length}. Name every column, and put quotes around values that hold the separator. If the header or the separator was mistaken, ${advice(this.#settings, "header: ROW", "separator: CHARACTER")}.`,
        );
      } else {
        const whole = line.details || this.#carried.size > 0 ? this.#filledIn(line) : line;
        if (line.hidden) this.#hidden.push(row);
        if (!line.hidden || this.#settings.hidden_rows !== "skip") taken.push(whole);
      }
    }
    return taken;
  }

  #filledIn(line: Line): Line {
    const cells = this.#names.map((name, at) => {
      const own = line.cells[at] ?? "";
      if (this.#carried.has(at)) {
        if (own !== "") this.#carried.set(at, own);
        return this.#carried.get(at) ?? "";
      }
      const merged = line.details?.[at]?.merged;
      if (!merged?.above) return own;
      // A name holds for each of its rows, but an amount that was repeated would be added up several times.
      if (at === 0 || namesThings(name) || !figureOf(merged.value)) return merged.value;
      if (!this.#mergedFigures.has(name)) this.#mergedFigures.set(name, line.row - 1);
      return own;
    });
    return { ...line, cells };
  }

  /** Hidden rows raise no doubt when the sheet's own total has `confirmed` that they count. */
  notes(confirmed: boolean): Note[] {
    const settings = this.#settings;
    const notes: Note[] = [];
    if (this.#unitsRow) notes.push({ text: `row ${this.#unitsRow} was left out as a row of units.` });
    if (this.#skipped.length > 0)
      notes.push({ text: `${settings.file} leaves out ${rowList(this.#skipped)}.` });
    if (this.#hidden.length > 0 && !settings.hidden_rows) {
      notes.push({
        doubt: confirmed ? undefined : "read",
        text: `hidden or filtered rows were counted (${rowList(this.#hidden)}), so figures may differ from what the sheet shows. To settle it, ${advice(settings, "hidden rows: keep", "hidden rows: skip")}.`,
      });
    }
    for (const [column, row] of settings.fill_down ? [] : this.#mergedFigures) {
      notes.push({
        doubt: "read",
        column,
        text: `column ${column} has a figure merged over several rows, as in row ${row}, which was counted for the first of them alone. To settle it, ${advice(settings, `fill down: ${column}`, "fill down: none")}.`,
      });
    }
    return notes;
  }
}

/** Notices a first column that names each group only on its first row, as merged cells do once saved as CSV. */
class Grouping {
  readonly #names = new Set<Cell>();
  #repeats = false;
  #blanks = 0;
  #firstBlank = Infinity;
  #firstName = Infinity;

  see({ row, cells: [cell = ""] }: Line): void {
    if (cell === "") {
      this.#blanks++;
      this.#firstBlank = Math.min(this.#firstBlank, row);
    } else if (!this.#repeats) {
      this.#firstName = Math.min(this.#firstName, row);
      this.#repeats = this.#names.has(cell) || this.#names.add(cell).size > 10_000;
    }
  }

  notes(column: string, settings: Settings): Note[] {
    const isOutline =
      !this.#repeats && this.#firstName < this.#firstBlank && this.#blanks >= this.#names.size / 2;
    if (!isOutline || this.#blanks === 0 || settings.fill_down) return [];
    const text = `column ${column} is empty in rows such as ${this.#firstBlank}, which may belong to the name above them, so figures by ${column} may be too low. To settle it, ${advice(settings, `fill down: ${column}`, "fill down: none")}.`;
    return [{ doubt: "read", column, text }];
  }
}
