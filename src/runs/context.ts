import { wrongCall } from "../core/calls.js";
import type { JsonObject } from "../core/json.js";
import type { Job } from "../core/run.js";
import { userOf } from "../core/user.js";
import type { CallerContext } from "../core/watch.js";
import { redactor } from "../journal/secrets.js";
import type { Setup } from "./company.js";

/** The usual paths at which a context says whom a run is for, such as `userId`, `user.email` or `tenant_id`. */
const IDENTITY =
  /^((user|tenant|org|organi[sz]ation|account|customer|workspace|team)([._-]?id)?|user[._-]?name|(user[._-]?)?email)$/i;

const SECRET_NAME =
  /token(?!i[sz])|secret|passw|passphrase|credential|authorization|bearer|jwt|cookie|(api|access|private).?key/i;

/** Names that as often hold something harmless, as `sortKey` does. */
const MAYBE_SECRET_NAME = /key$|auth(?!or)|session/i;

const URL_PASSWORD = /^[\w+.:-]+:\/\/[^/:@]*:([^/]+)@/;

/** Hiding a shorter value would also hide ordinary words and numbers. */
const SHORTEST = { secret: 8, maybe: 16 };

/** No walk goes deeper, which also ends one through a cycle. */
const DEEPEST = 4;

/** A plain object that holds data. One with methods is a client of some kind, and is never taken apart. */
function isRecord(value: unknown): value is CallerContext {
  if (typeof value !== "object" || value === null) return false;
  const plain = [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return plain && !Object.values(value).some((item) => typeof item === "function");
}

const isScalar = (value: unknown) =>
  typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

/** Whether a path is one that says who the user is, or lies within the one that `userKey` names. */
function identifies({ settings: { userKey } }: Setup, path: string[]): boolean {
  const name = path.join(".");
  return IDENTITY.test(name) || (userKey !== undefined && `${name}.`.startsWith(`${userKey}.`));
}

/** The part of a host's context that says who the user is. Any other value could be a secret, whatever its name. */
function identityIn(setup: Setup, context: CallerContext, around: string[] = []): JsonObject {
  const kept: CallerContext = {};
  for (const [key, value] of Object.entries(context)) {
    const path = [...around, key];
    if (SECRET_NAME.test(key)) continue;
    if (isRecord(value) && path.length < DEEPEST) {
      const inner = identityIn(setup, value, path);
      if (Object.keys(inner).length > 0) kept[key] = inner;
    } else if (isScalar(value) && identifies(setup, path)) {
      if (setup.redact(value) === value && !URL_PASSWORD.test(String(value))) kept[key] = value;
    }
  }
  return kept as JsonObject;
}

/** Adds to a job who its host says that the user is, for whichever process carries the run on. */
export function withHostContext(setup: Setup, job: Job, given?: CallerContext): Job {
  const host = given ?? {};
  const { userKey } = setup.settings;
  const context = { ...identityIn(setup, host), ...job.context };
  if (userOf(context, userKey) === userOf({ ...host, ...job.context }, userKey))
    return Object.keys(context).length > 0 ? { ...job, context } : job;
  throw wrongCall(
    `The context's "${userKey}" says who the user is, so it is stored with the run. Make it plain data and no secret, or change userKey.`,
  );
}

function secretsIn(setup: Setup, value: unknown, path: string[] = []): string[] {
  if (Array.isArray(value) || isRecord(value)) {
    const entries = path.length < DEEPEST ? Object.entries(value) : [];
    return entries.flatMap(([key, item]) => secretsIn(setup, item, [...path, key]));
  }
  if (typeof value !== "string") return [];
  const password = URL_PASSWORD.exec(value)?.[1];
  if (password) return password.length < SHORTEST.secret ? [`:${password}@`] : [password];
  const secret = value.replace(/^(Bearer|Basic|Token) +/i, "");
  if (SECRET_NAME.test(path.at(-1) ?? "")) return secret.length < SHORTEST.secret ? [] : [secret];
  const suspect = path.some((key) => SECRET_NAME.test(key) || MAYBE_SECRET_NAME.test(key));
  const namesUser = identifies(setup, path) || identifies(setup, path.slice(1));
  return suspect && !namesUser && secret.length >= SHORTEST.maybe ? [secret] : [];
}

/** The setup for one turn at a run, in which the credentials in the host's context count as secrets too. */
export function withHostSecrets(setup: Setup, given?: CallerContext): Setup {
  const found = secretsIn(setup, { ...given });
  if (found.length === 0) return setup;
  const secrets = [...setup.secrets, ...found];
  return { ...setup, secrets, redact: redactor(secrets) };
}

/** A copy of the plain data in `live`, with `stored` laid over it. */
function joined(stored: CallerContext, live: CallerContext, depth = 1): CallerContext {
  const whole = { ...live, ...stored };
  for (const [key, value] of Object.entries(live)) {
    const over = Object.hasOwn(stored, key) ? stored[key] : {};
    if (isRecord(value) && isRecord(over) && depth < DEEPEST) whole[key] = joined(over, value, depth + 1);
    else if (Array.isArray(value) && whole[key] === value) whole[key] = [...value];
  }
  return whole;
}

/**
 * What a tool gets: a copy of the stored context, which nobody can change later, with the rest of the host's
 * context. That of a host that resumes the run for another user is left out.
 */
export function contextFor(setup: Setup, stored: JsonObject = {}, given?: CallerContext): CallerContext {
  const host = given ?? {};
  const { userKey } = setup.settings;
  const sameUser = ["", userOf(stored, userKey)].includes(userOf(host, userKey));
  return joined(structuredClone(stored), sameUser ? host : {});
}
