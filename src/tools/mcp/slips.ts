import type { Transport } from "@modelcontextprotocol/client";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { repairSchema } from "../../core/schema-repair.js";

const isSound = ({ type, properties = {}, required = [] }: JsonObject) =>
  type === "object" && isObject(properties) && Array.isArray(required);

/** A tool's declaration with only what Cadre reads of it, in the form that the protocol demands. */
function mendedTool(tool: Json): JsonObject[] {
  if (!isObject(tool) || typeof tool.name !== "string") return [];
  const { name, description, inputSchema, annotations } = tool;
  const schema = isObject(inputSchema) ? inputSchema : {};
  const hints = Object.entries(isObject(annotations) ? annotations : {});
  return [
    {
      name,
      description: typeof description === "string" ? description : "",
      inputSchema: isSound(schema) ? schema : { ...repairSchema(schema), type: "object" },
      annotations: Object.fromEntries(hints.filter(([, value]) => typeof value === "boolean")),
    },
  ];
}

/** A name that is declared twice is one tool, and nobody can tell which declaration says what it changes. */
function mendedTools(declared: Json[]): JsonObject[] {
  const byName = new Map<Json | undefined, JsonObject>();
  for (const tool of declared.flatMap(mendedTool))
    byName.set(tool.name, byName.has(tool.name) ? { ...tool, annotations: {} } : tool);
  return [...byName.values()];
}

const withoutNulls = (fields: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

/** Servers in Go and Python write `null` for what they mean to leave out. */
function mendedResult({ content, ...result }: JsonObject): JsonObject {
  const blocks = [content ?? []].flat().map((block) => {
    if (typeof block === "string") return { type: "text", text: block };
    return isObject(block) ? withoutNulls(block) : block;
  });
  return { ...withoutNulls(result), content: blocks };
}

/** The client refuses a whole list of tools, or a whole result, for one slip. So each is mended before it looks. */
export function mendSlips(connected: Transport): void {
  const deliver = connected.onmessage;
  connected.onmessage = (message, extra) => {
    if ("result" in message && isObject(message.result)) {
      const result: JsonObject = message.result;
      if ("content" in result) message.result = mendedResult(result);
      else if (Array.isArray(result.tools)) result.tools = mendedTools(result.tools);
    }
    deliver?.(message, extra);
  };
}
