// Calendar arithmetic on days written as 2027-01-31. A run's date is already in its zone, so no zone matters here.

const DAY_MS = 86_400_000;

const iso = (time: number) => new Date(time).toISOString().slice(0, 10);

export const plusDays = (day: string, days: number): string => iso(Date.parse(day) + days * DAY_MS);

export const daysBetween = (from: string, to: string): number => (Date.parse(to) - Date.parse(from)) / DAY_MS;

/** A day that the other month lacks becomes that month's last. */
export function plusMonths(day: string, months: number): string {
  const [year = 0, month = 0, date = 0] = day.split("-").map(Number);
  return iso(Math.min(Date.UTC(year, month - 1 + months, date), Date.UTC(year, month + months, 0)));
}

const monthOf = (day: string) => Number(day.slice(5, 7));

/** An ISO week belongs to the year that holds its Thursday. */
function weekName(monday: string): string {
  const thursday = plusDays(monday, 3);
  const year = thursday.slice(0, 4);
  const week = Math.floor(daysBetween(`${year}-01-01`, thursday) / 7) + 1;
  return `${year}-W${String(week).padStart(2, "0")}`;
}

const inMonths = (length: number, name: (start: string) => string) => ({
  start: (day: string, ahead: number) =>
    plusMonths(`${day.slice(0, 8)}01`, ahead * length - ((monthOf(day) - 1) % length)),
  name,
});

/** For each unit: the first day of the period that is `ahead` of a day's own, and the name of a period. */
const UNITS = {
  Week: {
    start: (day: string, ahead: number) => plusDays(day, ahead * 7 - ((new Date(day).getUTCDay() + 6) % 7)),
    name: weekName,
  },
  Month: inMonths(1, (start) => start.slice(0, 7)),
  Quarter: inMonths(3, (start) => `${start.slice(0, 4)}-Q${Math.ceil(monthOf(start) / 3)}`),
  Year: inMonths(12, (start) => start.slice(0, 4)),
};

export type Unit = keyof typeof UNITS;

export interface Period {
  /** Its field of `run`, such as `lastMonth`. */
  field: string;
  unit: Unit;
  name: string;
  /** Its first and last days, both inside it. */
  start: string;
  end: string;
}

/** The last, this and the next week, month, quarter and year of a day. A week runs from Monday to Sunday. */
export const periodsAround = (day: string): Period[] =>
  Object.entries(UNITS).flatMap(([unit, { start, name }]) =>
    Object.entries({ last: -1, this: 0, next: 1 }).map(([which, ahead]) => ({
      field: which + unit,
      unit: unit as Unit,
      name: name(start(day, ahead)),
      start: start(day, ahead),
      end: plusDays(start(day, ahead + 1), -1),
    })),
  );

/** The fields of `run` that follow from its date. */
export const calendarOf = (day: string): Record<string, string> =>
  Object.fromEntries([
    ["yesterday", plusDays(day, -1)],
    ["tomorrow", plusDays(day, 1)],
    ...periodsAround(day).flatMap(({ field, name, start, end }) => [
      [field, name],
      [`${field}Start`, start],
      [`${field}End`, end],
    ]),
  ]);

export const CALENDAR_FIELDS = Object.keys(calendarOf("2000-01-01"));
