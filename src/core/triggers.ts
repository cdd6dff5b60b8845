import { z } from "zod";
import { durationSchema } from "./duration.js";
import { jsonObjectSchema, namesSchema } from "./plan.js";
import { runStatusSchema } from "./run.js";

const text = z.string().trim().min(1);

const common = {
  if: z
    .string()
    .optional()
    .describe("A condition on `event`. An event that does not meet it starts nothing."),
  inputs: jsonObjectSchema
    .optional()
    .describe(
      "The graph's inputs, with references to `event`. Any other takes the event's field of its name.",
    ),
};

/** What can start a graph, besides a schedule. */
export const triggersSchema = z.strictObject({
  webhook: z
    .strictObject({
      secret: text.describe("A variable of .env, such as ${ORDERS_SECRET}."),
      id: text.optional().describe("What makes two deliveries one event, such as ${{ event.body.id }}."),
      ...common,
    })
    .optional(),
  file: z
    .strictObject({
      path: text.describe("A pattern such as inbox/bank-*.csv."),
      settle: durationSchema.optional().describe("How long a file must stay unchanged: 3s by default."),
      ...common,
    })
    .optional(),
  mail: z
    .strictObject({
      folder: text.optional().describe("INBOX by default."),
      from: namesSchema.optional().describe("Addresses, in which * stands for anything."),
      subject: text.optional().describe("Words that the subject must hold."),
      ...common,
    })
    .optional(),
});

export type Triggers = z.infer<typeof triggersSchema>;
export type TriggerKind = keyof Triggers;

export const TRIGGER_KINDS = ["webhook", "file", "mail"] as const;

/** What `event` holds for each kind of trigger. */
export const EVENT_FIELDS: Record<TriggerKind, string[]> = {
  webhook: ["body", "headers", "query"],
  file: ["path", "name", "size", "modifiedAt"],
  mail: "uid messageId from name to cc subject date text unquoted attachments notes".split(" "),
};

export const SHORTEST_SECRET = 16;

/** The name of the variable that holds a webhook's secret. */
export const secretVariable = (written: string): string | undefined => /^\$\{(\w+)\}$/.exec(written)?.[1];

export const triggerEventSchema = z.object({
  at: z.string(),
  summary: z.string(),
  outcome: z
    .enum(["started", "duplicate", "ignored", "refused"])
    .describe("`ignored`: by the trigger's `if`. `refused`: it does not fit the graph's inputs."),
  runId: z.string().optional(),
  error: z.string().optional(),
});
export type TriggerEvent = z.infer<typeof triggerEventSchema>;

export const triggerStatusSchema = z.object({
  graph: z.string(),
  kind: z.enum(TRIGGER_KINDS),
  source: z.string().describe("The webhook's path, the files' pattern or the mail folder."),
  problem: z.string().optional().describe("Why it cannot work as things are set up."),
  recent: z
    .array(triggerEventSchema.extend({ status: runStatusSchema.optional().describe("That of its run.") }))
    .describe("Its latest events, newest first."),
});
export type TriggerStatus = z.infer<typeof triggerStatusSchema>;

/** Why a trigger can get no events, if that is so. */
export function triggerProblem(
  kind: TriggerKind,
  { webhook }: Triggers,
  env: Readonly<Record<string, string | undefined>>,
): string | undefined {
  if (kind === "mail" && !env.IMAP_HOST?.trim()) return "IMAP_HOST is not set, so no mail is read.";
  const variable = kind === "webhook" && secretVariable(webhook?.secret ?? "");
  return variable && (env[variable]?.length ?? 0) < SHORTEST_SECRET
    ? `${variable} is not set to a secret of ${SHORTEST_SECRET} characters or more, so every call is refused.`
    : undefined;
}
