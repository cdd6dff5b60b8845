import { dataIn, jsonIn, type Reader, rowsIn } from "./data.js";
import { CadreError } from "./errors.js";
import { parseJson } from "./find-json.js";
import { isObject, type Json, type JsonObject } from "./json.js";
import { expandMarkdown } from "./markdown.js";
import { type Author, expand, type Scope } from "./references.js";
import { demandsOf, misfit } from "./schema-check.js";
import { choicesAt, choicesOf, typesOf } from "./schema-walk.js";

interface Source {
  author: Author;
  scope: Scope;
  reader: Reader;
}

/** What a reference brought in, in the form that the argument takes. */
function converted(value: Json, types: Json[], name: string, { author, reader }: Source): Json {
  const takesText = types.includes("string");
  const data = takesText ? jsonIn(value) : dataIn(value, reader);
  if (isObject(data) && types.includes("object")) return data;
  if (Array.isArray(data) && types.includes("array")) return data;
  if (!takesText) return (types.includes("array") && rowsIn(data)) || value;
  if (author === "model" && Array.isArray(data) && data.length > 0 && !data.some(isStructured))
    throw new CadreError(
      "invalid_arguments",
      `"${name}" takes one value, and got a list of ${data.length}. Pick one with [0], or make a call for each.`,
    );
  const fitsAsItIs = value === null || (types.length > 1 && !isStructured(value));
  return fitsAsItIs ? value : reader.textOf(value);
}

const takesAnything = (choice: JsonObject) =>
  !["type", "$ref", "anyOf", "oneOf", "allOf"].some((key) => key in choice);

const isStructured = (value: Json) => typeof value === "object" && value !== null;

/**
 * Models put quotes around a number, a boolean, a list or an object, and leave them off an id that is made of digits.
 * Where the argument takes only the other, that has one reading.
 */
function requoted(value: Json, choices: JsonObject[]): Json {
  const types = typesOf(choices);
  const takesNumber = choices.some(takesAnything) || types.includes("number") || types.includes("integer");
  if (Number.isSafeInteger(value) && types.includes("string") && !takesNumber) return String(value);
  const takesText = types.includes("string") || choices.some((choice) => "enum" in choice && !choice.type);
  const read = typeof value === "string" && !takesText ? parseJson(value) : undefined;
  if (read === undefined || read === null || typeof read === "string") return value;
  const type = Array.isArray(read) ? "array" : typeof read;
  return types.includes(type) || (Number.isSafeInteger(read) && types.includes("integer")) ? read : value;
}

function filled(
  written: Json,
  choices: JsonObject[],
  name: string,
  source: Source & { schema: JsonObject },
): Json {
  const at = (key: string | number) => choicesAt(choices, key, source.schema);
  if (Array.isArray(written)) return written.map((item, index) => filled(item, at(index), name, source));
  if (isObject(written)) {
    return Object.fromEntries(
      Object.entries(written).map(([key, field]) => [key, filled(field, at(key), key, source)]),
    );
  }
  const isMarkdown = choices.some(({ contentMediaType }) => contentMediaType === "text/markdown");
  const value = (isMarkdown ? expandMarkdown : expand)(written, source.scope, source.author, source.reader);
  if (value !== written) return converted(value, typesOf(choices), name, source);
  return source.author === "model" ? requoted(value, choices) : value;
}

/**
 * Models write `null` or `""` for an optional argument that they mean to leave out. This leaves out those that the tool
 * would refuse. It is for reads only: in a write such a value may mean "clear this", and so goes back to the model.
 */
export function withoutBlanks(args: JsonObject, schema: JsonObject): JsonObject {
  const demands = demandsOf(schema);
  const entries = Object.entries(args);
  const filledIn = Object.fromEntries(entries.filter(([, value]) => value !== null && value !== ""));
  if (Object.keys(filledIn).length === entries.length || misfit(demands, filledIn)) return args;
  return Object.fromEntries(
    entries.filter(([key, value]) => !misfit(demands, { ...filledIn, [key]: value })),
  );
}

/**
 * Fills in the references in a call's arguments, guided by the tool's schema. A table that goes to a text
 * argument arrives as its text, and a report or JSON text that goes to a list or an object arrives as its data.
 */
export const fillArguments = (args: JsonObject, schema: JsonObject, source: Source): JsonObject =>
  filled(args, choicesOf(schema, schema), "", { ...source, schema }) as JsonObject;
