import type { Cell } from "./sheets.js";

/** A cell that holds a number. `1.234` has a value under either decimal mark, and `1.5` under only one. */
export interface Figure {
  point: number | undefined;
  comma: number | undefined;
  /** One sign for each currency, however it is spelt, or `%`. */
  unit?: string;
  /** Its letters could as well be part of a code, as in `R100` or `PEN-12`. */
  codeLike?: boolean;
  /** It is marked CR or DR. A credit is read as negative. */
  sided?: boolean;
}

const SAME_CURRENCY = `$ US$ $US USD|€ EUR Euro euro euros|£ GBP|¥ CNY RMB CN¥ 元|¥ JPY JP¥ 円|₹ INR Rs|₩ KRW 원|₽ RUB руб р
|₺ TRY TL|₴ UAH грн|₫ VND đ|฿ THB บาท|A$ AU$ AUD|C$ CA$ CAD|R$ BRL|CHF Fr SFr|kr Kr SEK NOK DKK ISK|zł PLN|Kč CZK|Ft HUF
|lei RON|лв BGN|R ZAR|Rp IDR|RM MYR|S/ PEN|din дин RSD|kn|KM|Ksh KSh KES|Bs|Gs|DH MAD|د.إ AED|ر.س SAR|ج.م EGP|美元|港元 HK$ HKD`;

const CURRENCIES = new Map(Intl.supportedValuesOf("currency").map((code) => [code, code]));
for (const names of SAME_CURRENCY.split("|").map((group) => group.trim().split(" "))) {
  // The crowns share a sign, but two of their codes in one column are two currencies.
  for (const name of names) if (names[0] !== "kr" || name.length < 3) CURRENCIES.set(name, names[0] ?? name);
}
const NEVER_A_CODE = /\p{Sc}|\P{ASCII}|^(USD|EUR|GBP|CHF|CNY|RMB)$/u;

function currencyOf(written: string): string | undefined {
  const name = written.replace(/\.$/, "");
  return CURRENCIES.get(name) ?? (/^([A-Z]{0,3}\p{Sc}|\p{Sc} ?[A-Z]{1,3})$/u.test(name) ? name : undefined);
}

/** The currency that a workbook's number format shows: `[$€-407]`, `"kr"` or a bare sign. */
export function currencyInFormat(format: string): string | undefined {
  const [, bracketed, quoted, bare] =
    /\[\$([^\]-]+)|"\s*([^"\s-]+)\s*"|(\p{Sc})/u.exec(format.replace(/\[\$-[^\]]*\]|_./g, "")) ?? [];
  return currencyOf((bracketed ?? quoted ?? bare ?? "").normalize("NFKC"));
}

/** Leading zeros, a telephone's plus, more digits than a number holds and `12E45` all mark an identifier. */
export function isCode(text: string): boolean {
  return /^(0\d+|\+\d[\d ]{6,}|\d{16,}|\d+e\d+)$/i.test(text);
}

function digitsReader(decimal: string, group: string) {
  const whole = `0|[1-9]\\d*|[1-9]\\d{0,2}(?:${group}\\d{2,3})*${group}\\d{3}`;
  const shape = new RegExp(`^(${whole})?(?:[${decimal}](\\d+))?$`);
  return (text: string, sign: string, scale: string) => {
    const [, digits, fraction] = shape.exec(text) ?? [];
    if (!digits && !fraction) return undefined;
    return Number(`${sign}${digits?.replace(/\D/g, "") ?? 0}.${fraction ?? 0}${scale}`) || 0;
  };
}
const withPoint = digitsReader(".", "[, ']");
const withComma = digitsReader(",", "[. ']");

/** The digits that Arabic, Persian, Devanagari, Bengali and Thai text use, by their zeros. */
const ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];

function inAscii(text: string): string {
  if (!/\P{ASCII}/u.test(text)) return text;
  return text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/[−–—△▲]/g, "-")
    .replace(/[’٬]/g, "'")
    .replace("٫", ".")
    .replace(/[^\P{Nd}0-9]/gu, (digit) => {
      const value = ZEROS.map((zero) => digit.charCodeAt(0) - zero).find((at) => at >= 0 && at < 10);
      return String(value ?? digit);
    });
}

const PARTS = /^'?(\D*?)((?:(?<!\p{L})[.,])?\d(?:[\d.,' ]*\d)?)([eE][-+]\d+)?(?:[.,:]--?)?(\D*)$/u;

/** Reads a number in any currency and accounting style. */
export function figureOf(cell: Cell): Figure | undefined {
  if (typeof cell === "number") return { point: cell, comma: cell };
  // The commonest cells are settled first: bare numbers, then words and dates.
  if (/^(0|[1-9]\d{0,14})(\.\d\d?)?$/.test(cell)) {
    const point = Number(cell);
    return { point, comma: cell.includes(".") ? undefined : point };
  }
  if (cell === "" || cell.length > 40 || /[a-z]{6}|\d-\d/i.test(cell)) return undefined;
  const text = inAscii(cell);
  const parts = PARTS.exec(text);
  if (!parts) {
    // The accounting format shows zero as a dash beside the currency.
    const unit = /^-|-\?*$/.test(text) && currencyOf(text.replace(/^-|-\?*$/, "").trim());
    return unit ? { point: 0, comma: 0, unit, codeLike: !NEVER_A_CODE.test(unit) } : undefined;
  }
  const [, before = "", digits = "", exponent = "", rest = ""] = parts;
  const side = /(?<!\p{L})(CR|DR)\.?$/iu.exec(rest);
  const after = side ? rest.slice(0, side.index) : rest;
  const marks = `${before}0${after}`.replace(/[^-+()0]/g, "");
  if (!/^([-+]?0|0[-+]|\(0\))$/.test(marks)) return undefined;
  const [prefix = "", suffix = ""] = [before, after].map((affix) => affix.replace(/[-+()]/g, "").trim());
  // `$5.00 CAD` names its currency twice.
  if (prefix && suffix && !(currencyOf(prefix) && /^[A-Z]{3}$/.test(suffix))) return undefined;
  const written = suffix || prefix;
  const unit = written === "%" ? written : written && currencyOf(written);
  if (unit === undefined) return undefined;

  const sign = /[-(]/.test(marks) !== (side?.[1]?.toUpperCase() === "CR") ? "-" : "";
  const scale = unit === "%" ? "e-2" : exponent;
  const figure: Figure = { point: withPoint(digits, sign, scale), comma: withComma(digits, sign, scale) };
  if (figure.point === undefined && figure.comma === undefined) return undefined;
  if (side) figure.sided = true;
  if (unit) {
    const apart = suffix ? after.startsWith(" ") : before.includes(" ") && /\D/.test(digits);
    figure.unit = unit;
    figure.codeLike = unit !== "%" && !NEVER_A_CODE.test(written) && !apart && !/\D\d{3}/.test(digits);
  }
  return figure;
}

/** Whether a cell is a figure that would not name a column, as a year often does. */
export function isAmount(cell: Cell): boolean {
  const figure = figureOf(cell);
  return figure !== undefined && !figure.codeLike && !/^(19|20)\d\d$/.test(String(cell));
}
