// A server written by hand, with the slips that real ones have. It has as many further tools as its argument says.
import { createInterface } from "node:readline";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const reads = { readOnlyHint: true, openWorldHint: false, title: null };
const tool = (name, properties = {}) => ({
  name,
  description: `The ${name}.`,
  inputSchema: { type: "object", properties },
  annotations: reads,
});
const text = { type: "string" };
const THINGS = "ticket contact deal note folder label board sprint comment webhook".split(" ");

const tools = [
  tool("screenshot"),
  tool("thumbnail"),
  tool("drawing"),
  tool("orders"),
  tool("invoice", {
    number: { ...text, pattern: "^INV\\-[0-9]+$" },
    page: { ...text, format: "uuid" },
    limit: { type: "integer" },
    tags: { type: "array" },
  }),
  { name: "bare", description: null, inputSchema: {}, outputSchema: { type: "array" }, annotations: null },
  { name: "either", inputSchema: { anyOf: [{ required: ["a"] }, { required: ["b"] }], required: null } },
  {
    name: "lost",
    inputSchema: { type: "object", properties: { row: { $ref: "#/components/Row" }, owner: text } },
  },
  tool("bare"),
  { description: "It has no name." },
  ...Array.from({ length: Number(process.argv[2]) || 0 }, (_, n) =>
    tool(`get_${THINGS[n % 10]}_${n}`, { id: text, fields: text }),
  ),
];

const results = {
  bare: {
    content: [{ type: "text", text: "Bare.", annotations: null }],
    structuredContent: null,
    isError: null,
  },
  either: { content: null, structuredContent: { a: 1 } },
  screenshot: { content: [{ type: "image", mimeType: "image/png", data: PNG }] },
  thumbnail: { content: [{ type: "image", mimeType: "image/gif", data: btoa("GIF89a") }] },
  drawing: { content: [{ type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>") }] },
  orders: {
    content: [{ type: "text", text: "2 orders" }],
    structuredContent: { orders: [{ id: "SO-71" }, { id: "SO-72" }] },
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "odd", version: "1" },
    instructions: "Amounts are in cents.",
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name, arguments: args }) =>
    results[name] ?? { content: [{ type: "text", text: JSON.stringify(args) }] },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
}
