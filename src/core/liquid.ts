import {
  defaultOperators,
  Liquid,
  type Operators,
  Output,
  type Template,
  Tokenizer,
  type TopLevelToken,
  TypeGuards,
  toValue,
} from "liquidjs";
import { isLongNumber } from "./digits.js";
import { CadreError, messageOf } from "./errors.js";
import { addFilters, printed } from "./filters.js";
import type { Json } from "./json.js";
import type { Path, Scope } from "./references.js";
import { saysNo } from "./truth.js";

const MAX_RENDERED_CHARS = 200_000_000;

/** Liquid's own operator, with its operands read in another way. Its last argument is Liquid's context. */
function reading(names: string[], read: (operands: unknown[]) => unknown[]): Operators {
  const wrapped = names.map((name) => [
    name,
    (...args: unknown[]) =>
      Reflect.apply(defaultOperators[name] as () => unknown, null, [...read(args.slice(0, -1)), args.at(-1)]),
  ]);
  return Object.fromEntries(wrapped);
}

const isLong = (value: unknown): value is string => typeof value === "string" && isLongNumber(value);

const liquid = new Liquid({
  operators: {
    ...defaultOperators,
    ...reading(["not", "and", "or"], (operands) => operands.map((each) => !saysNo(toValue(each)) && each)),
    // Two long numbers are texts, which would be put in the order of the alphabet.
    ...reading(["<", ">", "<=", ">="], (operands) =>
      operands.every(isLong)
        ? operands.map((each) => (each.includes(".") ? Number(each) : BigInt(each)))
        : operands,
    ),
  },
  outputDelimiterLeft: "${{",
  outputEscape: printed,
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
addFilters(liquid);

const parsed = new Map<string, Template[]>();

function parse(text: string): Template[] {
  if (parsed.size > 5000) parsed.clear();
  const templates = parsed.get(text) ?? liquid.parse(text);
  parsed.set(text, templates);
  return templates;
}

export const isLiquid = (text: string): boolean =>
  text.includes("${{") || (text.includes("{%") && text.includes("%}"));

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

/** Liquid would round a long number that is written in a reference or a tag. */
const withDigitsKept = (text: string) =>
  text.replace(/\{% *raw *%\}.*?endraw|(\$\{\{[^{}]*\}\}|\{%[^{}]*%\})/gs, (whole, code?: string) =>
    (code ?? "").length < 16
      ? whole
      : whole.replace(/"[^"]*"|'[^']*'|[\w.-]+/g, (word) => (isLongNumber(word) ? `"${word}"` : word)),
  );

export function expandLiquid(written: string, scope: Scope): Json {
  if (!isLiquid(written)) return written;
  const text = /\d{8}/.test(written) ? withDigitsKept(written) : written;
  try {
    const templates = parse(text);
    if (templates.length > 1 || !(templates[0] instanceof Output)) return liquid.renderSync(templates, scope);
    return liquid.evalValueSync(text.slice(3, -2).replace(/^-|-$/g, ""), scope) ?? null;
  } catch (error) {
    throw refusal(text, error);
  }
}

/** Liquid would take `a ==` and `a b`, and give them a value. */
function isIllFormed(template: Template): boolean {
  if (!(template instanceof Output)) return false;
  const { postfix } = template.value.initial;
  const operators = postfix.filter(TypeGuards.isOperatorToken);
  const joins = operators.filter(({ operator }) => operator !== "not");
  return postfix.length - operators.length !== joins.length + 1;
}

/** The paths that a template reads. Throws `bad_reference` if it does not parse. */
export function liquidPaths(text: string): Path[] {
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

/** A template's text, tags and references in their order. Throws `bad_reference` if one is not closed. */
export function liquidTokens(text: string): TopLevelToken[] {
  try {
    return new Tokenizer(text).readTopLevelTokens(liquid.options);
  } catch (error) {
    throw refusal(text, error);
  }
}
