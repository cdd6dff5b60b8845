/** One way to understand a cell. It gives undefined for text that it does not fit. */
export interface Reading {
  kind: "number" | "date";
  read(text: string): number | string | undefined;
}

const CURRENCY = /^(?:US\$|R\$|\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB) ?| ?(?:\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|元)$/u;

const SIGNS: Record<string, string> = { US$: "$", USD: "$", EUR: "€", GBP: "£", CNY: "¥", RMB: "¥", 元: "¥" };

/** One sign for each currency, however it is spelt. */
export function currencyOf(text: string): string | undefined {
  const written = CURRENCY.exec(text.replace(/^[-(]|\)$/g, ""))?.[0].trim();
  return written && (SIGNS[written] ?? written.normalize("NFKC"));
}

/** Leading zeros, a telephone's plus, more digits than a number holds and `12E45` all mark an identifier. */
export function isCode(text: string): boolean {
  return /^(0\d+|\+\d[\d ]{6,}|\d{16,}|\d+e\d+)$/i.test(text);
}

function numberReading(decimal: "." | ","): Reading {
  const group = decimal === "." ? "[, '’]" : "[. '’]";
  const whole = `0|[1-9]\\d*|[1-9]\\d{0,2}(?:${group}\\d{2,3})*${group}\\d{3}`;
  const shape = new RegExp(`^(${whole})?(?:[${decimal}](\\d+))?(e[-+]\\d+)?( ?%)?$`, "i");
  const bare = new RegExp(`^(0|[1-9]\\d{0,14})([${decimal}]\\d+)?$`);
  return {
    kind: "number",
    read(text) {
      // The commonest cells are settled first: bare numbers, then words and dates.
      if (bare.test(text)) return Number(text.replace(",", "."));
      if (text.length > 40 || /[a-z]{4}|\d-\d/i.test(text)) return undefined;
      const plain = text
        .normalize("NFKC")
        .replace("−", "-")
        .replace(/^\((.*)\)$|^(.*\d)-$/, "-$1$2");
      const unsigned = plain.replace(/^[-+]/, "").replace(CURRENCY, "");
      const negative = plain.startsWith("-") !== unsigned.startsWith("-");
      const [, digits, fraction, exponent, percent] = shape.exec(unsigned.replace(/^-/, "")) ?? [];
      if (!digits && !fraction) return undefined;
      const scale = percent ? "e-2" : (exponent ?? "");
      return Number(`${negative ? "-" : ""}${digits?.replace(/\D/g, "") ?? 0}.${fraction ?? 0}${scale}`);
    },
  };
}

const MONTHS = [
  "january february march april may june july august september october november december",
  "januar februar märz april mai juni juli august september oktober november dezember",
].flatMap((names) => names.split(" "));
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|\s*\(?(星期|周)[一二三四五六日天]\)?/i;
const TIME = /[T ,]+(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)? ?(Z|[-+]\d\d:?\d\d)?$/i;

function dateReading(dayFirst: boolean): Reading {
  return {
    kind: "date",
    read(cell) {
      if (cell.length < 6 || cell.length > 50) return undefined;
      const text = cell.replace(WEEKDAY, "");
      const time = TIME.exec(text);
      const parts = dateParts(time ? text.slice(0, time.index) : text, dayFirst);
      if (!parts) return undefined;
      const [year, month, day] = parts;
      // Two-digit years turn over where Excel's do.
      const fullYear = year >= 100 ? year : year + (year < 30 ? 2000 : 1900);
      const date = new Date(Date.UTC(fullYear, month - 1, day));
      if (date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return undefined;
      return `${fullYear}-${twoDigits(month)}-${twoDigits(day)}${time ? clock(time) : ""}`;
    },
  };
}

function dateParts(text: string, dayFirst: boolean): [year: number, month: number, day: number] | undefined {
  const iso = /^([12]\d{3})[-/.年](\d\d?)[-/.月](\d\d?)日?$/.exec(text);
  if (iso) return [Number(iso[1]), Number(iso[2]), Number(iso[3])];
  const short = /^(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|\d\d)$/.exec(text);
  if (short) {
    const [first, second, year] = [Number(short[1]), Number(short[3]), Number(short[4])];
    // 1.2.10 is a version, and no country that writes dates with dots puts the month first.
    if (short[2] === "." && (!dayFirst || (year < 100 && text.length < 8))) return undefined;
    return dayFirst ? [year, second, first] : [year, first, second];
  }
  const worded = (
    /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?<month>[a-zä]{3,9})[-., ]+(?<year>\d{4}|\d\d)$/i.exec(text) ??
    /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/i.exec(text)
  )?.groups;
  const name = worded?.month?.toLowerCase();
  if (!worded || !name) return undefined;
  const month = (MONTHS.findIndex((each) => each.startsWith(name)) % 12) + 1;
  return [Number(worded.year), month, Number(worded.day)];
}

/** Midnight is dropped, since spreadsheets add it to plain dates. */
function clock([, hour, minute, second = "00", fraction = "", half, zone = ""]: RegExpExecArray): string {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  // SQLite's date functions take +02:00, and not +0200.
  const offset = zone.replace(/(\d\d)(\d\d)/, "$1:$2");
  const time = ` ${twoDigits(hours)}:${minute}:${second}${Number(fraction) ? fraction : ""}${offset}`;
  return time === " 00:00:00" ? "" : time;
}

const twoDigits = (value: number) => String(value).padStart(2, "0");

export const decimalPoint = numberReading(".");
export const decimalComma = numberReading(",");
export const dayFirst = dateReading(true);
export const monthFirst = dateReading(false);

/** A date in digits alone: 20261015, or a spreadsheet's days since 30 December 1899, from 1954 to 2091. */
export function digitDate(text: string): string | undefined {
  if (/^\d{8}$/.test(text)) return dayFirst.read(text.replace(/(....)(..)/, "$1-$2-"))?.toString();
  if (!/^[2-6]\d{4}$/.test(text)) return undefined;
  return new Date(Date.UTC(1899, 11, 30 + Number(text))).toISOString().slice(0, 10);
}

/** How a place writes numbers and dates. */
export function readingsOf(locale: string): Reading[] {
  try {
    const order = new Intl.DateTimeFormat(locale).formatToParts(0).map((part) => part.type);
    return [
      (1.5).toLocaleString(locale).includes(",") ? decimalComma : decimalPoint,
      order.indexOf("day") < order.indexOf("month") ? dayFirst : monthFirst,
    ];
  } catch {
    throw new Error(`DATA_LOCALE is "${locale}", which is not a locale. Write one such as en-US or de-DE.`);
  }
}
