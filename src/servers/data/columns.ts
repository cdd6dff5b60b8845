import {
  currencyOf,
  dayFirst,
  decimalComma,
  decimalPoint,
  digitDate,
  isCode,
  monthFirst,
  type Reading,
} from "./readings.js";

/** A number comes only from a spreadsheet's own numeric cell. */
export type Cell = string | number;

export interface Column {
  name: string;
  type: "INTEGER" | "REAL" | "DATE" | "TEXT";
  read(cell: Cell): Cell | null;
  note?: string;
}

const NO_VALUE = /^(|-+|–|—|n\/?a|#n\/a|null|none|nan)$/i;
const DATE_HEADING = /(^|_)(date|datum)$|^date_|日期$|到期日$/;
const CODE_HEADING = /(^|_)(id|no|code|sku)$|^invoice(_number)?$|[号码]$/;

/** Counts how well two rival readings fit a column. */
class Contest {
  readonly rivals: [Reading, Reading];
  readonly #fits: [number, number] = [0, 0];
  /** The first cell that both fit with different values, and the first that each fails. */
  doubt: string | undefined;
  readonly #strays = new Map<Reading, string>();
  fractions = false;

  constructor(...rivals: [Reading, Reading]) {
    this.rivals = rivals;
  }

  see(cell: Cell, row: number): void {
    const [a, b] = this.rivals.map((reading) => readCell(reading, cell));
    if (a !== undefined) this.#fits[0]++;
    else this.#stray(this.rivals[0], cell, row);
    if (b !== undefined) this.#fits[1]++;
    else this.#stray(this.rivals[1], cell, row);
    if (a !== undefined && b !== undefined && a !== b) this.doubt ??= `"${cell}" in row ${row}`;
    this.fractions ||= !Number.isInteger(a ?? 0) || !Number.isInteger(b ?? 0);
  }

  #stray(reading: Reading, cell: Cell, row: number): void {
    if (!this.#strays.has(reading)) this.#strays.set(reading, `"${String(cell).slice(0, 40)}" in row ${row}`);
  }

  firstStray(reading: Reading): string | undefined {
    return this.#strays.get(reading);
  }

  get fits(): number {
    return Math.max(...this.#fits);
  }

  get winner(): Reading | undefined {
    const [a, b] = this.#fits;
    return a === b ? undefined : this.rivals[a > b ? 0 : 1];
  }
}

function readCell(reading: Reading, cell: Cell): Cell | undefined {
  if (typeof cell === "string") return reading.read(cell);
  return reading.kind === "number" ? cell : undefined;
}

/** Sees every cell of a column before its type is chosen, so that a late row counts as much as the first. */
export class ColumnSurvey {
  readonly name: string;
  empty = true;
  #values = 0;
  #holdsCodes = false;
  #holdsDigitDates: boolean;
  readonly #namesThings: boolean;
  readonly #currencies = new Set<string>();
  readonly #numbers = new Contest(decimalPoint, decimalComma);
  readonly #dates = new Contest(dayFirst, monthFirst);

  constructor(name: string) {
    this.name = name;
    this.#holdsDigitDates = DATE_HEADING.test(name);
    this.#namesThings = CODE_HEADING.test(name);
  }

  see(cell: Cell, row: number): void {
    const text = String(cell);
    this.empty &&= text === "";
    if (NO_VALUE.test(text)) return;
    this.#values++;
    this.#holdsDigitDates &&= digitDate(text) !== undefined;
    if (!/\p{Nd}/u.test(text) && this.#values > this.#numbers.fits + this.#dates.fits + 1) return;
    // Read as numbers, the invoices 2026.1 and 2026.10 would be one.
    this.#holdsCodes ||= isCode(text) || (this.#namesThings && /^\d+[.,]\d/.test(text));
    const numbers = this.#numbers.fits;
    this.#numbers.see(cell, row);
    this.#dates.see(cell, row);
    const currency = this.#numbers.fits > numbers && currencyOf(text);
    if (currency) this.#currencies.add(currency);
  }

  get #contest(): Contest | undefined {
    const contests = this.#holdsCodes ? [this.#dates] : [this.#numbers, this.#dates];
    return contests.find((contest) => contest.fits > this.#values / 2);
  }

  /** The reading that this column's own cells prove, which settles doubts in its neighbours. */
  get evidence(): Reading | undefined {
    return this.#contest?.winner;
  }

  /** `habits` are readings to prefer, the surest first, where the cells leave a doubt. */
  decide(habits: Reading[]): Column {
    const { name } = this;
    const contest = this.#contest;
    const text: Column = { name, type: "TEXT", read: (cell) => (cell === "" ? null : String(cell)) };
    if (!contest) {
      if (this.#values === 0 || !DATE_HEADING.test(name)) return text;
      return { ...text, note: `column ${name} could not be read as dates. Write them as YYYY-MM-DD.` };
    }
    if (this.#holdsDigitDates) {
      const note = `column ${name} holds numbers, which were read as dates.`;
      return { name, type: "DATE", read: (cell) => digitDate(String(cell)) ?? null, note };
    }
    if (this.#currencies.size > 1) {
      return { ...text, note: `column ${name} mixes ${[...this.#currencies].join(" and ")}, so it is text.` };
    }
    const settled = contest.winner ?? habits.find((habit) => contest.rivals.includes(habit));
    const reading = settled ?? contest.rivals[0];
    if (!settled && contest.doubt) throw new Error(ambiguity(name, contest.doubt, reading.kind));
    const column: Column = {
      name,
      type: reading.kind === "date" ? "DATE" : contest.fractions ? "REAL" : "INTEGER",
      read: (cell) => readCell(reading, cell) ?? (NO_VALUE.test(String(cell)) ? null : cell),
    };
    const strays = this.#values - contest.fits;
    if (strays > 0) {
      column.note = `column ${name} holds ${reading.kind}s, but ${strays} of its cells could not be read as one, such as ${contest.firstStray(reading)}. Sums and comparisons may be wrong for them.`;
    }
    return column;
  }
}

function ambiguity(column: string, cell: string, kind: Reading["kind"]): string {
  const [doubt, fix] =
    kind === "date"
      ? ["could have the day or the month first", "write dates as YYYY-MM-DD"]
      : ["could hold a decimal mark or a thousands separator", "save numbers without thousands separators"];
  return `${cell}, column ${column}, ${doubt}. Set DATA_LOCALE (such as en-US or de-DE), or ${fix}.`;
}
