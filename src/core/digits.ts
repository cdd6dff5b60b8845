/*
 * A JavaScript number holds 15 to 17 digits, and many ids have 19. Inside Cadre, a number that would lose a digit
 * is the text of its digits, which every store, template and prompt keeps. It becomes a number again on the way to
 * a server whose schema asks for one.
 */
import { isObject, type Json, type JsonObject } from "./json.js";
import { choicesAt, choicesOf, typesOf } from "./schema-walk.js";

const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const MAY_HOLD_LONG = /[\d.]{16}/;
const significant = (number: string) => number.replace(/e.*|[-.]/g, "").replace(/^0+|0+$/g, "");

/** Whether `text` is a number that JavaScript would round. */
export function isLongNumber(text: string): boolean {
  if (text.length < 16 || !PLAIN_NUMBER.test(text)) return false;
  const number = Number(text);
  if (!text.includes(".")) return !Number.isSafeInteger(number);
  const digits = significant(text);
  if (digits.length <= 15) return false;
  // Programs print a float in its shortest form or to 17 digits, and neither holds more than the float does.
  const forms = [String(number), number.toPrecision(Math.min(digits.length, 17))];
  return !forms.some((form) => significant(form) === digits);
}

/** Past this, JavaScript writes a number with an exponent, and it is a measure and no id. */
const LONGEST_ID = 1e21;

/** Whether `value` is a long number that code has held as a number, and so may already have rounded. */
export const isRounded = (value: unknown): boolean =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value as number) < LONGEST_ID;

/** Where the string that opens at `start` ends. A pattern for a whole string overflows the stack on a long one. */
function afterString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let escapes = 0;
    while (json[end - escapes - 1] === "\\") escapes++;
    if (escapes % 2 === 0) return end + 1;
  }
  return json.length;
}

/** JSON text with each long number put in quotes. */
export function quoteLongNumbers(json: string): string {
  if (!MAY_HOLD_LONG.test(json)) return json;
  const token = /"|-?\d[\d.eE+-]*/g;
  let [quoted, from] = ["", 0];
  for (let match = token.exec(json); match; match = token.exec(json)) {
    if (match[0] === '"') token.lastIndex = afterString(json, match.index);
    else if (isLongNumber(match[0])) {
      quoted += `${json.slice(from, match.index)}"${match[0]}"`;
      from = token.lastIndex;
    }
  }
  return quoted + json.slice(from);
}

/** `JSON.parse` for text from outside. It keeps every digit. */
export const parseExact = (json: string): Json => JSON.parse(quoteLongNumbers(json));

/** For `JSON.stringify`, which refuses a BigInt. */
export const bigIntAsJson = (_key: string, value: unknown): unknown =>
  typeof value !== "bigint" ? value : isLongNumber(String(value)) ? String(value) : Number(value);

/** `value` with `change` applied to each long number for which the schema wants a number and takes no text. */
export function mapLongNumbers(value: Json, schema: JsonObject, change: (digits: string) => Json): Json {
  const visit = (at: Json, choices: JsonObject[]): Json => {
    if (choices.length === 0) return at;
    if (Array.isArray(at)) return at.map((item, index) => visit(item, choicesAt(choices, index, schema)));
    if (isObject(at)) {
      return Object.fromEntries(
        Object.entries(at).map(([key, field]) => [key, visit(field, choicesAt(choices, key, schema))]),
      );
    }
    if (typeof at !== "string" || !isLongNumber(at)) return at;
    const types = typesOf(choices);
    const wanted = types.includes("number") || (types.includes("integer") && !at.includes("."));
    return wanted && !types.includes("string") ? change(at) : at;
  };
  return MAY_HOLD_LONG.test(JSON.stringify(value) ?? "") ? visit(value, choicesOf(schema, schema)) : value;
}
