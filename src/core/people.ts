import { z } from "zod";
import { hasRole, isEscalated, type Role } from "./deciders.js";
import { durationSchema, toMs } from "./duration.js";
import { CadreError } from "./errors.js";

export * from "./deciders.js";

/** An entry of `people` in cadre.yaml. */
export interface Person {
  name: string;
  roles: string[];
  email?: string;
  /** A Slack member id. */
  slack?: string;
}

export type People = Record<string, Person>;

export const identitySchema = z.object({
  name: z.string().optional().describe("Absent for the administrator's token, which is no person's."),
  roles: z.array(z.string()),
});
/** Who is calling. It has a name only if a token or a link has proved it. */
export type Identity = z.infer<typeof identitySchema>;

/** Whoever holds the server's own token, or can open the store. */
export const ADMINISTRATOR: Identity = { roles: ["admin"] };

export const lacksRole = ({ name, roles }: Identity, role: Role): string =>
  `This needs the role ${role}, and ${name} has ${roles.join(", ") || "no role"}. Roles are given under people in cadre.yaml.`;

export function demandRole(who: Identity, role: Role): void {
  if (!hasRole(who, role)) throw new CadreError("forbidden", lacksRole(who, role));
}

/** A person's run is recorded as theirs, whatever its job says. */
export const startedBy = <T extends object>({ name }: Identity, job: T): T =>
  name === undefined ? job : { ...job, startedBy: [name] };

/** Who decides: a name that is only claimed, or the proof of one. */
export type Decider = string | { token: string } | { link: string };

/** How people's tokens, links and sessions begin. They are known by that wherever they turn up, and hidden. */
export const CREDENTIAL = { token: "cadretoken", link: "cadrelink", session: "cadresession" } as const;
export const CREDENTIALS = new RegExp(`(?:${Object.values(CREDENTIAL).join("|")})[0-9a-f]{8,}`, "g");

/** A session stands for the server's own token, and holds only while `serverToken` is what it was opened with. */
export interface Sessions {
  /** Gives the session's token, this once. */
  open(serverToken: string): Promise<string>;
  holds(token: string, serverToken: string): Promise<boolean>;
  /** Says whether there was such a session. */
  end(token: string): Promise<boolean>;
}

/** A link is this path, under the server's address, and then its secret. */
export const LINK_PATH = "/decide/";

export const tokenInfoSchema = z.object({ id: z.string(), name: z.string(), createdAt: z.string() });
export type TokenInfo = z.infer<typeof tokenInfoSchema>;

const name = z.string().trim().min(1);
const audience = z.union([z.array(name).min(1), name.transform((one) => [one])]);
const interval = durationSchema.refine((value) => !(toMs(value) < 1000), "Write at least 1s.");

/** The keys that an `ask` rule and an `ask` step share. */
export const addressingSchema = z.strictObject({
  approvers: audience.optional().describe("The people or roles that decide it. Nobody else can."),
  excludeStarter: z.boolean().optional().describe("Whoever started the run cannot decide it."),
  remind: interval.optional().describe("How often the notice is sent again."),
  escalate: z
    .strictObject({ after: interval, to: audience })
    .optional()
    .describe("Who is told, and can decide too, once it has waited this long."),
});
export type Addressing = z.infer<typeof addressingSchema>;

export const ADDRESSING_KEYS = addressingSchema.keyof().options;

export const namesDeciders = ({ approvers, excludeStarter }: Addressing): boolean =>
  approvers !== undefined || excludeStarter === true;

/** What a pending item keeps of its `Addressing`. */
export const addressSchema = z.object({
  approvers: z.array(z.string()).optional().describe("Only these people or roles can decide it."),
  excluded: z.array(z.string()).optional().describe("They started the run, and so cannot decide it."),
  reminders: z.object({ from: z.string(), everyMs: z.number() }).optional(),
  escalation: z
    .object({ at: z.string(), to: z.array(z.string()) })
    .optional()
    .describe("From that time, these can decide it too."),
});
export type Address = z.infer<typeof addressSchema>;

/** The address of an item that is raised now, in a run that `starters` started. */
export function addressOf(addressing: Addressing, starters: string[] = []): Address {
  const { approvers, excludeStarter, remind, escalate } = addressing;
  const now = Date.now();
  return {
    ...(namesDeciders(addressing) && { approvers: approvers ?? ["operator", "admin"] }),
    ...(excludeStarter && { excluded: starters }),
    ...(remind && { reminders: { from: new Date(now).toISOString(), everyMs: toMs(remind) } }),
    ...(escalate && {
      escalation: { at: new Date(now + toMs(escalate.after)).toISOString(), to: escalate.to },
    }),
  };
}

const MOST_REMINDERS = 10;

/** How many reminders have fallen due. */
export function remindersDue({ reminders }: Address, now = Date.now()): number {
  if (!reminders) return 0;
  const due = Math.floor((now - Date.parse(reminders.from)) / reminders.everyMs);
  return Math.max(0, Math.min(MOST_REMINDERS, due));
}

/** The times still to come at which somebody is to be told of the item: its next reminder, and its escalation. */
export function noticeTimes(item: Address, now = Date.now()): number[] {
  const { reminders, escalation } = item;
  const next = remindersDue(item, now) + 1;
  return [
    ...(reminders && next <= MOST_REMINDERS ? [Date.parse(reminders.from) + next * reminders.everyMs] : []),
    ...(escalation && !isEscalated(item, now) ? [Date.parse(escalation.at)] : []),
  ];
}
