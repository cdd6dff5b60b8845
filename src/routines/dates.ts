// Turns the dates that a model worked out back into expressions over the run's date.
import { datesIn, isNear, replaceDates } from "../core/dates.js";
import { asText, mentions } from "../core/json.js";
import { calendarOf, daysBetween, periodsAround, plusDays } from "../core/periods.js";
import { expand } from "../core/references.js";

const WHICH = { last: "(?:last|previous|prior|past)", this: "(?:this|current)", next: "(?:next|coming)" };
const CHINESE: Record<string, string> = {
  lastWeek: "上个?(?:周|星期)",
  thisWeek: "(?:本|这个?)(?:周|星期)",
  nextWeek: "下个?(?:周|星期)",
  lastMonth: "上个?月",
  thisMonth: "(?:本|这个?|当)月",
  nextMonth: "下个?月",
  lastQuarter: "上个?季度",
  thisQuarter: "(?:本|这个?)季度",
  nextQuarter: "下个?季度",
  lastYear: "去年|上年",
  thisYear: "今年|本年",
  nextYear: "明年",
};
const SPAN = /(\d{1,4})[ -]?(day|week|month|天|日内|周|个月)/gi;
const DAYS_IN: Record<string, number> = { day: 1, 天: 1, 日内: 1, week: 7, 周: 7 };
/** Words that tie a request to the day on which it is made, although no expression follows from them. */
const OTHER_CUES =
  /\b(?:today|ago|so far|to date|recent(?:ly)?|overdue|(?:last|next|this|since|on|by) (?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|今天|最近|至今|逾期/i;

const strftime = (...formats: string[]) => formats.map((format) => ` | date: "${format}"`);
const DAY_FORMATS = [
  ...["", " | day", ' | day: "en-US"', ' | day: "zh-CN"', ' | day: "medium"', ' | day: "medium", "en-US"'],
  ...strftime("%Y/%m/%d", "%d.%m.%Y", "%Y%m%d", "%-d %B", "%B %-d", "%-m月%-d日"),
];
const PERIOD_FORMATS = {
  Week: [""],
  Month: [
    ...["", ' | day: "month"', ' | day: "month", "zh-CN"'],
    ...strftime("%B", "%b %Y", "%Y/%m", "%Y%m", "%-m月", "%Y 年 %-m 月"),
  ],
  Quarter: ["", ' | split: "-" | reverse | join: " "', ' | replace: "-", " "'],
  Year: [""],
};

/** What a date can stand for under these words: each as an expression, with the filters that may format it. */
function meaningsOf(words: string, today: string): Map<string, string[]> {
  const meanings = new Map<string, string[]>();
  const day = (expression: string) => meanings.set(expression, DAY_FORMATS);
  for (const { field, unit } of periodsAround(today)) {
    const which = field.slice(0, 4) as keyof typeof WHICH;
    if (!new RegExp(`\\b${WHICH[which]} (?:calendar )?${unit}|${CHINESE[field]}`, "i").test(words)) continue;
    meanings.set(`run.${field}`, PERIOD_FORMATS[unit]);
    day(`run.${field}Start`);
    day(`run.${field}End`);
    // A query often ends a period with "before the first day of the next".
    day(
      { last: `run.this${unit}Start`, this: `run.next${unit}Start`, next: `run.${field}End | plus_days: 1` }[
        which
      ],
    );
  }
  if (/\byesterday|昨[天日]/i.test(words)) day("run.yesterday");
  if (/\btomorrow|明[天日]/i.test(words)) day("run.tomorrow");
  for (const [, count, unit = ""] of words.matchAll(SPAN)) {
    const days = Number(count) * (DAYS_IN[unit.toLowerCase()] ?? 0);
    const moves =
      days > 0
        ? [days, days - 1].map((by) => ["plus_days", by] as const)
        : [["plus_months", Number(count)] as const];
    for (const [filter, by] of moves.filter(([, by]) => by > 0)) {
      day(`run.date | ${filter}: -${by}`);
      day(`run.date | ${filter}: ${by}`);
    }
  }
  return meanings;
}

/** What an expression over `run` gives on a day. */
const valueOn = (day: string, expression: string) =>
  asText(expand(`\${{ ${expression} }}`, { run: { date: day, ...calendarOf(day) } }, "person"));

export interface Occasion {
  today: string;
  /** What a person wrote. A date that stands in it is theirs, and stays. */
  request: string;
  /** The request and the tasks that followed from it, which say what a date was meant as. */
  words: string;
}

export interface Dating {
  /** The expression for each date. It is empty if any is stuck, since one end of a range cannot move alone. */
  moved: Map<string, string>;
  /** The dates that have no one meaning. */
  stuck: string[];
  /** The stuck dates were worked out from the day of the run, so a later run must not use them. */
  stale: boolean;
}

const CHINESE_MONTHS = "一 二 三 四 五 六 七 八 九 十 十一 十二".split(" ");
/** A unit's number, as an argument or as the other side of a comparison. */
const NUMBERED =
  /(?:(?<![a-z])(month|quarter|week)(?![a-z])|%([mWV]))["']?(?:\s*:|[^=:\n]{0,40}=|\s+in\s*\()\s*["']?(\d\d?)\b/gi;
const EPOCH = /(?<![\d.])\d{10}(?:000)?(?!\d)/g;
const EPOCH_NEAR_DAYS = 400;

/** The parts of a date near today that a text has with no whole date around them: `month = 11`, `Nov`, a Unix time. */
export function fragmentsIn(text: string, { today, request }: Occasion): string[] {
  const rest = replaceDates(text, () => " ");
  const near = periodsAround(today).filter(({ unit }) => unit !== "Year");
  const numbered = [...rest.matchAll(NUMBERED)].flatMap(([, word, letter, number = ""]) => {
    const unit = word?.toLowerCase() ?? (letter === "m" ? "month" : "week");
    const isNumber = (name: string) => Number(name.slice(5).replace(/\D/, "")) === Number(number);
    const fits = near.some((period) => period.unit.toLowerCase() === unit && isNumber(period.name));
    return fits && !mentions(request, number) ? `${unit} ${number}` : [];
  });
  const names = near.flatMap(({ unit, name, start }) => {
    if (unit !== "Month") return unit === "Quarter" ? name.slice(5) : [];
    const long = new Date(start).toLocaleString("en", { month: "long", timeZone: "UTC" });
    const chinese = `${CHINESE_MONTHS[Number(name.slice(5)) - 1]}月`;
    return long === "May" ? chinese : [long.toLowerCase(), long.slice(0, 3), chinese];
  });
  const words = new Set(rest.match(/[A-Za-z\d]+|[一二三四五六七八九十]+月/g));
  const epochs = (rest.match(EPOCH) ?? []).filter(
    (time) => Math.abs(Number(time.slice(0, 10)) * 1000 - Date.parse(today)) < EPOCH_NEAR_DAYS * 86_400_000,
  );
  const written = [...names, ...epochs].filter(
    (each) => words.has(each) && !request.toLowerCase().includes(each.toLowerCase()),
  );
  return [...new Set([...numbered, ...written])];
}

/** Whether the words name the run's day by its weekday or its number, as "since Monday" does on a Monday. */
function namesTheDay(words: string, today: string): boolean {
  const weekday = (locale: string, style: "long" | "short") =>
    new Date(today).toLocaleString(locale, { weekday: style, timeZone: "UTC" });
  const names = [weekday("en", "long"), weekday("zh", "long"), weekday("zh", "short")].join("|");
  const day = Number(today.slice(8));
  return new RegExp(`(?<!(?:every|each) |每个?)(?:${names})|\\bthe ${day}(?:st|nd|rd|th)\\b`, "i").test(
    words,
  );
}

/** What the dates in a model's text stand for. A date moves only if exactly one meaning gives it. */
export function datingOf(text: string, occasion: Occasion): Dating {
  const { today, request, words } = occasion;
  const theirs = datesIn(request, today);
  const dates = [
    ...datesIn(text, today).filter((date) => !theirs.includes(date)),
    ...fragmentsIn(text, occasion),
  ];
  const moved = new Map<string, string>();
  if (dates.length === 0) return { moved, stuck: [], stale: false };
  const named = meaningsOf(words, today);
  const ofToday = namesTheDay(request, today) ? [] : [["run.date", DAY_FORMATS] as const];
  const written = [...named, ...ofToday].map(([meaning, formats]) =>
    formats.map((format) => ({
      expression: meaning + format,
      text: valueOn(today, meaning + format),
    })),
  );
  for (const date of dates) {
    const [only, other] = written.flatMap((forms) => forms.find((form) => form.text === date) ?? []);
    if (only && !other) moved.set(date, only.expression);
  }
  if (moved.size === dates.length) return { moved, stuck: [], stale: false };
  const relative = named.size > 0 || OTHER_CUES.test(request);
  const unexplained =
    theirs.length === 0 &&
    dates.some((date) => !moved.has(date) && (isNear(date, today) || /^\d{10}/.test(date)));
  return { moved: new Map(), stuck: dates, stale: relative || unexplained };
}

/** Whether the request itself fixes the time that it is about, as "in November 2026" does. */
export const fixesItsDates = ({ today, request }: Occasion): boolean =>
  datesIn(request, today).length > 0 && meaningsOf(request, today).size === 0 && !OTHER_CUES.test(request);

const DATE_EXPRESSION =
  /\brun\.(?:date|yesterday|tomorrow|(?:last|this|next)\w+)(?:\s*\|\s*plus_(?:days|months):\s*-?\d+)*/g;
/** Days after the run, among which are another weekday, month, quarter and year. */
const OTHER_DAYS = [0, 1, 3, 18, 45, 100, 200, 400];
const TODAY = /\b(?:today|so far|to date|now|overdue)\b|今[天日]|至今|逾期/i;

/**
 * The date expressions in a text that were right on the day of the run by chance. "Eight days ago" is the start of
 * last week only on a Tuesday, and no replay of a Tuesday shows that.
 */
export function* coincidencesIn(text: string, { today, words }: Occasion): Generator<string> {
  const named = [...meaningsOf(words, today).keys()];
  const figures = (words.match(/\d+/g) ?? []).map(Number);
  const series = (expression: string) =>
    OTHER_DAYS.map((days) => valueOn(plusDays(today, days), expression)).join();
  for (const written of new Set(text.match(DATE_EXPRESSION))) {
    if (!Object.hasOwn({ date: today, ...calendarOf(today) }, /\w+(?=\s|\||$)/.exec(written)?.[0] ?? ""))
      continue;
    const value = valueOn(today, written);
    const alike = named.filter((meaning) => valueOn(today, meaning) === value);
    const meant = TODAY.test(words) && alike.length > 0 ? [...alike, "run.date"] : alike;
    if (meant.some((meaning) => series(meaning) === series(written))) continue;
    if (meant.length > 0) yield `${written} is the day that was meant only by chance. Write ${meant[0]}`;
    const days = /^run\.date\s*\|\s*plus_days/.test(written) ? Math.abs(daysBetween(today, value)) : 0;
    const isCounted = days < 2 || days % 7 === 0 || figures.some((figure) => Math.abs(figure - days) <= 1);
    if (meant.length === 0 && !isCounted) yield `nothing in the task gives the ${days} days of ${written}`;
  }
}
