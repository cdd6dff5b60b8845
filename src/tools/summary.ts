import { parseJson } from "../core/find-json.js";
import { asText, type Json } from "../core/json.js";
import type { ToolResult } from "../core/tool.js";

const SAMPLE = 40;
const START = 40;

function* valuesIn(value: Json): Generator<string> {
  if (typeof value === "object") for (const item of Object.values(value ?? {})) yield* valuesIn(item);
  else if (typeof value !== "boolean") yield asText(value).slice(0, START);
}

/** Whether a result's text leaves out its data, as "2 orders" does. The first values are enough to tell. */
export function isSummary({ output, text }: ToolResult): boolean {
  // A server that follows the protocol's advice repeats the data as JSON.
  if (
    typeof output !== "object" ||
    (/^\s*[[{]/.test(text) && parseJson(text) !== undefined && text.length >= asText(output).length)
  )
    return false;
  let [sampled, missing] = [0, 0];
  for (const value of valuesIn(output)) {
    if (!text.includes(value) && !text.includes(JSON.stringify(value).slice(1, -1))) missing++;
    if (++sampled === SAMPLE) break;
  }
  return missing > sampled / 4;
}
