import { isRounded, parseExact } from "./digits.js";
import { CadreError, suggest } from "./errors.js";
import type { Json, JsonObject } from "./json.js";
import type { Input, Inputs } from "./organisation.js";
import { misfit } from "./schema-check.js";

export const isRequired = (input: Input): boolean => input.required ?? input.default === undefined;

export function missingInputs(declared: Inputs, given: JsonObject): string[] {
  return Object.entries(declared).flatMap(([name, input]) =>
    isRequired(input) && (given[name] ?? input.default) === undefined ? [name] : [],
  );
}

/** Command lines, forms and small models give every value as text. */
function convert(input: Input, value: Json): Json {
  // As text, a number that has lost digits would pass for an exact one.
  if (input.type === "string") return typeof value === "object" || isRounded(value) ? value : String(value);
  // With no `type`, the default shows what is meant.
  const type = input.type ?? typeof (input.default ?? input.enum?.[0] ?? "");
  if (type === "string" || typeof value !== "string") return value;
  try {
    return parseExact(type === "boolean" ? value.toLowerCase() : value);
  } catch {
    return value;
  }
}

/** The declared inputs of `owner`, typed and with their defaults; null for an optional one that is not given. */
export function resolveInputs(owner: string, declared: Inputs, given: JsonObject): JsonObject {
  const [missing] = missingInputs(declared, given);
  if (missing) throw new CadreError("invalid_input", `${owner} needs the input "${missing}".`);
  const entries = Object.entries(declared).map(([name, input]): [string, Json] => {
    const value = convert(input, given[name] ?? input.default ?? null);
    const schema = { ...(input.type && { type: input.type }), ...(input.enum && { enum: input.enum }) };
    const reason = value === null ? undefined : misfit(schema, value);
    if (reason)
      throw new CadreError("invalid_input", `${owner} has a wrong value for the input "${name}". ${reason}`);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

export function unknownInput(owner: string, declared: Inputs, names: string[]): string | undefined {
  const name = names.find((given) => !Object.hasOwn(declared, given));
  return name && `${owner} has no input "${name}". ${suggest(name, Object.keys(declared))}`;
}
