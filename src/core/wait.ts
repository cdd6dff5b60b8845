import { z } from "zod";
import { type Duration, durationSchema, timeOf, toMs } from "./duration.js";
import { CadreError } from "./errors.js";

/** What a `wait` step waits for: a time, an event, or the answer to the mail or mails that a step has sent. */
export type WaitFor =
  Duration | { until?: string; event?: string; key?: string | number; reply?: string; replies?: string };

const isDate = (text: string) => /^\d{4}-/.test(text);

export const eventNameSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} _.:/-]{0,99}$/u,
    "An event's name has up to 100 letters, digits and _ . : / -",
  );

const FORMS = ["until", "event,key", "reply", "replies"];

export const waitSchema: z.ZodType<WaitFor> = z.union([
  z
    .union([z.string(), z.number()])
    .refine(
      (value) => durationSchema.safeParse(value).success || isDate(`${value}`) || `${value}`.includes("${{"),
      "Write a duration such as 30s, 5m, 2h or 1d.",
    ),
  z
    .strictObject({
      until: z.string().optional(),
      event: eventNameSchema.optional(),
      key: z
        .union([z.string(), z.int()])
        .optional()
        .describe("Tells this wait from others for the same event."),
      reply: z.string().optional().describe("The id of a step that sends one mail."),
      replies: z.string().optional().describe("The id of a step that sends any number of mails."),
    })
    .refine(
      (wait) => FORMS.includes(Object.keys(wait).sort().join()),
      "Write { event: NAME, key: KEY }, { reply: STEP }, { replies: STEP } or { until: DATE }.",
    ),
]);

/** The step whose mail is to be answered, if that is what a step waits for. */
export const senderIn = (wait?: WaitFor): string | undefined =>
  typeof wait === "object" ? (wait.reply ?? wait.replies) : undefined;

/** Whether the wait is for something that may never come, and so can have a `timeout` and a `default`. */
export const isForEvent = (wait?: WaitFor): boolean => typeof wait === "object" && wait.until === undefined;

/** When a wait for a duration, or until a date, ends if it begins at `now`. */
export function endOfWait(written: string, now: number): number {
  if (isDate(written)) return timeOf(written);
  if (toMs(written) >= 0) return now + toMs(written);
  throw new CadreError(
    "invalid_input",
    `Write a duration such as 2h or 3d, or a date such as 2027-01-31. "${written.slice(0, 60)}" is neither.`,
  );
}
