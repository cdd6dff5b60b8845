import { type Liquid, toValue } from "liquidjs";
import {
  DATE_STYLES,
  type DateStyle,
  dayIn,
  formatDay,
  type NumberStyle,
  numberFormatter,
  numberIn,
  withoutNoise,
} from "../servers/formats.js";
import { markdownText } from "../servers/markdown-table.js";
import { checkFormats, columnsOf, type Formats, formattedTable } from "../servers/report/columns.js";
import { tableInput, toTable } from "../servers/report/table.js";
import { escapeValue } from "./escape.js";
import { asText, shorten } from "./json.js";
import { plusDays, plusMonths } from "./periods.js";

/** How a value reads in a template's text. */
export const printed = (value: unknown): string =>
  asText(typeof value === "number" ? withoutNoise(value) : value);

const operand = (value: unknown) => withoutNoise(Number(toValue(value)) || 0);

function decimals(value: number): number {
  const [digits = "", power = "0"] = value.toExponential().split("e");
  return Math.max(0, (digits.split(".")[1]?.length ?? 0) - Number(power));
}

/** A sum or a product has no more decimals than its operands account for, so any further ones are noise. */
const rounded = (value: number, places: number) => Number(value.toFixed(Math.min(places, 100))) + 0;

const add = (a: number, b: number) => rounded(a + b, Math.max(decimals(a), decimals(b)));

/** Divides whole numbers of the operands' smallest unit, which floats hold exactly. */
function inUnits(a: number, b: number): [a: number, b: number, unit: number] {
  const unit = 10 ** Math.max(decimals(a), decimals(b));
  const [wholeA, wholeB] = [Math.round(a * unit), Math.round(b * unit)];
  return Number.isSafeInteger(wholeA) && Number.isSafeInteger(wholeB) ? [wholeA, wholeB, unit] : [a, b, 1];
}

const ARITHMETIC: Record<string, (a: number, b: number, floor: number) => number> = {
  plus: add,
  minus: (a, b) => add(a, -b),
  times: (a, b) => rounded(a * b, decimals(a) + decimals(b)),
  divided_by(a, b, floor) {
    const [dividend, divisor] = inUnits(a, b);
    return floor ? Math.floor(dividend / divisor) : dividend / divisor;
  },
  modulo(a, b) {
    const [dividend, divisor, unit] = inUnits(a, b);
    return (((dividend % divisor) + divisor) % divisor) / unit;
  },
};

const isBlank = (value: unknown) => (toValue(value) ?? "") === "";

const unfit = (filter: string, wanted: string, value: unknown) =>
  new Error(`${filter} needs ${wanted}, and was given "${shorten(asText(value), 40)}"`);

/** The settings may come in any order: a number is the decimals, and texts are the currency and then the locale. */
function numberFilter(kind: NumberStyle["kind"]) {
  return (value: unknown, ...settings: unknown[]) => {
    if (isBlank(value)) return "";
    const number = numberIn(value);
    if (number === undefined) throw unfit(kind, "a number", value);
    const digits = settings.find((setting) => typeof setting === "number");
    const texts = settings
      .filter((setting) => typeof setting !== "number")
      .map((text) => asText(toValue(text)));
    const currency = kind === "money" ? texts.shift() : undefined;
    return numberFormatter({ kind, currency, digits, locale: texts[0] }).format(withoutNoise(number));
  };
}

/** A time gives the day that it is written with, whatever its zone. */
function day(value: unknown, ...settings: string[]): string {
  if (isBlank(value)) return "";
  const date = dayIn(
    asText(value)
      .replace(/^(\d{4}-\d\d)$/, "$1-01")
      .slice(0, 10),
  );
  if (!date) throw unfit("day", "a date such as 2026-03-05", value);
  const style = settings.find((setting): setting is DateStyle => DATE_STYLES.some((one) => one === setting));
  return formatDay(
    date,
    style ?? "long",
    settings.find((setting) => setting !== style),
  );
}

