import type { JsonObject } from "../core/json.js";
import type { Message } from "../core/model.js";

/** Adds to the opening system message, since many chat templates take only one, and only there. */
export function withInstruction(messages: Message[], instruction: string): Message[] {
  const [first, ...rest] = messages;
  return first?.role === "system"
    ? [{ role: "system", text: `${first.text}\n\n${instruction}` }, ...rest]
    : [{ role: "system", text: instruction }, ...messages];
}

/** It holds the word "JSON", without which several endpoints refuse their JSON mode. */
export function withSchema(messages: Message[], schema: JsonObject): Message[] {
  return withInstruction(
    messages,
    `Reply with JSON only, fitting this JSON Schema:\n${JSON.stringify(schema)}`,
  );
}
