// People's tokens and links. The store holds only a hash of each, so neither can be read back from it.
import { randomBytes } from "node:crypto";
import { named } from "../core/calls.js";
import { toMs } from "../core/duration.js";
import { CadreError, suggest } from "../core/errors.js";
import { hashText } from "../core/json.js";
import { CREDENTIAL, type Identity, LINK_PATH, type Person, type TokenInfo } from "../core/people.js";
import type { Engine } from "./engine.js";

const COLLECTION = { token: "people.tokens", link: "people.links" };
const SERVER = ["people.server", "url"] as const;
const SECRET_BYTES = 24;
const ID_CHARS = 8;
const DEFAULT_LINK_LIFE = "7d";
const DEFAULT_URL = "http://127.0.0.1:4700";
/** For this long, an expired link still says that it has expired, and can be used to ask for another. */
const EXPIRED_KEPT_MS = toMs("90d");

type Token = { version: 1; name: string; createdAt: string };

/** A link is for one person, and for one item: one pending row, or the rows of a batch. */
export type LinkTarget = { name: string; runId: string; rows: string[] };
export type Link = LinkTarget & { version: 1; expiresAt: number };

const keyOf = (secret: string) => hashText(secret, 64);

export function personNamed({ company }: Engine, name: string): Person | undefined {
  const { people } = company.setup.settings;
  return Object.hasOwn(people, name) ? people[name] : undefined;
}

async function issue(
  { store }: Engine,
  kind: keyof typeof COLLECTION,
  stored: Token | Link,
): Promise<string> {
  const secret = CREDENTIAL[kind] + randomBytes(SECRET_BYTES).toString("hex");
  await store.documents.put(COLLECTION[kind], keyOf(secret), stored);
  return secret;
}

const infoOf = (key: string, { name, createdAt }: Token): TokenInfo => ({
  id: key.slice(0, ID_CHARS),
  name,
  createdAt,
});

export async function createToken(engine: Engine, name: string): Promise<TokenInfo & { token: string }> {
  const { people } = engine.company.setup.settings;
  if (Object.keys(people).length === 0)
    throw new CadreError("not_found", `There is no person "${name}". Add them under people in cadre.yaml.`);
  named("person", name, people);
  const stored: Token = { version: 1, name, createdAt: new Date().toISOString() };
  const token = await issue(engine, "token", stored);
  return { ...infoOf(keyOf(token), stored), token };
}

const storedTokens = ({ store }: Engine) =>
  store.documents.list(COLLECTION.token) as Promise<[string, Token][]>;

const storedLinks = ({ store }: Engine) => store.documents.list(COLLECTION.link) as Promise<[string, Link][]>;

export async function listTokens(engine: Engine): Promise<TokenInfo[]> {
  const tokens = (await storedTokens(engine)).map(([key, token]) => infoOf(key, token));
  return tokens.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

/** Revokes one token, by its id or by itself, or else all the tokens and links of the person with that name. */
export async function revoke(engine: Engine, which: string): Promise<{ tokens: number; links: number }> {
  const { documents } = engine.store;
  const all = await storedTokens(engine);
  const tokens = all.filter(
    ([key, { name }]) => which === name || which === key.slice(0, ID_CHARS) || keyOf(which) === key,
  );
  const links = (await storedLinks(engine)).filter(([, { name }]) => name === which);
  if (tokens.length + links.length === 0 && !personNamed(engine, which)) {
    const known = all.flatMap(([key, { name }]) => [name, key.slice(0, ID_CHARS)]);
    const message = `No token has the id or the person "${which}". ${suggest(which, [...new Set(known)])}`;
    throw new CadreError("not_found", engine.company.setup.redact(message));
  }
  for (const [key] of tokens) await documents.delete(COLLECTION.token, key);
  for (const [key] of links) await documents.delete(COLLECTION.link, key);
  return { tokens: tokens.length, links: links.length };
}

/** Whose token this is, with today's roles. */
export async function identify(engine: Engine, given: string): Promise<Required<Identity>> {
  const token = given.trim();
  const stored = token.startsWith(CREDENTIAL.token)
    ? ((await engine.store.documents.get(COLLECTION.token, keyOf(token))) as Token | undefined)
    : undefined;
  if (!stored)
    throw new CadreError("unauthorized", "That is not a person's token here, or it has been revoked.");
  const person = personNamed(engine, stored.name);
  if (!person)
    throw new CadreError("unauthorized", `${stored.name} is no longer under people in cadre.yaml.`);
  return { name: person.name, roles: person.roles };
}

/** Where links point if `links.url` is not set. It is stored, since any process may send a notice. */
export async function noteServer({ store }: Engine, url: string): Promise<void> {
  await store.documents.put(...SERVER, { version: 1, url });
}

export async function createLink(
  engine: Engine,
  target: LinkTarget,
): Promise<{ url: string; expiresAt: number }> {
  const { url, expireAfter = DEFAULT_LINK_LIFE } = engine.company.setup.settings.links;
  const base = url ?? String((await engine.store.documents.get(...SERVER))?.url ?? DEFAULT_URL);
  const expiresAt = Date.now() + toMs(expireAfter);
  const secret = await issue(engine, "link", { version: 1, ...target, expiresAt });
  return { url: base.replace(/\/+$/, "") + LINK_PATH + secret, expiresAt };
}

export async function readLink(engine: Engine, secret: string): Promise<Link & { person: Person }> {
  const link = (await engine.store.documents.get(COLLECTION.link, keyOf(secret))) as Link | undefined;
  const person = link && personNamed(engine, link.name);
  if (link && person) return { ...link, person };
  throw new CadreError(
    "not_found",
    "This link is not known here. It may be incomplete, or have been revoked.",
  );
}

export async function forgetOldLinks(engine: Engine): Promise<void> {
  for (const [key, { expiresAt }] of await storedLinks(engine))
    if (expiresAt < Date.now() - EXPIRED_KEPT_MS) await engine.store.documents.delete(COLLECTION.link, key);
}
