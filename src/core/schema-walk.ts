import { isObject, type Json, type JsonObject } from "./json.js";
import { resolveRef } from "./schema-repair.js";

/** A schema, and every schema that it refers to or offers as an alternative. */
export function choicesOf(schema: Json | undefined, root: JsonObject, seen = new Set<Json>()): JsonObject[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const { $ref, anyOf, oneOf, allOf } = schema;
  const others = [resolveRef(root, $ref), anyOf, oneOf, allOf].flat();
  return [schema, ...others.flatMap((other) => choicesOf(other, root, seen))];
}

/** The schemas of one field of an object, or of one item of a list. */
export function choicesAt(choices: JsonObject[], key: string | number, root: JsonObject): JsonObject[] {
  return choices.flatMap(({ properties, additionalProperties, prefixItems, items }) => {
    if (typeof key === "number")
      return choicesOf((Array.isArray(prefixItems) ? prefixItems[key] : undefined) ?? items, root);
    const declared = isObject(properties) && Object.hasOwn(properties, key);
    return choicesOf(declared ? properties[key] : additionalProperties, root);
  });
}

export const typesOf = (choices: JsonObject[]): Json[] => choices.flatMap(({ type }) => type ?? []);
