import type { Figure } from "./figures.js";
import { labelIn } from "./labels.js";
import type { Cell, Line } from "./sheets.js";
import type { Entry } from "./sums.js";

/** A row with its figures read. */
export interface Parsed {
  line: Line;
  figures: (Figure | undefined)[];
  apart: boolean;
}

/** A row that may be a total or a remark. */
export interface Suspect extends Parsed, Omit<Entry, "apart"> {
  /** Its cells that are neither empty nor figures. */
  words: Cell[];
}

/** Every row is a suspect until this many cells have passed. */
const HEAD_CELLS = 10_000;
/** Past this many cells of suspects, only rows that call themselves totals are added. */
const MAX_CELLS = 200_000;

/**
 * Boils a table of any length down to the rows that may be no data, and the sums of the rows between them.
 * Suspects are the first rows, the last row with figures, and rows with gaps or a word for a total.
 */
export class Shortlist {
  readonly entries: (Entry | Suspect)[] = [];
  /** Every row is on the list. */
  complete = true;
  /** Rows with gaps were passed over for want of room. */
  overflowed = false;
  readonly #width: number;
  readonly #onData: (row: Parsed) => void;
  readonly #filled: number[];
  #rows = 0;
  /** The latest ordinary row, which is a suspect if it proves to be the last. */
  #latest: Parsed | undefined;
  /** The rows without figures that came after it. */
  #trailing: Parsed[] = [];

  /** `onData` is given each row that stays off the list. */
  constructor(width: number, onData: (row: Parsed) => void) {
    this.#width = width;
    this.#onData = onData;
    this.#filled = Array(width).fill(0);
  }

  /** A row that is `settled` is data, whatever it looks like. */
  add(row: Parsed, settled: boolean): void {
    const { cells } = row.line;
    let [words, figures] = [0, 0];
    for (let at = 0; at < this.#width; at++) {
      if ((cells[at] ?? "") === "") continue;
      this.#filled[at] = (this.#filled[at] ?? 0) + 1;
      if (row.figures[at]) figures++;
      else words++;
    }
    this.#rows++;
    if (figures === 0 && !settled) {
      this.#trailing.push(row);
      if (this.#trailing.length > 10) this.#flush(false, 10);
      return;
    }
    this.#flush(false, 0);
    if (settled) this.#pass(row);
    else if (this.#isSuspect(row, words, figures)) this.#list(row);
    else this.#latest = row;
  }

  /** Lists the last rows. */
  end(): void {
    this.#flush(true, 0);
  }

  hasGaps(cells: Cell[]): boolean {
    return this.#filled.some(
      (count, at) => (cells[at] ?? "") === "" && count > 0 && count >= (this.#rows - 1) * 0.4,
    );
  }

  #isSuspect(row: Parsed, words: number, figures: number): boolean {
    if (this.#rows * this.#width <= HEAD_CELLS) return true;
    const { cells, details } = row.line;
    const gaps = words + figures < this.#width && this.hasGaps(cells);
    if (!gaps && words > 3) return false;
    const label = labelIn(this.#wordsOf(row));
    if (label === "alone" || (label && gaps) || details?.some((detail) => detail?.sums)) return true;
    if (!label && !(gaps && words <= 2)) return false;
    this.overflowed ||= this.entries.length * this.#width > MAX_CELLS;
    return !this.overflowed;
  }

  /** Settles the rows that were held back, apart from the `spared` latest ones without figures. */
  #flush(atEnd: boolean, spared: number): void {
    if (this.#latest && atEnd) this.#list(this.#latest);
    else if (this.#latest) this.#pass(this.#latest);
    this.#latest = undefined;
    while (this.#trailing.length > spared) {
      const row = this.#trailing.shift() as Parsed;
      if (atEnd || this.#isSuspect(row, this.#wordsOf(row).length, 0)) this.#list(row);
      else this.#pass(row);
    }
  }

  #wordsOf({ line, figures }: Parsed): Cell[] {
    // A dash stands for nothing in an accounting format.
    return line.cells.filter((cell, at) => cell !== "" && cell !== "-" && !figures[at]);
  }

  #list(row: Parsed): void {
    const values = Float64Array.from(
      row.figures.flatMap((each) => [each?.point ?? Number.NaN, each?.comma ?? Number.NaN]),
    );
    this.entries.push({ ...row, values, rows: Number(row.figures.some(Boolean)), words: this.#wordsOf(row) });
  }

  #pass(row: Parsed): void {
    this.complete = false;
    let stretch = this.entries.at(-1);
    if (!stretch || "line" in stretch) {
      stretch = { values: new Float64Array(this.#width * 2), rows: 0, apart: row.apart };
      this.entries.push(stretch);
    }
    const { values } = stretch;
    for (let at = 0; at < this.#width; at++) {
      const figure = row.figures[at];
      if (!figure) continue;
      values[2 * at] = (values[2 * at] ?? 0) + (figure.point ?? 0);
      values[2 * at + 1] = (values[2 * at + 1] ?? 0) + (figure.comma ?? 0);
    }
    if (row.figures.some(Boolean)) stretch.rows++;
    this.#onData(row);
  }
}
