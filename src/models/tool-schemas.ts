import { isObject, type Json, type JsonObject, shorten } from "../core/json.js";
import type { ToolOffer } from "../core/model.js";
import { mapSchemas, repairSchema, resolveRef } from "../core/schema-repair.js";

const listed = (value: Json | undefined) => (Array.isArray(value) ? value : []);
const MOST_NESTED = 5;

/** One object in place of a root that is a reference or has alternatives, which no hosted provider takes. */
function flattened(schema: JsonObject, root: JsonObject, depth = 0): JsonObject {
  const { $ref, allOf, anyOf, oneOf, not, enum: _choices, if: _if, then, else: _else, ...own } = schema;
  const parts = (list: Json[]) =>
    depth > MOST_NESTED ? [] : list.filter(isObject).map((part) => flattened(part, root, depth + 1));
  const all = [own, ...parts([resolveRef(root, $ref) ?? null, ...listed(allOf)])];
  const choices = parts([...listed(anyOf), ...listed(oneOf)]);
  const forms = new Map<string, Map<string, Json>>();
  for (const { properties } of [...all, ...choices])
    for (const [name, form] of Object.entries(properties ?? {}))
      forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  const properties = [...forms].map(([name, each]) => [
    name,
    each.size === 1 ? [...each.values()][0] : { anyOf: [...each.values()] },
  ]);
  const inEvery = listed(choices[0]?.required).filter((name) =>
    choices.every(({ required }) => listed(required).includes(name)),
  );
  const required = [...new Set([...all.flatMap((part) => listed(part.required)), ...inEvery])];
  return {
    ...own,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
  };
}

const withItems = (part: JsonObject): JsonObject =>
  [part.type].flat().includes("array") && !isObject(part.items) ? { ...part, items: {} } : part;

const portable = new WeakMap<JsonObject, JsonObject>();

/** A tool's schema in a form that the providers take. It may allow more than the tool's own, which the gate checks. */
export function portableSchema(schema: JsonObject): JsonObject {
  if (!portable.has(schema)) {
    const repaired = repairSchema(schema);
    portable.set(schema, mapSchemas(flattened(repaired, repaired), withItems));
  }
  return portable.get(schema) as JsonObject;
}

const SHORTEST_LIMIT = 1024;

/**
 * A tool whose declaration an endpoint has refused. After one refusal its schema moves into its description,
 * and after a second that description is cut short.
 */
export function loosened(tool: ToolOffer, refusals = 0): ToolOffer {
  if (refusals === 0) return tool;
  const words = `${tool.description}\nIts arguments fit this JSON Schema: ${JSON.stringify(tool.inputSchema)}`;
  const description = refusals > 1 ? shorten(words, SHORTEST_LIMIT) : words;
  return {
    ...tool,
    description,
    inputSchema: { type: "object", properties: {}, additionalProperties: true },
  };
}
