import { z } from "zod";
import { dayIn, formatDay, type NumberStyle, numberFormatter, numberIn } from "../formats.js";
import { markdownTable } from "../markdown-table.js";
import { cellText, holdsNumbers, isIdentifier, type Table } from "./table.js";

const names = z.array(z.string()).optional();

export const formatsInput = {
  money: names.describe("Columns that hold money"),
  percent: names.describe("Columns where 0.25 is 25%"),
  currency: z.string().optional().describe("Such as EUR"),
  locale: z.string().optional().describe("Such as de-DE"),
};

export type Formats = z.output<z.ZodObject<typeof formatsInput>>;

/** One way to write all the values of a column, a series or a figure, so that their digits line up. */
export interface Column {
  name: string;
  kind: NumberStyle["kind"] | "date" | "text";
  /** The formatter of a column of numbers. */
  numbers?: Intl.NumberFormat;
  show(value: unknown): string;
}

const UTC_TIME = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:\.\d+)?Z$/;

const showText = (value: unknown) => cellText(value).replace(UTC_TIME, "$1 $2 UTC");

export function columnsOf(table: Table, formats: Formats): Column[] {
  return table.columns.map((name) => {
    const values = table.rows.map((row) => row[name]).filter((value) => value != null && value !== "");
    if (kindNamed(name, formats) || (holdsNumbers(table, name) && !isIdentifier(name))) {
      return numberColumn(name, values, formats);
    }
    if (values.length === 0 || !values.every(dayIn)) return { name, kind: "text", show: showText };
    const show = (value: unknown) => {
      const day = formats.locale && dayIn(value);
      return day ? formatDay(day, "medium", formats.locale) : cellText(value);
    };
    return { name, kind: "date", show };
  });
}

function kindNamed(name: string, { money, percent }: Formats) {
  return money?.includes(name) ? "money" : percent?.includes(name) ? "percent" : undefined;
}

/** A cell that is no number, such as "n/a", is shown as it is. */
export function numberColumn(name: string, values: unknown[], formats: Formats): Required<Column> {
  const { currency, locale } = formats;
  const kind = kindNamed(name, formats) ?? "number";
  const plain = kind === "number" ? decimalsOf(values.flatMap((value) => numberIn(value) ?? [])) : undefined;
  const numbers = numberFormatter({ kind, currency, locale, digits: plain });
  const tiny = new Intl.NumberFormat(numbers.resolvedOptions().locale, { maximumSignificantDigits: 3 });
  const show = (value: unknown) => {
    const number = numberIn(value);
    if (number === undefined) return cellText(value);
    const vanishes = plain !== undefined && number !== 0 && Math.abs(number) < 0.5 / 10 ** plain;
    return (vanishes ? tiny : numbers).format(number);
  };
  return { name, kind, numbers, show };
}

/** As many decimals as the values need, up to four. Longer fractions are rounded. */
function decimalsOf(values: number[]): number {
  const needs = (digits: number) => values.some((value) => Number(value.toFixed(digits)) !== value);
  const reaches = (size: number) => values.some((value) => Math.abs(value) >= size);
  if (needs(4)) return reaches(1) ? 2 : 4;
  // 1,246.5 is most likely an amount, and reads better as 1,246.50.
  return [0, 1, 2, 3].find((digits) => !needs(digits) && !(digits === 1 && reaches(100))) ?? 4;
}

/** Refuses a format that would be passed over in silence, since it names nothing in `tables` or `figures`. */
export function checkFormats(formats: Formats, tables: Table[], figures: string[] = []): void {
  const { money = [], percent = [], currency, locale } = formats;
  numberFormatter({ kind: "money", currency, locale });
  // An empty list of rows does not say which columns it would have had.
  if (tables.some(({ columns }) => columns.length === 0)) return;
  const known = new Set([...figures, ...tables.flatMap(({ columns }) => columns)]);
  const stray = [...money, ...percent].find((name) => !known.has(name));
  if (stray !== undefined) {
    throw new Error(`There is no column "${stray}" to format. The names are: ${[...known].join(", ")}`);
  }
}

/** A Markdown table in which the `formatted` columns are written in their formats, and the rest as given. */
export function formattedTable(table: Table, formatted: Column[]): string {
  const shows = new Map(formatted.map(({ name, show }) => [name, show]));
  return markdownTable(table.columns, table.rows, (value, name) => (shows.get(name) ?? cellText)(value));
}
