import { z } from "zod";
import { durationSchema } from "../core/duration.js";
import { suggest } from "../core/errors.js";
import { type Addressing, BUILT_IN_ROLES, isAmong, namesDeciders, type People } from "../core/people.js";
import type { Permissions } from "../core/permissions.js";
import { namesSchema, type Steps } from "../core/plan.js";
import type { Path } from "../core/references.js";
import type { Env } from "../core/settings.js";
import { smtpHost } from "../servers/mail/envelope.js";
import type { Document } from "./document.js";
import { stepsIn } from "./plans.js";
import { expandVariables } from "./variables.js";

const personSchema = z.strictObject({
  email: z.string().trim().optional().describe("Their own address, to which their links are sent."),
  slack: z.string().trim().optional().describe("Their Slack member id, such as U012AB3CD."),
  roles: namesSchema.optional().describe("viewer, operator, admin, or a role of your own."),
});

export const peopleSchema = z.record(
  z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N} .@_-]{0,63}$/u, "A name has at most 64 letters, digits and . @ - _"),
  personSchema.nullable().transform((person) => person ?? {}),
);

export const linksSchema = z.strictObject({
  url: z.string().trim().optional().describe("The address at which people reach the server."),
  expireAfter: durationSchema.optional().describe("How long a link works: 7d by default."),
});

/** A link is one person's secret, so it goes to one address, and never to a Slack channel. */
const CONTACTS = {
  email: [/^[^\s@,;<>，；]+@[^\s@,;<>，；]+$/, "Write one address, such as ada@example.com."],
  slack: [
    /^[UW][A-Z\d]{2,}$/,
    "Write a member id, such as U012AB3CD: it is under Copy member ID in their profile.",
  ],
} as const;

export function readPeople(document: Document, written: z.infer<typeof peopleSchema> = {}, env: Env): People {
  const roles = [...BUILT_IN_ROLES, ...Object.values(written).flatMap((person) => person.roles ?? [])];
  const people = Object.entries(written).map(([name, person]) => {
    const contact = (key: keyof typeof CONTACTS) => {
      const at = ["people", name, key];
      const { value, missing } = expandVariables(person[key], env);
      const [shape, advice] = CONTACTS[key];
      if (missing.length > 0) return document.warn(at, `${missing[0]} is not set, so no notice goes here.`);
      if (value && !shape.test(value)) return document.fault(at, advice);
      if (value && key === "slack" && !env.SLACK_BOT_TOKEN)
        return document.warn(at, "SLACK_BOT_TOKEN is not set, so no notice goes here.");
      return value || undefined;
    };
    const own = person.roles ?? [];
    if (roles.includes(name) && !own.includes(name))
      document.fault(
        ["people", name],
        `"${name}" is also a role that this person lacks. Rename one of the two.`,
        true,
      );
    return [name, { name, roles: own, email: contact("email"), slack: contact("slack") }] as const;
  });
  return Object.fromEntries(people);
}

const isAddress = (url: string) => /^https?:\/\/[^?#]+$/i.test(url) && URL.canParse(url);

export function readLinks(document: Document, written: z.infer<typeof linksSchema> | undefined, env: Env) {
  if (!written) return undefined;
  const { value: url, missing } = expandVariables(written.url, env);
  if (missing.length > 0) document.warn(["links", "url"], `${missing[0]} is not set, so this has no effect.`);
  else if (url && !isAddress(url))
    document.fault(["links", "url"], "Write an address such as https://cadre.example.com.");
  return { ...written, url: (missing.length === 0 && url) || undefined };
}

/** `url` is the address that links will have, which CADRE_URL may have given. */
export function checkLinks(document: Document, url: string | undefined, people: People, env: Env): void {
  if (url && url === env.CADRE_URL && !isAddress(url))
    document.fault("", "CADRE_URL is no address. Write one such as https://cadre.example.com.");
  if (!url && Object.values(people).some(({ email, slack }) => slack ?? (email && smtpHost(env))))
    document.warn(
      ["people"],
      "Links will open only on the server's own machine. Set links.url, or CADRE_URL.",
      true,
    );
}

function checkAddressing(document: Document, path: Path, addressing: Addressing, people: People): void {
  const everyone = Object.values(people);
  const known = [...new Set(everyone.flatMap(({ name, roles }) => [name, ...roles]))];
  const hint = (entry: string) =>
    known.length > 0 ? suggest(entry, known) : "Name them under people in cadre.yaml.";
  const lists: [Path, string[] | undefined][] = [
    [["approvers"], addressing.approvers],
    [["escalate", "to"], addressing.escalate?.to],
  ];
  for (const [key, entries = []] of lists) {
    for (const entry of entries.filter((each) => !known.includes(each)))
      document.fault([...path, ...key], `No person has the name or the role "${entry}". ${hint(entry)}`);
  }
  const forOperators = namesDeciders(addressing) && !addressing.approvers;
  if (forOperators && !everyone.some((person) => isAmong(person, ["operator", "admin"]))) {
    const message =
      "Only a named person could decide this. Add approvers, or an operator under people in cadre.yaml.";
    document.fault([...path, "excludeStarter"], message);
  }
}

/** Faults each rule or question that is addressed to nobody, since its run would wait for ever. */
export function checkApprovers(
  document: Document,
  { permissions, steps }: { permissions?: Permissions; steps?: Steps },
  people: People,
): void {
  for (const [index, rule] of (permissions?.ask ?? []).entries())
    if (typeof rule !== "string") checkAddressing(document, ["permissions", "ask", index], rule, people);
  for (const { step, path } of stepsIn(steps)) checkAddressing(document, path, step, people);
}
