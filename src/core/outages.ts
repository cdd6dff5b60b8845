import { z } from "zod";
import { durationSchema } from "./duration.js";

export const outagesSchema = z.strictObject({
  wait: durationSchema
    .optional()
    .describe(
      "How long a server or worker keeps a run waiting for a model or MCP server: 12h. 0 never waits.",
    ),
  notifyAfter: durationSchema.optional().describe("How long an outage lasts before a notice goes out: 5m."),
});

export type OutageSettings = z.infer<typeof outagesSchema>;

export const DEFAULT_OUTAGES: Required<OutageSettings> = { wait: "12h", notifyAfter: "5m" };

export const parkedSchema = z.object({
  cause: z
    .enum(["outage", "needs_person", "spending_cap"])
    .describe("`needs_person`: a server works again only when somebody has done what `message` says."),
  source: z.string().describe("What the run waits for, such as `model default` or `server desk`."),
  message: z.string(),
  since: z.string(),
  givesUpAt: z.string().optional().describe("When the run fails, if the trouble lasts."),
});

/** Why a run waits although it has asked nobody anything. */
export type Parked = z.infer<typeof parkedSchema>;

/** Milliseconds from a response's `Retry-After`, in seconds or as a date, or from OpenAI's `retry-after-ms`. */
export function retryAfterIn(headers: { get(name: string): string | null }): number | undefined {
  const read = (name: string) => headers.get(name) || "none";
  const after = read("retry-after");
  const waits = [Number(read("retry-after-ms")), Number(after) * 1000, Date.parse(after) - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
