const MONTHS = [
  "january february march april may june july august september october november december",
  "januar februar märz april mai juni juli august september oktober november dezember",
].flatMap((names) => names.split(" "));
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+|\s*\(?(星期|周)[一二三四五六日天]\)?/i;
const TIME = /[T ,]+(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?([ap]m)? ?(Z|[-+]\d\d:?\d\d)?$/i;

/** A date as `YYYY-MM-DD`, with its time if it has one. */
export function dateOf(cell: string, dayFirst: boolean): string | undefined {
  // The commonest form needs no calendar up to the 28th.
  if (/^[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])$/.test(cell)) return cell;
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

/** A date in digits alone: 20261015, or a spreadsheet's days since 30 December 1899, from 1954 to 2091. */
export function digitDate(text: string): string | undefined {
  if (/^\d{8}$/.test(text)) return dateOf(text.replace(/(....)(..)/, "$1-$2-"), true);
  if (!/^[2-6]\d{4}$/.test(text)) return undefined;
  return new Date(Date.UTC(1899, 11, 30 + Number(text))).toISOString().slice(0, 10);
}
