import { isObject, type Json, type JsonObject } from "../core/json.js";

const COMMON = String.raw`
sp ::= " "?
char ::= [^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,15})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
member ::= string ":" sp value
value ::= string | number | boolean | null | "{" (member ("," sp member)*)? "}" | "[" (value ("," sp value)*)? "]"
`;

/** llama.cpp unrolls a counted repetition, and refuses a long one. */
const MOST_COUNTED = 500;

const literal = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;
const constant = (value: Json) => literal(JSON.stringify(value));

function times(least: Json | undefined, most: Json | undefined, already = 0): string {
  const from = typeof least === "number" ? Math.min(Math.max(least - already, 0), MOST_COUNTED) : 0;
  return `{${from},${typeof most === "number" && most <= MOST_COUNTED ? Math.max(most - already, from) : ""}}`;
}

/** A short range, written out: left to itself, a small model goes on adding zeros. */
function fewIntegers({ minimum, maximum }: JsonObject): string | undefined {
  if (typeof minimum !== "number" || typeof maximum !== "number") return undefined;
  const [least, count] = [Math.ceil(minimum), Math.floor(maximum) - Math.ceil(minimum) + 1];
  if (count < 1 || count > MOST_COUNTED) return undefined;
  return Array.from({ length: count }, (_, step) => constant(least + step)).join(" | ");
}

/**
 * Writes llama.cpp grammars (GBNF) for JSON Schemas. node-llama-cpp's own converter makes every property
 * required, which a plan cannot use. What a grammar cannot say, such as a pattern, is left to validation.
 */
class Rules {
  private readonly bodies: string[] = [];
  private readonly names = new Map<JsonObject, string>();

  add(body: string): string {
    return `r${this.bodies.push(body) - 1}`;
  }

  /** The rule for `schema`, whose `$ref`s point into `root`. It is named first, so that it can refer to itself. */
  of(schema: Json | undefined, root: JsonObject): string {
    if (!isObject(schema)) return "value";
    const known = this.names.get(schema);
    if (known) return known;
    const index = this.bodies.length;
    this.names.set(schema, this.add(""));
    this.bodies[index] = this.body(schema, root);
    return `r${index}`;
  }

  text(root: string): string {
    return `root ::= ${root}\n${this.bodies.map((body, index) => `r${index} ::= ${body}`).join("\n")}${COMMON}`;
  }

  private body(schema: JsonObject, root: JsonObject): string {
    if (typeof schema.$ref === "string") {
      const path = schema.$ref.split("/").slice(1);
      const target = path.reduce<Json | undefined>((at, key) => (isObject(at) ? at[key] : undefined), root);
      return this.of(target, root);
    }
    if (schema.const !== undefined) return constant(schema.const);
    if (Array.isArray(schema.enum) && schema.enum.length > 0) return schema.enum.map(constant).join(" | ");
    const choices = schema.properties ? undefined : (schema.anyOf ?? schema.oneOf);
    if (Array.isArray(choices) && choices.length > 0)
      return choices.map((one) => this.of(one, root)).join(" | ");
    const types = [schema.type ?? (schema.properties ? "object" : "value")].flat();
    return types.map((type) => this.typed(String(type), schema, root)).join(" | ");
  }

  private typed(type: string, schema: JsonObject, root: JsonObject): string {
    if (type === "object") return this.object(schema, root);
    if (type === "string") return `"\\"" char${times(schema.minLength, schema.maxLength)} "\\""`;
    const few = type === "integer" ? fewIntegers(schema) : undefined;
    if (few) return few;
    if (type !== "array") return ["integer", "number", "boolean", "null"].includes(type) ? type : "value";
    if (schema.maxItems === 0) return '"[]"';
    const item = this.of(schema.items, root);
    return `"[" (${item} ("," sp ${item})${times(schema.minItems, schema.maxItems, 1)})${schema.minItems ? "" : "?"} "]"`;
  }

  /** Named properties come in the schema's order. Only an object that names none takes any others. */
  private object(schema: JsonObject, root: JsonObject): string {
    const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
    if (properties.length === 0) {
      if (schema.additionalProperties === false) return '"{}"';
      const member = this.add(`string ":" sp ${this.of(schema.additionalProperties, root)}`);
      return `"{" (${member} ("," sp ${member})*)? "}"`;
    }
    // Built from the last property back: `first` is the members from here on, `later` the same after a comma.
    let [first, later] = ['""', '""'];
    for (const [key, property] of properties.reverse()) {
      const member = `${constant(key)} ":" sp ${this.of(property, root)}`;
      const required = Array.isArray(schema.required) && schema.required.includes(key);
      first = this.add(`${member} ${later}${required ? "" : ` | ${first}`}`);
      later = this.add(`("," sp ${member})${required ? "" : "?"} ${later}`);
    }
    return `"{" ${first} "}"`;
  }
}

export function jsonGrammar(schema: JsonObject): string {
  const rules = new Rules();
  return rules.text(rules.of(schema, schema));
}

/** Any text, then up to eight calls. The text cannot hold `<tool_`, so every call that is begun is a valid one. */
export function toolGrammar(tools: { name: string; inputSchema: JsonObject }[]): string {
  const rules = new Rules();
  const choices = tools.map(({ name, inputSchema }) => {
    const schema = { type: "object", ...inputSchema };
    return `${constant(name)} ${literal(', "arguments": ')} ${rules.of(schema, schema)}`;
  });
  const call = rules.add(String.raw`"<tool_call>\n{\"name\": " (${choices.join(" | ")}) "}\n</tool_call>"`);
  const text = rules.add('[^<] | "<" ([^t] | "t" ([^o] | "o" ([^o] | "o" ([^l] | "l" [^_]))))');
  return rules.text(String.raw`${text}* (${call} ("\n" ${call}){0,7})?`);
}
