import { type Schema, Validator } from "@cfworker/json-schema";
import { mapLongNumbers } from "./digits.js";
import { messageOf } from "./errors.js";
import { type Json, type JsonObject, shorten } from "./json.js";
import { mapSchemas, repairSchema } from "./schema-repair.js";

const validators = new WeakMap<JsonObject, Validator>();
const enforced = new WeakMap<JsonObject, JsonObject>();

/** What a tool's schema demands of its arguments. A `format` only describes a value, and is left to the tool. */
export function demandsOf(schema: JsonObject): JsonObject {
  const demands = enforced.get(schema) ?? mapSchemas(repairSchema(schema), ({ format: _, ...part }) => part);
  enforced.set(schema, demands);
  return demands;
}

/** Why `value` does not fit a JSON Schema, in a sentence or two; undefined if it fits. */
export function misfit(schema: JsonObject, value: Json): string | undefined {
  try {
    // The validator marks the schema that it is given, so it gets a copy.
    const validator = validators.get(schema) ?? new Validator(structuredClone(schema) as Schema, "2020-12");
    validators.set(schema, validator);
    const { valid, errors } = validator.validate(mapLongNumbers(value, schema, Number));
    if (valid) return undefined;
    const inner = errors.filter(({ keyword }) => !["properties", "items", "$ref", "false"].includes(keyword));
    const reasons = (inner.length > 0 ? inner : errors).slice(0, 3).map(({ instanceLocation, error }) => {
      const place = decodeURI(instanceLocation).slice(2).replaceAll("/", ".");
      return `${place ? `${place}: ` : ""}${error.replace(/^Instance/, "The value")}`;
    });
    return shorten(reasons.join(" "), 600);
  } catch (error) {
    return `The schema cannot be used: ${shorten(messageOf(error), 200)}`;
  }
}
