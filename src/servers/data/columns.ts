import { dateOf, digitDate } from "./dates.js";
import { type Figure, figureOf, isCode } from "./figures.js";
import { cited, type Note } from "./notes.js";
import { advice, type Settings } from "./settings.js";
import type { Cell, Detail } from "./sheets.js";
import type { Use } from "./sql.js";

/** One way to understand cells: by their decimal mark, or by the order of day and month. */
export type Reading = "point" | "comma" | "dayFirst" | "monthFirst";

export interface Column {
  name: string;
  type: "INTEGER" | "REAL" | "DATE" | "TEXT";
  /** It holds whole numbers, and neither its heading nor a unit says that it could hold fractions next week. */
  whole: boolean;
  read(cell: Cell): Cell | null;
  notes: Note[];
}

const NO_VALUE = /^(|-+|–|—|n\/?a|null|none|nan)$/i;
/** What a spreadsheet shows for a formula that failed, in any language, or for a column that is too narrow. */
const ERROR = /^#(##+|N\/?[AVD]|NAME\?|[\p{Lu}¡¿/0_]{3,}[!?])$/iu;
const DATE_HEADING = /(^|_)(date|datum)$|^date_|日期$|到期日$/;
const CODE_HEADING = /(^|_)(id|no|code|sku)$|^invoice(_number)?$|[号码]$/;
const MONEY_HEADING =
  /amount|price|cost|total|revenue|sales|balance|paid|fee|betrag|preis|belopp|montant|金额|价/;

/** A number with at most a short unit, such as `007` or `900 kg`. The group is the part before its decimals. */
const QUANTITY = /^(-?\p{Sc}?\d+)[\d.,]*\s?\p{L}{0,6}$/u;

const SAMPLED_CELLS = 10_000;

export const namesThings = (column: string) => CODE_HEADING.test(column);

/** How a place writes numbers and dates. */
export function readingsOf(locale: string | undefined): Reading[] {
  if (!locale) return [];
  const order = new Intl.DateTimeFormat(locale).formatToParts(0).map((part) => part.type);
  return [
    (1.5).toLocaleString(locale).includes(",") ? "comma" : "point",
    order.indexOf("day") < order.indexOf("month") ? "dayFirst" : "monthFirst",
  ];
}

/** Counts the cells of some kind, and remembers the highest on the sheet. */
class Tally {
  count = 0;
  first = "";
  #row = Infinity;

  add(cell: Cell, row: number): void {
    this.count++;
    if (row > this.#row) return;
    this.#row = row;
    this.first = cited(cell, row);
  }
}

/** Counts how well two rival readings fit a column. */
class Contest {
  readonly rivals: [Reading, Reading];
  readonly #fits: [number, number] = [0, 0];
  readonly #strays: [Tally, Tally] = [new Tally(), new Tally()];
  /** The cells that both fit, with different values. */
  readonly doubts = new Tally();

  constructor(...rivals: [Reading, Reading]) {
    this.rivals = rivals;
  }

  see(a: Cell | undefined, b: Cell | undefined, cell: Cell, row: number): void {
    if (a !== undefined) this.#fits[0]++;
    else this.#strays[0].add(cell, row);
    if (b !== undefined) this.#fits[1]++;
    else this.#strays[1].add(cell, row);
    if (a !== undefined && b !== undefined && a !== b) this.doubts.add(cell, row);
  }

  strays(reading: Reading): Tally {
    return this.#strays[reading === this.rivals[0] ? 0 : 1];
  }

  get fits(): number {
    return Math.max(this.#fits[0], this.#fits[1]);
  }

  get winner(): Reading | undefined {
    const [a, b] = this.#fits;
    return a === b ? undefined : this.rivals[a > b ? 0 : 1];
  }
}

/** Sees every cell of a column before its type is chosen, so that a late row counts as much as the first. */
export class ColumnSurvey {
  readonly name: string;
  empty = true;
  readonly #settings: Settings;
  #values = 0;
  readonly #codes = new Tally();
  #holdsDigitDates: boolean;
  /** Whether the letters beside its numbers are surely currencies. It is unknown until a cell has any. */
  #holdsMoney: boolean | undefined;
  readonly #fractions = { point: false, comma: false };
  readonly #namesThings: boolean;
  readonly #units = new Map<string, number>();
  readonly #formats = new Set<string>();
  readonly #numbers = new Contest("point", "comma");
  readonly #dates = new Contest("dayFirst", "monthFirst");
  readonly #errors = new Tally();
  readonly #sided = new Tally();
  readonly #uncalculated: number[] = [];
  /** The cells that SQLite would misread if it were asked to calculate with them as text. */
  readonly #words = new Tally();
  readonly #quantities = new Tally();
  /** How many digits the quantities have. As text, they are in order only if all have as many. */
  readonly #widths = new Set<number>();

