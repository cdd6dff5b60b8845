import { z } from "zod";

export const repo = z
  .string()
  .max(300)
  .optional()
  .describe("owner/name. Leave out for the user's own repository");
export const number = z.int().min(1).describe("The issue's number");
export const limit = z.int().min(1).max(1000).default(100);
export const since = z.string().trim().optional();
export const more = z.boolean().describe("More match than are listed");

/** A long list takes many requests, one after another. */
export const readOnly = { annotations: { readOnlyHint: true, openWorldHint: true }, timeoutMs: 55_000 };

/** Only a date that starts with its year is taken, since 03/04/2026 is two different days. */
export function toIso(date: string): string {
  const [, year, month = "", day = "", time] =
    /^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ](.+))?$/.exec(date) ?? [];
  const calendarDay = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  const iso = new Date(`${calendarDay}T${time ?? "00:00Z"}`).toJSON();
  // Date takes 31 February for a day in March.
  if (!iso || !z.iso.date().safeParse(calendarDay).success) {
    throw new Error(`Write since as 2026-03-31 or 2026-03-31T08:00:00Z, not "${date}".`);
  }
  return iso.replace(/\.\d+Z$/, "Z");
}
