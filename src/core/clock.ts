import { z } from "zod";

export const nowSchema = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()], {
  error: "Write the time as 2027-01-31T09:00:00+01:00, or a day as 2027-01-31.",
});

/** The time that a run and its prompts see, as a clock on the wall shows it. */
export type Clock = { date: string; time: string; weekday: string; zone: string };

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** Making a format takes far longer than using one, and the clock is read for every model call. */
const formats = new Map<string, { format: Intl.DateTimeFormat; zone: string }>();

function formatFor(timeZone?: string) {
  // This machine's zone follows TZ, which a program may change.
  const key = timeZone ?? `TZ=${process.env.TZ}`;
  let known = formats.get(key);
  if (!known) {
    const format = new Intl.DateTimeFormat("sv-SE", { dateStyle: "short", timeStyle: "short", timeZone });
    known = { format, zone: timeZone ?? format.resolvedOptions().timeZone };
    formats.set(key, known);
  }
  return known;
}

function clockShowing(wall: string, zone: string): Clock {
  const date = wall.slice(0, 10);
  return {
    date,
    time: wall.slice(11, 16) || "00:00",
    weekday: WEEKDAYS[new Date(date).getUTCDay()] ?? "",
    zone,
  };
}

/** An instant in a zone, by default this machine's. */
export function clockAt(instant: number | string, timeZone?: string): Clock {
  const { format, zone } = formatFor(timeZone);
  return clockShowing(format.format(new Date(instant)), zone);
}

/** A time that a person wrote keeps its own offset, unless the run has a zone to show it in. */
export function clockOf(written: string, timeZone?: string): Clock {
  const [offset] = /(?<=T.*)(Z|[+-]\d\d:\d\d)$/.exec(written) ?? [];
  if (offset && timeZone) return clockAt(written, timeZone);
  return clockShowing(written, offset ? `UTC${offset.replace("Z", "")}` : (timeZone ?? formatFor().zone));
}

/** A later instant, in the zone of a run's clock. That zone may be a bare offset, which Node 20 does not take. */
export function clockLater({ zone }: Clock, instant: string): Clock {
  const [, sign, hours, minutes] = /^UTC([+-])(\d\d):(\d\d)$/.exec(zone) ?? [];
  if (!sign) return clockAt(instant, zone);
  const ahead = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  return clockShowing(new Date(Date.parse(instant) + ahead).toISOString(), zone);
}
