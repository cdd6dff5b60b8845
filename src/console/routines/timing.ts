// The schedules that can be chosen without writing cron, and cron in words.

export const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
export const MONTHS = Array.from({ length: 12 }, (_, month) =>
  new Date(2000, month).toLocaleString("en", { month: "long" }),
);
const QUARTERS = "1,4,7,10";

export interface Timing {
  every: "hour" | "day" | "weekday" | "week" | "month" | "quarter" | "year";
  /** As 08:00. Every hour takes only its minutes. */
  time: string;
  /** Sunday is 0. */
  weekdays: number[];
  /** Of the month. `L` is the last. */
  day: string;
  /** January is 1. */
  month: number;
}

export const USUAL: Timing = { every: "week", time: "08:00", weekdays: [1], day: "1", month: 1 };

export function cronOf({ every, time, weekdays, day, month }: Timing): string {
  const [hour, minute] = time.split(":").map(Number);
  const days = {
    hour: "* * *",
    day: "* * *",
    weekday: "* * 1-5",
    week: `* * ${weekdays.toSorted()}`,
    month: `${day} * *`,
    quarter: `${day} ${QUARTERS} *`,
    year: `${day} ${month} *`,
  };
  return `${minute} ${every === "hour" ? "*" : hour} ${days[every]}`;
}

/** Undefined if the cron says more than a `Timing` can. */
export function timingOf(cron: string): Timing | undefined {
  const fields = /^(\d\d?) (\d\d?|\*) (\d\d?|L|\*) (\d\d?|1,4,7,10|\*) (1-5|[0-7](?:,[0-7])*|\*)$/.exec(cron);
  if (!fields) return undefined;
  const [, minute = "", hour = "", day = "", month = "", week = ""] = fields;
  const at = { ...USUAL, time: `${hour.replace("*", "0").padStart(2, "0")}:${minute.padStart(2, "0")}` };
  if (day === "*" && month === "*") {
    if (week === "*") return { ...at, every: hour === "*" ? "hour" : "day" };
    if (hour === "*") return undefined;
    if (week === "1-5") return { ...at, every: "weekday" };
    return { ...at, every: "week", weekdays: [...new Set(week.split(",").map((each) => Number(each) % 7))] };
  }
  if (hour === "*" || day === "*" || week !== "*") return undefined;
  if (month === "*" || month === QUARTERS) return { ...at, day, every: month === "*" ? "month" : "quarter" };
  return { ...at, day, every: "year", month: Number(month) };
}

const ENDINGS: Record<string, string> = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinals = new Intl.PluralRules("en", { type: "ordinal" });

export const dayInWords = (day: string): string =>
  day === "L" ? "last day" : Number(day) + (ENDINGS[ordinals.select(Number(day))] ?? "");

export function inWords(cron: string): string {
  const timing = timingOf(cron);
  const [, minutes] = /^\*(?:\/(\d+))? \* \* \* \*$/.exec(cron) ?? [cron, ""];
  if (minutes !== "") return minutes ? `Every ${minutes} minutes` : "Every minute";
  if (!timing) return `On the timetable ${cron}`;
  const { every, time, weekdays, day, month } = timing;
  if (every === "hour")
    return time.endsWith(":00") ? "Every hour" : `Every hour at ${Number(time.slice(3))} past`;
  const days = {
    day: "Every day",
    weekday: "Every weekday",
    week: `Every ${new Intl.ListFormat("en-GB").format(weekdays.map((each) => WEEKDAYS[each] ?? ""))}`,
    month: `On the ${dayInWords(day)} of each month`,
    quarter: `On the ${dayInWords(day)} of January, April, July and October`,
    year: `Each year on the ${dayInWords(day)} of ${MONTHS[month - 1]}`,
  };
  return `${days[every]} at ${time}`;
}
