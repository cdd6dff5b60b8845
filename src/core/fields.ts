// A schema does not say which arguments hold recipients, files or URLs, so their names have to.
import { jsonIn } from "./data.js";
import { isObject, type Json, type JsonObject } from "./json.js";

export type FieldKind = "recipient" | "file" | "url" | "other";

/** A value somewhere in a call's arguments. Its path has the names on the way to it, and no positions. */
export interface Field {
  path: string[];
  value: Json;
}

const inWords = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .toLowerCase();

const COPY = /(^|_)(b?cc|reply_?to)(_|$)|抄送|密送/;
const RECIPIENT =
  /^to$|^to_(e?mail|address|list)|(^|_)(b?cc|recipients?|attendees?|invitees?)(_|$)|收件|抄送|密送/;
const URL_NAME = /(^|_)(url|uri|link|href|endpoint)s?$/;
const FILE = /(^|_)(path|file|file_?name|filepath|attachment|upload|dir|directory|folder|cwd)s?$|附件|路径/;
/** These may hold something that looks like an address, and nothing goes to it. */
const NO_RECIPIENT =
  /(^|_)(from|sender|organizer|author|user_google_email|account|subject|title|body|text|content|html|message|description|name|query|id|references|in_reply_to)s?$|^from_/;

/** The last name that says anything decides, so `to.email` is a recipient and `attachments.path` a file. */
export function kindOf(path: readonly string[]): FieldKind {
  for (const name of path.map(inWords).reverse()) {
    if (URL_NAME.test(name)) return "url";
    if (FILE.test(name)) return "file";
    if (RECIPIENT.test(name)) return "recipient";
  }
  return "other";
}

/** Whether a field only copies somebody in. */
export const isCopy = (path: readonly string[]): boolean => path.some((name) => COPY.test(inWords(name)));

export const isAttachment = (path: readonly string[]): boolean =>
  path.some((name) => /attachment|附件/i.test(name));

function* leaves(given: Json, path: string[], read: (value: Json) => Json): Generator<Field> {
  const value = read(given);
  if (Array.isArray(value)) for (const item of value) yield* leaves(item, path, read);
  else if (isObject(value)) for (const key in value) yield* leaves(value[key] as Json, [...path, key], read);
  else yield { path, value };
}

export const fieldsIn = (value: Json): Field[] => [...leaves(value, [], (same) => same)];

const isOnlyAddresses = (text: string) =>
  text.includes("@") &&
  text.split(/[,;，；、\n]/).every((part) => /^$|^[^\s@]+@\S+$|<[^\s<>@]+@[^\s<>]+>$/.test(part.trim()));

/** Every value to which a call may send something: by its field's name, or because it is nothing but addresses. */
export function recipientsIn(args: JsonObject): Field[] {
  // Some servers take JSON text in place of a list or an object.
  return [...leaves(args, [], jsonIn)].filter(({ path, value }) => {
    if (typeof value !== "string" || value.trim() === "") return false;
    const kind = kindOf(path);
    const own = inWords(path.at(-1) ?? "");
    if (kind === "recipient") return value.includes("@") || RECIPIENT.test(own);
    const excused = NO_RECIPIENT.test(own) || path.some((name) => /^(from|sender|organizer)$/i.test(name));
    return kind === "other" && !excused && isOnlyAddresses(value);
  });
}

const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Whether a rule's name for a field, such as `message.to`, takes in the value at `path`. */
export const isUnder = (path: readonly string[], name: string): boolean =>
  `${path.join(".")}.`.toLowerCase().startsWith(`${name.toLowerCase()}.`);

/**
 * The values that a name such as `message.to` stands for, in every item of any list on the way. An item that
 * lacks the field gives null. Some servers read names in any letter case, so every such spelling counts.
 */
export function valuesAt(given: Json, name: string): Json[] {
  const value = jsonIn(given);
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, name));
  if (name === "") return [value];
  const keys = Object.keys(isObject(value) ? value : {}).filter((key) =>
    sameName(`${key}.`, `${name}.`.slice(0, key.length + 1)),
  );
  if (keys.length === 0) return [null];
  return keys.flatMap((key) => valuesAt((value as JsonObject)[key] as Json, name.slice(key.length + 1)));
}
