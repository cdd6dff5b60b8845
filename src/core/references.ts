import { dataIn, type Reader, rowsIn } from "./data.js";
import { CadreError, suggest } from "./errors.js";
import { asText, isObject, type Json, type JsonObject, mapStrings, stringsIn } from "./json.js";
import { expandLiquid, isLiquid, liquidPaths } from "./liquid.js";

/** What references can read, by their first name: `inputs`, `steps`, `item` and so on. */
export type Scope = Readonly<Record<string, unknown>>;

/** A person writes Liquid. A model writes plain paths, so that what it read cannot make it compute. */
export type Author = "person" | "model";

export type Path = (string | number)[];

const PLAIN_REFERENCE = /\$\{\{([^{}]{0,300})\}\}/g;
const PLAIN_PATH = /^[\p{L}_][\p{L}\p{N}_-]*(\.[\p{L}\p{N}_-]+|\[\d+\]|\["[^"]+"\])*$/u;
const OUR_ROOT = /^(inputs|steps|results|run|item|each(?=\.))\b/;
/** GitHub's workflows use the same braces and the same first name, with fields that a step of ours lacks. */
const WORKFLOW_STEP = /^steps\.[\w-]+\.(outputs|outcome|conclusion)\b/;

const AS_JSON: Reader = { textOf: asText, citedBy: () => [] };

function plainPath(reference: string): Path | undefined {
  const path = reference.trim();
  if (!OUR_ROOT.test(path) || WORKFLOW_STEP.test(path)) return undefined;
  if (PLAIN_PATH.test(path))
    return [...path.matchAll(/"([^"]+)"|[^.[\]]+/g)].map(([key, quoted]) => quoted ?? key);
  throw new CadreError("bad_reference", `Write \${{ ${path} }} as a plain path, with no filter or operator.`);
}

function follow(path: Path, scope: Scope, reader: Reader): Json {
  let value = scope as Json;
  for (const key of path) {
    const data = dataIn(value, reader);
    const holder = /^\d+$/.test(String(key)) ? (rowsIn(data) ?? data) : data;
    if (typeof holder !== "object" || holder === null || !Object.hasOwn(holder, key)) {
      const choices = isObject(holder) ? ` ${suggest(String(key), Object.keys(holder))}` : "";
      throw new CadreError("bad_reference", `There is no ${path.join(".")}.${choices}`);
    }
    value = (holder as JsonObject)[key] as Json;
  }
  return value;
}

/** The value of a reference; undefined if it is not ours, or is only quoted from data that the model read. */
function resolved(written: string, scope: Scope, reader: Reader): Json | undefined {
  try {
    const path = plainPath(written.slice(3, -2));
    return path && follow(path, scope, reader);
  } catch (error) {
    for (const text of stringsIn(scope)) if (text.includes(written)) return undefined;
    throw error;
  }
}

function expandPlain(text: string, scope: Scope, reader: Reader): Json {
  const [first] = text.match(PLAIN_REFERENCE) ?? [];
  const whole = first === text.trim() ? resolved(first, scope, reader) : undefined;
  if (whole !== undefined) return whole;
  return text.replace(PLAIN_REFERENCE, (written) => {
    const value = resolved(written, scope, reader);
    return value === undefined ? written : reader.textOf(value);
  });
}

/**
 * Fills in the references in `value`, in one pass: what they bring in is never expanded again.
 * A string that is exactly one reference keeps that value's type.
 */
export function expand(value: Json, scope: Scope, author: Author, reader = AS_JSON): Json {
  return mapStrings(value, (text) =>
    author === "person" ? expandLiquid(text, scope) : expandPlain(text, scope, reader),
  );
}

/** The values that a model's text cites between its words. */
export const citedIn = (text: string, scope: Scope, reader: Reader): Json[] =>
  [...new Set(text.match(PLAIN_REFERENCE))].flatMap((written) => {
    const value = resolved(written, scope, reader);
    return value === undefined ? [] : [value];
  });

/** The plain reference that reads a path. */
export const handleOf = ([root, ...keys]: Path): string =>
  `\${{ ${root}${keys.map((key) => (/^[\p{L}\p{N}_-]+$/u.test(String(key)) ? `.${key}` : `["${key}"]`)).join("")} }}`;

/** The paths of the handles in a model's arguments. Anything else between the same braces is text, or a fault to be found later. */
export const handlesIn = (args: Json): Path[] =>
  [...stringsIn(args)]
    .flatMap((text) => [...text.matchAll(PLAIN_REFERENCE)])
    .flatMap(([, reference = ""]) => (PLAIN_PATH.test(reference.trim()) ? [plainPath(reference)] : []))
    .filter((path) => path !== undefined);

/** Filters that count or choose rows, and so can make no text of their own. */
const SELECTING = ["size", "where", "reject", "first", "last", "map", "uniq", "compact", "sort"];

/**
 * How the expression of an `if` or a `forEach` is read. Here alone a model may write more than a path:
 * it may compare, count and choose rows, as a person does in Liquid.
 */
export function expressionAuthor(reference: string, author: Author): Author {
  const [, inside] = /^\$\{\{([^{}]*)\}\}$/.exec(reference) ?? [];
  if (
    author === "person" ||
    (inside !== undefined && PLAIN_PATH.test(inside.trim()) && OUR_ROOT.test(inside.trim()))
  )
    return author;
  const filters = [...(inside ?? "").matchAll(/(?<!\|)\|(?!\|)\s*(\w*)/g)].map(([, name = ""]) => name);
  if (inside !== undefined && filters.every((name) => SELECTING.includes(name))) return "person";
  throw new CadreError(
    "bad_reference",
    `Write one expression, such as steps.ID.output.count > 10. Its filters can be: ${SELECTING.join(", ")}.`,
  );
}

/** `text` with each plain reference taken out: the part that a model typed itself. */
export function withoutReferences(text: string): string {
  return text.replace(PLAIN_REFERENCE, " ");
}

/** The paths that `text` reads. Throws `bad_reference` if it does not parse. */
export function pathsIn(text: string, author: Author): Path[] {
  if (author === "model") {
    return [...text.matchAll(PLAIN_REFERENCE)]
      .map((match) => plainPath(match[1] ?? ""))
      .filter((path) => !!path);
  }
  return liquidPaths(text);
}

/** A condition may be written with or without `${{ }}` around it. */
export function asReference(condition: string): string {
  return isLiquid(condition) ? condition.trim() : `\${{ ${condition} }}`;
}

/** Whether a condition has text outside its references, as in `${{ count }} > 10`, which makes it always true. */
export function isAlwaysText(condition: string): boolean {
  const [before = "", ...rest] = asReference(condition).split("${{");
  const outside = before + rest.map((part) => part.slice(part.lastIndexOf("}}") + 2)).join("");
  return !condition.includes("{%") && outside.trim() !== "";
}
