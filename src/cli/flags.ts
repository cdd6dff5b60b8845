import { InvalidArgumentError } from "commander";
import { parseExact } from "../core/digits.js";
import { messageOf } from "../core/errors.js";
import { isObject, type Json, type JsonObject } from "../core/json.js";

/** Gathers a repeated `name=value` flag. */
export function pairs(text: string, earlier: JsonObject = {}): JsonObject {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Write it as name=value.");
  return { ...earlier, [text.slice(0, at).trim()]: text.slice(at + 1) };
}

/** `pairs`, with the values that are numbers made so. */
export function limitPairs(text: string, earlier: JsonObject = {}): JsonObject {
  const typed = (value: Json) => (/^\d+(\.\d+)?$/.test(String(value)) ? Number(value) : value);
  return Object.fromEntries(
    Object.entries(pairs(text, earlier)).map(([name, value]) => [name, typed(value)]),
  );
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return (text: string): number => {
    const number = /^\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
    if (number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function jsonObject(text: string): JsonObject {
  const example = `Give a JSON object, such as '{"to": "ann@example.com"}'.`;
  let value: unknown;
  try {
    value = parseExact(text);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}. ${example}`);
  }
  if (!isObject(value)) throw new InvalidArgumentError(example);
  return value;
}

const MOST_ROWS = 1_000_000;

/** Row numbers and ranges, as in `3,7,20-25`. */
export function rowNumbers(text: string, earlier: number[] = []): number[] {
  const rows = new Set(earlier);
  for (const part of text.trim().split(/\s*,\s*|\s+/)) {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    if (!(Number(first) >= 1 && Number(last) >= Number(first) && Number(last) <= MOST_ROWS)) {
      throw new InvalidArgumentError("Give row numbers from 1, such as 3,7,20-25.");
    }
    for (let row = Number(first); row <= Number(last); row++) rows.add(row);
  }
  return [...rows];
}

export const yesFlag = ["-y, --yes", "allow every call that no rule denies"] as const;
