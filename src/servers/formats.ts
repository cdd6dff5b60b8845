/** How numbers and dates are written. Reports and templates both use these, so that they agree. */

export const DATE_STYLES = ["short", "medium", "long", "full", "month"] as const;
export type DateStyle = (typeof DATE_STYLES)[number];

export interface NumberStyle {
  kind: "number" | "money" | "percent";
  /** A three-letter code. Money with none has two decimals and no sign. */
  currency?: string | undefined;
  /** The decimals to show. Money has those of its currency by default, and a percentage has one. */
  digits?: number | undefined;
  locale?: string | undefined;
}

/**
 * 28.1 for 28.100000000000023, which is what binary arithmetic makes of 778.1 - 750. A number changes only if it
 * has more than twelve digits and lies within a billionth of one that has at most four decimals.
 */
export function withoutNoise(value: number): number {
  if (Number.isInteger(value) || Number(value.toPrecision(12)) === value) return value;
  const near = Number(value.toFixed(4));
  // What is left when amounts cancel has few binary digits, while a measurement that small has many.
  if (near === 0 && !Number.isInteger(value * 2 ** 60)) return value;
  return Math.abs(near - value) <= Math.max(1e-9, Math.abs(value) * 3e-16) ? near || 0 : value;
}

/** The tag of a locale that is written as `de-DE` or `de_DE`, or undefined if there is no such locale. */
export function localeTag(locale: string): string | undefined {
  try {
    return Intl.NumberFormat.supportedLocalesOf(locale.replace("_", "-"))[0];
  } catch {
    return undefined;
  }
}

export function checkedLocale(locale: string): string {
  const known = localeTag(locale);
  if (!known) throw new Error(`"${locale}" is not a locale. Write one such as en-US, de-DE or zh-CN`);
  return known;
}

// Making a formatter takes far longer than using one, and a template may format every row of a table.
const made = new Map<string, unknown>();

function cached<Formatter>(key: unknown[], make: () => Formatter): Formatter {
  const name = JSON.stringify(key);
  if (made.size > 500) made.clear();
  if (!made.has(name)) made.set(name, make());
  return made.get(name) as Formatter;
}

export function numberFormatter({ kind, currency, digits, locale }: NumberStyle): Intl.NumberFormat {
  return cached([kind, currency, digits, locale], () => {
    const code = kind === "money" ? currency?.toUpperCase() : undefined;
    if (code && !Intl.supportedValuesOf("currency").includes(code)) {
      throw new Error(
        `"${currency}" is not a currency. Write its three-letter code, such as USD, EUR or CNY`,
      );
    }
    const fixed = digits ?? (code ? undefined : { money: 2, percent: 1, number: undefined }[kind]);
    return new Intl.NumberFormat(checkedLocale(locale || "en"), {
      ...(code ? { style: "currency", currency: code } : { style: kind === "percent" ? kind : "decimal" }),
      minimumFractionDigits: fixed,
      maximumFractionDigits: fixed ?? (code ? undefined : 4),
      // An amount that rounds to zero has no minus sign.
      signDisplay: "negative",
    });
  });
}

/** The number that a value is or spells in plain digits. */
export function numberIn(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : undefined;
}

/** Midnight UTC of a real day written as `YYYY-MM-DD`. */
export function dayIn(value: unknown): Date | undefined {
  if (typeof value !== "string" || !/^[12]\d{3}-\d\d-\d\d$/.test(value)) return undefined;
  const day = new Date(value);
  return day.toJSON()?.startsWith(value) ? day : undefined;
}

/** English with no region puts the day first. */
export function formatDay(day: Date, style: DateStyle, locale = "en"): string {
  const options: Intl.DateTimeFormatOptions =
    style === "month" ? { year: "numeric", month: "long" } : { dateStyle: style };
  const tag = () => (locale === "en" || !locale ? "en-GB" : checkedLocale(locale));
  return cached(
    [style, locale],
    () => new Intl.DateTimeFormat(tag(), { ...options, timeZone: "UTC" }),
  ).format(day);
}
