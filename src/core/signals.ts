import { z } from "zod";
import type { Json } from "./json.js";
import { jsonSchema } from "./plan.js";
import { eventNameSchema } from "./wait.js";

/** How long a signal that nothing waits for is kept, and how long its id is remembered. */
export const KEPT_DAYS = 30;
export const MOST_DATA_BYTES = 1_000_000;
export const MOST_KEY_CHARS = 500;

/** The collection of documents that says how far each IMAP folder has been read, by the folder's name. */
export const MAIL_FOLDERS = "mail.folders";

export const signalSchema = z.strictObject({
  event: eventNameSchema,
  key: z
    .union([z.string().trim().min(1).max(MOST_KEY_CHARS), z.int()])
    .describe("Which of the waits for this event it is for, such as an invoice's number."),
  data: jsonSchema.optional().describe("The output of the step that waits."),
  id: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("A signal that is sent again with this id does nothing."),
});
export type Signal = z.input<typeof signalSchema>;

export const receiptSchema = z.object({
  status: z
    .enum(["delivered", "kept", "duplicate"])
    .describe("`kept`: nothing waits for it yet. `duplicate`: its id has been seen."),
  runs: z.array(z.string()).describe("The runs whose wait it has ended, now or when it first came."),
});
export type SignalReceipt = z.infer<typeof receiptSchema>;

export const eventWaitSchema = z.object({
  step: z.string(),
  event: z.string(),
  key: z.string(),
  dueAt: z.string().optional(),
});
export type EventWait = z.infer<typeof eventWaitSchema>;

export type StoredWait = EventWait & { id: string };

/** `data` is absent if the time ran out. */
export type WaitEnding = { data?: Json };

export interface Signals {
  /**
   * Ends every wait that stands for this event and key, unless its time had run out by `at`. Each counts in its run's
   * `decisions`, and makes a waiting run queued. If there is none, the signal is kept.
   */
  send(signal: { event: string; key: string; id: string; data: Json; at: number }): Promise<SignalReceipt>;
  /**
   * Raises a wait, unless it stands already, and returns its ending if it has one. It takes the oldest signal that
   * was kept for it. With `expire`, a wait that has no signal ends without one.
   */
  take(runId: string, wait: StoredWait, expire: boolean): Promise<WaitEnding | undefined>;
  /** A run's waits that have not ended, and for which no signal is kept. */
  standing(runId: string): Promise<StoredWait[]>;
  /** Deletes the signals that are too old to be kept. */
  forgetOld(): Promise<void>;
}