/** Moves a day by whole days or months. A month such as 2026-11 stays a month when it is moved by months. */
function moving(filter: string, move: (day: string, count: number) => string) {
  return (value: unknown, count: unknown) => {
    const written = asText(value);
    const isMonth = move === plusMonths && /^\d{4}-\d\d$/.test(written);
    const from = isMonth ? `${written}-01` : written.slice(0, 10);
    if (!dayIn(from)) throw unfit(filter, "a date such as 2026-03-05", value);
    const by = numberIn(count);
    if (by === undefined || !Number.isInteger(by)) throw unfit(filter, "a whole number", count);
    return move(from, by).slice(0, isMonth ? 7 : 10);
  };
}

/** The one row of a list, or a field of it. Unlike `first`, it never passes over other rows in silence. */
function only(list: unknown, field?: unknown): unknown {
  if (!Array.isArray(list)) throw unfit("only", "a list", list);
  if (list.length !== 1)
    throw new Error(`This step was written for exactly one row, and there are ${list.length}`);
  const keys =
    field === undefined
      ? []
      : Object.hasOwn(Object(list[0]), asText(field))
        ? [asText(field)]
        : asText(field).split(".");
  return keys.reduce((value, key) => {
    if (!Object.hasOwn(Object(value), key)) throw new Error(`The row has no "${asText(field)}"`);
    return value[key];
  }, list[0]);
}

/** Liquid hands over `money: "amount"` as a pair. */
function table(value: unknown, ...settings: unknown[]): string {
  const input = tableInput.safeParse(value);
  if (!input.success) throw unfit("table", "a query's output or a list of rows", value);
  const formats: Formats = {};
  for (const setting of settings) {
    const [key, given]: unknown[] = Array.isArray(setting) ? setting : [];
    if (key === "money" || key === "percent")
      formats[key] = [...(formats[key] ?? []), ...[given].flat().map(asText)];
    else if (key === "currency" || key === "locale") formats[key] = asText(given);
    else throw unfit("table", "settings named money, percent, currency or locale", key ?? setting);
  }
  const rows = toTable(input.data);
  checkFormats(formats, [rows]);
  if (rows.columns.length === 0) return "";
  const cut = rows.truncated ? [`Only the first ${rows.rows.length} rows of a longer result are shown.`] : [];
  return [formattedTable(rows, columnsOf(rows, formats)), ...cut, ...rows.notes.map(markdownText)].join(
    "\n\n",
  );
}

/** Adds formats to Liquid's filters, and puts decimal arithmetic in place of its binary arithmetic. */
export function addFilters(liquid: Liquid): void {
  for (const [name, operate] of Object.entries(ARITHMETIC)) {
    liquid.registerFilter(name, (a, b, floor) => operate(operand(a), operand(b), operand(floor)));
  }
  liquid.registerFilter("sum", (list: unknown, property?: string) => {
    const values = liquid.evalValueSync(property ? "list | map: property" : "list", {
      list: list ?? [],
      property,
    });
    return [values].flat().map(operand).reduce(add, 0);
  });
  for (const kind of ["money", "percent", "number"] as const) liquid.registerFilter(kind, numberFilter(kind));
  liquid.registerFilter("day", day);
  liquid.registerFilter("only", only);
  liquid.registerFilter("plus_days", moving("plus_days", plusDays));
  liquid.registerFilter("plus_months", moving("plus_months", plusMonths));
  liquid.registerFilter("sql", (value) => asText(toValue(value)).replaceAll("'", "''"));
  liquid.registerFilter("table", table);
  liquid.registerFilter("text", (value, within, keepsBlocks) =>
    escapeValue(toValue(value), within, keepsBlocks),
  );
  liquid.registerFilter("text_items", (list, within) =>
    [toValue(list)].flat().map((item) => escapeValue(item, within)),
  );
}
