// A server that reads and writes its messages as text, as one in a language with long integers would.
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";

export const ID = "1840000000000000123";
export const AMOUNT = "1.123456789012345678";

const tools = (writes) => `[
  {"name":"find","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}},
  {"name":"text","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}},
  {"name":"peek","annotations":{"readOnlyHint":${!writes}},"inputSchema":{"type":"object"}},
  {"name":"close","inputSchema":{"type":"object","$defs":{"id":{"type":"integer","maximum":9223372036854775807}},
    "properties":{"id":{"$ref":"#/$defs/id"},"key":{"type":"string"},"amount":{"type":"number"}}}}]`;

/** The line that answers a request's line. `heard` gets the text of each call. */
export function answer(line, heard, writes = false) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return undefined;
  if (method === "tools/call") heard(line);
  const row = `{"id":${ID},"amount":${AMOUNT}}`;
  const result = {
    initialize: `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"l","version":"1"}}`,
    "tools/list": `{"tools":${tools(writes).replaceAll("\n", "")}}`,
    "tools/call":
      params?.name === "find"
        ? `{"content":[],"structuredContent":${row}}`
        : JSON.stringify({ content: [{ type: "text", text: row }] }),
  }[method];
  const body = result ? `"result":${result}` : `"error":{"code":-32601,"message":"No such method."}`;
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${body}}`;
}

if (process.argv[2] === "stdio") {
  appendFileSync("pids", `${process.pid}\n`);
  const writes = existsSync("writes");
  createInterface({ input: process.stdin }).on("line", (line) => {
    const reply = answer(line, (call) => appendFileSync("depot.log", `${call}\n`), writes);
    if (reply) console.log(reply);
  });
}