  constructor(name: string, settings: Settings) {
    this.name = name;
    this.#settings = settings;
    this.#holdsDigitDates = DATE_HEADING.test(name);
    this.#namesThings = namesThings(name);
    if (MONEY_HEADING.test(name)) this.#holdsMoney = true;
  }

  see(cell: Cell, figure: Figure | undefined, row: number, detail: Detail | undefined): void {
    if (detail?.uncalculated) this.#uncalculated.push(row);
    if (cell === "") return;
    this.empty = false;
    const text = String(cell);
    if (!figure && NO_VALUE.test(text)) return;
    if (!figure && ERROR.test(text)) {
      this.#errors.add(cell, row);
      return;
    }
    this.#values++;
    this.#holdsDigitDates &&= digitDate(text) !== undefined;
    if (this.#words.count === 0 && !/^-?\d+(\.\d\d?)?$/.test(text)) this.#words.add(cell, row);
    // A column's first cells show whether it holds quantities, and testing every cell would slow a long file.
    const digits = this.#values <= SAMPLED_CELLS && QUANTITY.exec(text)?.[1];
    if (digits) {
      this.#quantities.add(cell, row);
      this.#widths.add(digits.startsWith("-") ? -row : digits.length);
    }
    // Read as numbers, the invoices 2026.1 and 2026.10 would be one.
    if (this.#codes.count === 0 && (isCode(text) || (this.#namesThings && /^\d+[.,]\d/.test(text))))
      this.#codes.add(cell, row);
    this.#numbers.see(figure?.point, figure?.comma, cell, row);
    const dayFirst = figure ? undefined : dateOf(text, true);
    const ordered = !figure && /^\D{0,12}\d\d?[-/.]/.test(text);
    this.#dates.see(dayFirst, ordered ? dateOf(text, false) : dayFirst, cell, row);
    if (!figure) return;
    this.#fractions.point ||= text.includes(".") || !Number.isInteger(figure.point ?? 0);
    this.#fractions.comma ||= text.includes(",") || !Number.isInteger(figure.comma ?? 0);
    if (figure.sided) this.#sided.add(cell, row);
    if (detail?.unit) this.#formats.add(detail.unit);
    if (figure.unit) {
      this.#units.set(figure.unit, (this.#units.get(figure.unit) ?? 0) + 1);
      this.#holdsMoney ||= !figure.codeLike;
    }
  }

  get #contest(): Contest | undefined {
    if (this.#settings.text_columns?.includes(this.name)) return undefined;
    const codes = this.#codes.count > 0 || this.#holdsMoney === false;
    return (codes ? [this.#dates] : [this.#numbers, this.#dates]).find(({ fits }) => fits > this.#values / 2);
  }

  /** The reading that this column's own cells prove, which settles doubts in its neighbours. */
  get evidence(): Reading | undefined {
    return this.#contest?.winner;
  }

  /** `habits` are readings to prefer, the surest first, where the cells leave a doubt. */
  decide(habits: Reading[]): Column {
    const { name } = this;
    const { type, read, notes } = this.#typed(habits);
    const [unsaved] = this.#uncalculated;
    if (unsaved) {
      notes.push({
        doubt: "read",
        text: `has formulas that were saved without their results (${this.#uncalculated.length}, as in row ${unsaved}), so they count as nothing. Open the workbook in a spreadsheet program and save it again.`,
      });
    }
    if (type !== "TEXT" && this.#errors.count > 0) {
      notes.push({
        doubt: "read",
        text: `has cells that show an error (${this.#errors.count}, such as ${this.#errors.first}), so they count as nothing. Correct them in the file.`,
      });
    }
    if (type === "DATE") {
      const text = "holds dates, which SQL cannot add or subtract as they are. Use julianday() on each.";
      notes.push({ doubt: ["calculated", "compared"], text });
    } else if (type === "TEXT") notes.push(...this.#textNotes());
    const isMeasured =
      MONEY_HEADING.test(name.replace(/^total_/, "")) || this.#units.size + this.#formats.size > 0;
    return {
      name,
      type,
      whole: type === "INTEGER" && !isMeasured,
      read,
      notes: notes.map((note) => ({ ...note, column: name, text: `column ${name} ${note.text}` })),
    };
  }

  #textNotes(): Note[] {
    const holdsQuantities = this.#quantities.count > Math.min(this.#values, SAMPLED_CELLS) / 2;
    if (this.#words.count === 0 && !holdsQuantities) return [];
    const doubt: Use[] = ["compared"];
    if (this.#words.count > 0) doubt.push("calculated");
    const isMeantAsText =
      (this.#namesThings && !this.#fractions.point) || this.#settings.text_columns?.includes(this.name);
    if (holdsQuantities && this.#widths.size > 1 && !isMeantAsText) doubt.push("ranked");
    const example = this.#words.first || this.#codes.first || this.#quantities.first;
    const text = `is text, such as ${example}, but the query uses it as a number, so the result may be wrong. Write plain numbers in it.`;
    return [{ doubt, text }];
  }

  #typed(habits: Reading[]): Omit<Column, "name" | "whole"> {
    const contest = this.#contest;
    // Nobody can tell a no-break space from a space, so it must not split a group or spoil a search.
    const asText = (...notes: Note[]) => ({
      type: "TEXT" as const,
      read: (cell: Cell) => (cell === "" ? null : String(cell).replaceAll("\u00a0", " ")),
      notes,
    });
    if (!contest) {
      const undated = this.#values > 0 && DATE_HEADING.test(this.name);
      if (!undated || this.#settings.text_columns?.includes(this.name)) return asText();
      return asText({ doubt: "read", text: "could not be read as dates. Write them as YYYY-MM-DD." });
    }
    if (this.#holdsDigitDates) {
      const notes = [{ text: "holds numbers, which were read as dates." }];
      return { type: "DATE", read: (cell) => digitDate(String(cell)) ?? null, notes };
    }
    if (contest === this.#numbers && this.#units.size > 1) {
      const text = `mixes ${[...this.#units.keys()].join(" and ")}, so it is text, and sums and comparisons of it are wrong. Give the currency a column of its own.`;
      return asText({ doubt: "read", text });
    }
    const settled = contest.winner ?? habits.find((habit) => contest.rivals.includes(habit));
    const reading = settled ?? contest.rivals[0];
    const kind = contest === this.#dates ? "date" : "number";
    if (!settled && contest.doubts.count > 0) throw new Error(this.#ambiguity(contest.doubts.first, kind));

    const strays = contest.strays(reading);
    const notes: Note[] = kind === "number" ? this.#numberNotes() : [];
    if (strays.count > 0) {
      notes.push({
        doubt: "read",
        text: `holds ${kind}s, but ${strays.count} of its cells could not be read as one, such as ${strays.first}. Sums and comparisons may be wrong for them. Correct them, or ${advice(this.#settings, `text columns: ${this.name}`)}.`,
      });
    }
    const stray = (cell: Cell) => (NO_VALUE.test(String(cell)) || ERROR.test(String(cell)) ? null : cell);
    if (reading === "dayFirst" || reading === "monthFirst")
      return {
        type: "DATE",
        read: (cell) => dateOf(String(cell), reading === "dayFirst") ?? stray(cell),
        notes,
      };
    const read = (cell: Cell) => {
      const figure = figureOf(cell);
      const value = figure?.[reading];
      if (value === undefined) return stray(cell);
      return figure?.sided && this.#settings.credit === "positive" ? -value : value;
    };
    return { type: this.#fractions[reading] ? "REAL" : "INTEGER", read, notes };
  }

  #numberNotes(): Note[] {
    const notes: Note[] = [];
    const units = new Set([...this.#formats, ...this.#units.keys()]);
    if (units.size > 1) {
      const text = `mixes ${[...units].join(" and ")}, so sums and comparisons of it are wrong. Give the currency a column of its own.`;
      notes.push({ doubt: "read", text });
    } else if (units.has("hours")) notes.push({ text: "holds durations, which were read as hours." });
    if ((this.#units.get("%") ?? Infinity) < this.#numbers.fits) {
      const text =
        "has % on only some of its numbers, so 12% was read as 0.12 and 12 as 12. Write them all alike.";
      notes.push({ doubt: "read", text });
    }
    if (this.#sided.count > 0 && !this.#settings.credit) {
      notes.push({
        doubt: "read",
        text: `marks credits or debits, such as ${this.#sided.first}. CR was read as negative and DR as positive, though a bank statement means the opposite. To settle it, ${advice(this.#settings, "credit: negative", "credit: positive")}.`,
      });
    }
    return notes;
  }

  #ambiguity(cell: string, kind: "number" | "date"): string {
    const [doubt, first, second] =
      kind === "date"
        ? ["could have the day or the month first", "en-GB", "en-US"]
        : ["could hold a decimal mark or a thousands separator", "en-US", "de-DE"];
    const fix = advice(this.#settings, `locale: ${first}`, `locale: ${second}`);
    return `${cell}, column ${this.name}, ${doubt}. To say where the file was written, ${fix}. Set DATA_LOCALE to say it of every file.`;
  }
}
