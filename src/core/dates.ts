// Dates as models and people write them in a query or a sentence.

const YEAR = "(?:19|20)\\d\\d";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const LONG = "January|February|March|April|June|July|August|September|October|November|December";
/** These are words or names too, so they count only beside a figure. */
const SHORT = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec";

const FORMS = [
  `${YEAR}-W\\d\\d`,
  `${YEAR}[- ]?Q[1-4]|Q[1-4],? ${YEAR}`,
  `${YEAR}[-/]\\d\\d?(?:[-/]\\d\\d?)?`,
  `\\d\\d?[./]\\d\\d?[./]${YEAR}`,
  `(?:${YEAR} ?年 ?)?\\d\\d? ?月(?: ?\\d\\d? ?[日号])?`,
  `(?:${DAY} )?(?:${LONG}|${SHORT}),? ${YEAR}`,
  `(?:${LONG}|${SHORT}) ${DAY}(?:,? ${YEAR})?`,
  `${DAY} (?:${LONG}|${SHORT})(?![a-z])`,
  `(?:${LONG})(?![a-z])`,
  `${YEAR}(?:0[1-9]|1[0-2])(?:[0-3]\\d)?`,
  `(?<![.,$€£¥#-])${YEAR}(?![.,-]\\d)`,
];
const DATE = new RegExp(`(?<![A-Za-z\\d])(?:${FORMS.join("|")})(?!\\d)`, "g");

/** Bare digits are a date only if their year is this close to today's. Others are figures. */
const NEAR_YEARS = 1;

/** Whether a date has no year, or one that is near today's. */
export function isNear(date: string, today: string): boolean {
  const [year] = date.match(new RegExp(YEAR)) ?? [today];
  return Math.abs(Number.parseInt(year, 10) - Number.parseInt(today, 10)) <= NEAR_YEARS;
}

const isDate = (found: string, today: string) => /\D/.test(found) || isNear(found, today);

/** The days, weeks, months, quarters and years that a text names, as it writes them. */
export const datesIn = (text: string, today: string): string[] => [
  ...new Set((text.match(DATE) ?? []).filter((found) => isDate(found, today))),
];

export const replaceDates = (text: string, change: (date: string) => string | undefined): string =>
  text.replace(DATE, (date) => change(date) ?? date);
