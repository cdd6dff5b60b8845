// The MCP client writes and reads its messages with JavaScript's numbers, so long ones are changed in the text.
import { randomUUID } from "node:crypto";
import type { FetchLike } from "@modelcontextprotocol/client";
import { mapLongNumbers, quoteLongNumbers } from "../../core/digits.js";
import type { JsonObject } from "../../core/json.js";

/** No text from outside can hold this, since it never leaves the process. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([-\\d.]+)"`, "g");

/** Arguments in which each long number that the tool takes as a number is marked for `outgoing`. */
export const markNumbers = (args: JsonObject, schema: JsonObject): JsonObject =>
  mapLongNumbers(args, schema, (digits) => MARK + digits) as JsonObject;

export const outgoing = (message: string): string => message.replace(MARKED, "$1");

/** Only a tool's result is changed. The bounds in a schema must stay numbers, however large. */
export const incoming = (message: string): string =>
  message.includes('"structuredContent"') ? quoteLongNumbers(message) : message;

/** Applies `incoming` to a JSON body, or to each line of data in a stream of events. */
function messagesIn(events: boolean): TransformStream<string, string> {
  const lines = (text: string) => text.replace(/(?<=^|[\r\n])data:[^\r\n]*/g, incoming);
  let held = "";
  return new TransformStream({
    transform(chunk, out) {
      const end = events ? Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1 : 0;
      if (end > 0) out.enqueue(lines(held + chunk.slice(0, end)));
      held = (end > 0 ? "" : held) + chunk.slice(end);
    },
    flush: (out) => out.enqueue(events ? lines(held) : incoming(held)),
  });
}

export const keepingDigits =
  (fetch: FetchLike): FetchLike =>
  async (target, init) => {
    const sent = typeof init?.body === "string" ? { ...init, body: outgoing(init.body) } : init;
    const response = await fetch(target, sent);
    if (response.status !== 200 || !response.body) return response;
    const { status, statusText, headers } = response;
    const events = /text\/event-stream/i.test(headers.get("content-type") ?? "");
    const body = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(messagesIn(events))
      .pipeThrough(new TextEncoderStream());
    return new Response(body, { status, statusText, headers: [...headers] });
  };
