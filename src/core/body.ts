import { parseExact } from "./digits.js";
import { CadreError, messageOf } from "./errors.js";
import type { Json } from "./json.js";

const MAX_DEPTH = 64;

/** The JSON of a request's body. An empty body is an empty object. */
export function parseBody(text: string): Json {
  let value: unknown;
  try {
    value = parseExact(text.trim() || "{}");
  } catch (error) {
    throw new CadreError("invalid_call", `The body is not JSON. ${messageOf(error)}`);
  }
  if (fits(value, MAX_DEPTH)) return value as Json;
  throw new CadreError("invalid_call", `The body is nested more than ${MAX_DEPTH} levels deep.`);
}

function fits(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((item) => fits(item, depth - 1));
}
