import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { suggest } from "../core/errors.js";
import { isObject } from "../core/json.js";
import type { Path } from "../core/references.js";
import type { Document } from "./document.js";

type Issue = z.core.$ZodIssue;

const MAX_DEPTH = 100;
const MAX_CHARACTERS = 8_000_000;

/** A copy without its empty top-level keys, bounded in depth and size: aliases can make a small file vast. */
function boundedCopy(document: Document, root: unknown, base: Path): unknown {
  let room = MAX_CHARACTERS;
  let refused = false;
  const refuse = (path: Path, message: string) => {
    if (!refused) document.fault([...base, ...path], message, true);
    refused = true;
  };
  const copy = (value: unknown, path: Path): unknown => {
    room -= typeof value === "string" ? value.length + 8 : 8;
    if (room < 0) refuse([], "This is too large once its aliases are written out.");
    if (path.length > MAX_DEPTH) refuse(path.slice(0, 3), `This is nested more than ${MAX_DEPTH} deep.`);
    if (path.at(-1) === "__proto__") refuse(path, "__proto__ cannot be used as a name.");
    if (refused) return undefined;
    if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
    if (!isObject(value)) return value;
    const given = Object.entries(value).filter(
      ([, item]) => item !== undefined && (item !== null || path.length),
    );
    return Object.fromEntries(given.map(([key, item]) => [key, copy(item, [...path, key])]));
  };
  const value = copy(root, []);
  return refused ? undefined : value;
}

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of `key: value`",
  record: "a map of `key: value`",
  null: "empty",
};

function expectation(issue: Issue): string[] {
  if (issue.code === "invalid_type") return [TYPES[issue.expected] ?? issue.expected];
  if (issue.code === "invalid_value") return issue.values.map(String);
  return issue.code === "invalid_union" ? issue.errors.flat().flatMap(expectation) : [];
}

/** Of the forms that a value may take, the one that its author meant is the one that got past the type. */
function innermost(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const branches = issue.errors.map((branch) => branch.flatMap(innermost));
  const meant = branches.find((branch) => branch.some((one) => one.path.length || !expectation(one).length));
  return meant?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function explain(issue: Issue, given: unknown): string {
  const key = issue.path.findLast((part) => typeof part === "string");
  const subject = `${typeof issue.path.at(-1) === "number" ? "Each item of " : ""}${key ? `"${key}"` : "This"}`;
  const expected = [...new Set(expectation(issue))];
  if (expected.length > 0 && given === undefined) return `${subject} is missing.`;
  if (issue.code === "invalid_value" && typeof given === "string") {
    return `${subject} cannot be "${given}". ${suggest(given, expected)}`;
  }
  const quoted = typeof given === "string" && /^(\d+|true|false)$/.test(given) ? " Take the quotes off." : "";
  if (expected.length > 0) return `${subject} must be ${expected.join(", or ")}.${quoted}`;
  if (issue.code === "invalid_key") return issue.issues[0]?.message ?? issue.message;
  if (issue.code === "too_big") return `${subject} must be at most ${issue.maximum}.`;
  if (issue.code !== "too_small") return issue.message;
  if (issue.origin !== "number") return `${subject} cannot be empty.`;
  return `${subject} must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
}

/** An issue does not keep the keys that were allowed, so its message carries them. */
const allowedKeys: z.core.$ZodErrorMap = (issue) =>
  issue.code === "unrecognized_keys" ? Object.keys((issue.inst as z.ZodObject).shape).join(" ") : undefined;

const valueAt = (root: unknown, path: readonly PropertyKey[]) =>
  path.reduce((value, part) => (value as Record<PropertyKey, unknown> | undefined)?.[part], root);

interface Manner {
  /** Where `input` stands in the document. */
  at?: Path;
  /** Unknown keys are warnings, as suits a format that others keep adding to. */
  tolerant?: boolean;
}

/**
 * Parses `input`, and notes each fault at its place. A misspelt key is noted and then read as what was
 * meant, so that the checks that follow find the other faults and invent none.
 */
export function validate<T>(
  document: Document,
  schema: z.ZodType<T>,
  input: unknown,
  { at = [], tolerant = false }: Manner = {},
): T | undefined {
  const value = input === undefined ? undefined : boundedCopy(document, input, at);
  if (value === undefined) return undefined;
  for (;;) {
    const result = schema.safeParse(value, { error: allowedKeys });
    if (result.success) return result.data;
    const issues = result.error.issues.flatMap(innermost);
    const unknown = issues.filter((issue) => issue.code === "unrecognized_keys");
    for (const { path, keys, message } of unknown) {
      const owner = valueAt(value, path) as Record<string, unknown>;
      const allowed = message.split(" ");
      for (const key of keys) {
        const hint = suggest(key.slice(0, 100), allowed);
        const place = [...at, ...(path as Path), key];
        if (tolerant) document.warn(place, `"${key}" is ignored. ${hint}`, true);
        else document.fault(place, `There is no key "${key}". ${hint}`, true);
        if (!tolerant && hint.startsWith("Did")) owner[closest(key.slice(0, 100), allowed)] ??= owner[key];
        delete owner[key];
      }
    }
    if (unknown.length > 0) continue;
    for (const issue of issues) {
      const path = [...at, ...(issue.path as Path)];
      document.fault(path, explain(issue, valueAt(value, issue.path)), issue.code === "invalid_key");
    }
    return undefined;
  }
}
