import ms from "ms";
import { z } from "zod";
import { CadreError } from "./errors.js";

/** Timers cannot hold more than this; a longer time-out is as good as none. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Milliseconds in `30s`, `5 minutes` or `1h 30m`; a bare number is seconds. NaN if it is none of these. */
export function toMs(duration: Duration): number {
  const text = String(duration).trim();
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * 1000;
  if (text.length > 60 || !/^(\d+(\.\d+)? ?[a-z]+ ?)+$/i.test(text)) return Number.NaN;
  const parts = text.match(/[\d.]+ ?[a-z]+/gi) ?? [];
  return parts.reduce((sum, part) => sum + ms(part as ms.StringValue), 0);
}

export const durationSchema = z
  .union([z.string(), z.number()])
  .refine((value) => toMs(value) >= 0, "Write a duration such as 30s, 5m, 2h or 1d.");

export type Duration = string | number;

/** The time that a `wait` step's `until` names, in milliseconds since 1970. */
export function timeOf(until: string): number {
  const [day] = /^\d{4}-\d\d-\d\d/.exec(until) ?? [];
  if (!day) throw new CadreError("invalid_input", `Write \`until\` as 2027-01-31T09:00:00Z, not "${until}".`);
  const time = Date.parse(until);
  // Date takes the 30th of February for a day in March.
  if (Number.isNaN(time) || !new Date(day).toJSON()?.startsWith(day))
    throw new CadreError("invalid_input", `There is no such time as "${until}".`);
  return time;
}
