import { Liquid, Output, type Template, TypeGuards } from "liquidjs";
import { CadreError, messageOf, suggest } from "./errors.js";
import { asText, isObject, type Json, mapStrings } from "./json.js";

/** What references can read, by their first name: `inputs`, `steps`, `item` and so on. */
export type Scope = Readonly<Record<string, unknown>>;

/** A person writes Liquid. A model writes plain paths, so that what it read cannot make it compute. */
export type Author = "person" | "model";

export type Path = (string | number)[];

const MAX_RENDERED_CHARS = 200_000_000;
const PLAIN_REFERENCE = /\$\{\{([^{}]{0,300})\}\}/g;
const PLAIN_PATH = /^[\p{L}_][\p{L}\p{N}_-]*(\.[\p{L}\p{N}_-]+|\[\d+\])*$/u;

const liquid = new Liquid({
  outputDelimiterLeft: "${{",
  outputEscape: asText,
  strictVariables: true,
  // `| default:` and `{% if %}` are how a person says that a field may be missing.
  lenientIf: true,
  strictFilters: true,
  ownPropertyOnly: true,
  templates: {},
  timezoneOffset: 0,
  parseLimit: 1_000_000,
  renderLimit: 30_000,
  memoryLimit: MAX_RENDERED_CHARS,
});

const parsed = new Map<string, Template[]>();

function parse(text: string): Template[] {
  if (parsed.size > 5000) parsed.clear();
  const templates = parsed.get(text) ?? liquid.parse(text);
  parsed.set(text, templates);
  return templates;
}

const isLiquid = (text: string) => text.includes("${{") || (text.includes("{%") && text.includes("%}"));

const GRAMMAR =
  "Liquid has ==, !=, <, >, <=, >=, contains, not, and, or, and filters such as `| plus: 1`; no brackets or calls";

/** Liquid's words for a fault, and ours. */
const WORDINGS: [RegExp, string][] = [
  [/^undefined variable: (.*)/s, "There is no $1"],
  [/^undefined filter: (.*)/s, 'Liquid has no filter "$1"'],
  [/^(expected "\|"|invalid value expression|invalid range).*/s, `This reference cannot be read. ${GRAMMAR}`],
  [
    /^(?:output|tag) (.* not (?:closed|found))$/s,
    "The reference or tag $1. If it is meant as text, put it between {% raw %} and {% endraw %}",
  ],
];

function refusal(text: string, error: unknown): CadreError {
  const hint = /&&|\|\|/.test(text) ? " Conditions use `and` and `or`." : "";
  const said = messageOf(error).replace(/, line:\d+, col:\d+.*/s, "");
  const cause = WORDINGS.reduce((words, [theirs, ours]) => words.replace(theirs, ours), said);
  return new CadreError("bad_reference", `${cause}.${hint}`, { cause: error });
}

function expandLiquid(text: string, scope: Scope): Json {
  if (!isLiquid(text)) return text;
  try {
    const templates = parse(text);
    if (templates.length > 1 || !(templates[0] instanceof Output)) return liquid.renderSync(templates, scope);
    return liquid.evalValueSync(text.slice(3, -2).replace(/^-|-$/g, ""), scope) ?? null;
  } catch (error) {
    throw refusal(text, error);
  }
}

function plainPath(reference: string): Path | undefined {
  const path = reference.trim();
  if (!/^(inputs|steps|results|run)\b/.test(path)) return undefined;
  if (PLAIN_PATH.test(path)) return path.split(/[.[\]]+/).filter(Boolean);
  throw new CadreError("bad_reference", `Write \${{ ${path} }} as a plain path, with no filter or operator.`);
}

function follow(path: Path, scope: Scope): Json {
  let value: unknown = scope;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) {
      const choices = isObject(value) ? ` ${suggest(String(key), Object.keys(value))}` : "";
      throw new CadreError("bad_reference", `There is no ${path.join(".")}.${choices}`);
    }
    value = (value as Scope)[key];
  }
  return value as Json;
}

function expandPlain(text: string, scope: Scope, show: (value: Json) => string): Json {
  const [first] = text.matchAll(PLAIN_REFERENCE);
  const whole = first?.[0] === text.trim() ? plainPath(first[1] ?? "") : undefined;
  if (whole) return follow(whole, scope);
  return text.replace(PLAIN_REFERENCE, (written, reference: string) => {
    const path = plainPath(reference);
    return path ? show(follow(path, scope)) : written;
  });
}

/**
 * Fills in the references in `value`, in one pass: what they bring in is never expanded again.
 * A string that is exactly one reference keeps that value's type.
 */
export function expand(
  value: Json,
  scope: Scope,
  author: Author,
  show: (value: Json) => string = asText,
): Json {
  return mapStrings(value, (text) =>
    author === "person" ? expandLiquid(text, scope) : expandPlain(text, scope, show),
  );
}

/** `text` with each plain reference taken out: the part that a model typed itself. */
export function withoutReferences(text: string): string {
  return text.replace(PLAIN_REFERENCE, " ");
}

/** Liquid would take `a ==` and `a b`, and give them a value. */
function isIllFormed(template: Template): boolean {
  if (!(template instanceof Output)) return false;
  const { postfix } = template.value.initial;
  const operators = postfix.filter(TypeGuards.isOperatorToken);
  const joins = operators.filter(({ operator }) => operator !== "not");
  return postfix.length - operators.length !== joins.length + 1;
}

/** The paths that `text` reads. Throws `bad_reference` if it does not parse. */
export function pathsIn(text: string, author: Author): Path[] {
  if (author === "model") {
    return [...text.matchAll(PLAIN_REFERENCE)]
      .map((match) => plainPath(match[1] ?? ""))
      .filter((path) => !!path);
  }
  if (!isLiquid(text)) return [];
  try {
    if (/\$\{\{[^}"']*(&&|\|\|)/.test(text)) throw new Error("Liquid has no && or ||");
    if (parse(text).some(isIllFormed)) throw new Error("invalid value expression");
    return liquid.globalVariableSegmentsSync(parse(text), { partials: false }).map((segments) => {
      const computed = segments.findIndex((segment) => Array.isArray(segment));
      return (computed < 0 ? segments : segments.slice(0, computed)) as Path;
    });
  } catch (error) {
    throw refusal(text, error);
  }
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
