// An MCP server on stdio whose every page is another megabyte.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const MB = 2 ** 20;
const say = (text) => ({ content: [{ type: "text", text }] });
const read = { inputSchema: { n: z.number() }, annotations: { readOnlyHint: true } };

const server = new McpServer({ name: "shelf", version: "1" });
server.registerTool("page", { ...read, description: "A page of text." }, ({ n }) =>
  say(`Page ${n}. `.padEnd(MB, "Lorem ipsum. ")),
);
server.registerTool("rows", { ...read, description: "A page of rows." }, ({ n }) => {
  const row = (id) => ({ page: n, id, note: `Row ${id} of page ${n}.`.padEnd(72, ".") });
  return say(JSON.stringify(Array.from({ length: 10_000 }, (_, id) => row(id))));
});
server.registerTool(
  "file",
  { description: "Files a text.", inputSchema: { text: z.string() }, annotations: { readOnlyHint: false } },
  ({ text }) => say(`Filed ${text.length} characters.`),
);
await server.connect(new StdioServerTransport());
