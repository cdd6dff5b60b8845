// Servers declare schemas in several drafts and with small mistakes. A schema that has none comes back equal.
import { isObject, type Json, type JsonObject } from "./json.js";

const ONE = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];
const LISTS = ["anyOf", "oneOf", "allOf", "prefixItems"];
const MAPS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"];
const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];
const OTHER_NAMES = new Map(
  Object.entries({
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
  }),
);

/** A copy with `change` applied to the schema and to each schema inside it, from the outside in. */
export function mapSchemas(schema: JsonObject, change: (part: JsonObject) => JsonObject): JsonObject {
  const inner = (part: Json): Json =>
    Array.isArray(part) ? part.map(inner) : isObject(part) ? mapSchemas(part, change) : part;
  const entries = Object.entries(change(schema)).map(([key, value]) => {
    if (MAPS.includes(key) && isObject(value))
      return [key, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, inner(part)]))];
    return [key, ONE.includes(key) || LISTS.includes(key) ? inner(value) : value];
  });
  return Object.fromEntries(entries);
}

/** What a reference such as `#/$defs/Row` points to. */
export function resolveRef(root: JsonObject, ref: Json | undefined): JsonObject | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  let found: Json | undefined = root;
  for (const key of ref.split("/").slice(1)) {
    const name = key.replaceAll("~1", "/").replaceAll("~0", "~").replaceAll("%24", "$");
    found = typeof found === "object" && found !== null ? (found as JsonObject)[name] : undefined;
  }
  return isObject(found) ? found : undefined;
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** The pattern as JSON Schema reads it. One in another language's syntax is left for the tool itself to check. */
function usablePattern(pattern: Json): string | undefined {
  if (typeof pattern !== "string") return undefined;
  const plain = pattern
    .replace(/\\(.)/g, (whole, char: string) =>
      /[ !"#%&',\-:;<=>@_`~]/.test(char) ? `\\x${char.charCodeAt(0).toString(16)}` : whole,
    )
    .replaceAll("(?P<", "(?<");
  return [pattern, plain].find(compiles);
}

function usableType(type: Json): Json | undefined {
  const names = [type].flat().map((name) => String(name).toLowerCase());
  const known = names.map((name) => OTHER_NAMES.get(name) ?? name);
  if (known.length === 0 || !known.every((name) => TYPES.includes(name))) return undefined;
  return Array.isArray(type) ? known : known[0];
}

/** Whether a reference leads to a schema, and not nowhere or in a circle. */
function leadsSomewhere(ref: Json, root: JsonObject): boolean {
  if (/^#[\w-]/.test(String(ref)))
    return JSON.stringify(root).includes(`"$anchor":${JSON.stringify(String(ref).slice(1))}`);
  const passed = new Set<JsonObject>();
  let part = resolveRef(root, ref);
  for (; part?.$ref !== undefined && !passed.has(part); part = resolveRef(root, part.$ref)) passed.add(part);
  return part ? !passed.has(part) : passed.size > 0;
}

/** Some authors write a schema as its type alone. */
const asSchema = (part: Json) => (isObject(part) || typeof part === "boolean" ? part : { type: part });

function usableValue(key: string, value: Json, root: JsonObject): Json | undefined {
  if (value === null) return key === "const" || key === "default" ? value : undefined;
  if (key === "type") return usableType(value);
  if (key === "pattern") return usablePattern(value);
  if (key === "$ref") return leadsSomewhere(value, root) ? value : undefined;
  if (key === "required") return Array.isArray(value) ? [...new Set(value)] : undefined;
  const list = Array.isArray(value) && value.length > 0 ? value : undefined;
  if (key === "enum") return list;
  if (LISTS.includes(key)) return list?.map(asSchema);
  if (!MAPS.includes(key)) return value;
  // PHP writes an empty object as `[]`.
  const parts = Object.entries(isObject(value) ? value : {});
  // A pattern that cannot be used becomes one that allows any name and any value.
  const usable = (name: string) => (key === "patternProperties" ? usablePattern(name) : name);
  return Object.fromEntries(
    parts.map(([name, part]) => (usable(name) === undefined ? ["", true] : [usable(name), asSchema(part)])),
  );
}

function repairPart(part: JsonObject, root: JsonObject): JsonObject {
  const entries = Object.entries(part).map(([key, value]) => [key, usableValue(key, value, root)]);
  const fixed: JsonObject = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  // References are read from the root, so an inner id serves nothing, and generators repeat them.
  if (part !== root) for (const key of ["$id", "id"]) delete fixed[key];
  // Draft 4 and OpenAPI 3.0 say these three things in other ways.
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (fixed[flag] === true && fixed[bound] !== undefined) fixed[flag] = fixed[bound];
    else if (typeof fixed[flag] === "boolean") delete fixed[flag];
  }
  if (Array.isArray(fixed.items)) {
    if (fixed.items.length > 0) fixed.prefixItems = fixed.items;
    fixed.items = fixed.additionalItems ?? {};
  }
  const { type, enum: choices } = fixed;
  const isText = (choice: Json) => typeof choice === "string";
  // Where the choices are text and the type is not, or the reverse, no value would fit both.
  if (
    isText(type ?? null) &&
    Array.isArray(choices) &&
    choices.every((one) => isText(one) !== (type === "string"))
  )
    delete fixed.type;
  if (fixed.nullable === true && typeof fixed.type === "string") fixed.type = [fixed.type, "null"];
  return fixed;
}

/** The schema as valid JSON Schema 2020-12. A rule that cannot be understood is dropped, and never made stricter. */
export const repairSchema = (schema: JsonObject): JsonObject =>
  mapSchemas(schema, (part) => repairPart(part, schema));
