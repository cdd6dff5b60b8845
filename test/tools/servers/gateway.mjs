// A server on stdio whose tools note each call in server.log, and then answer as their arguments say.
import { appendFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new Server({ name: "gateway", version: "1" }, { capabilities: { tools: {} } });
const tool = (name, readOnlyHint) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint },
});

server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [tool("send", false), tool("look", true)],
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
  appendFileSync("server.log", `${params.name}\n`);
  const { code, text = "No.", silent, ...result } = params.arguments;
  if (code !== undefined) throw Object.assign(new Error(text), { code });
  return silent ? new Promise(() => {}) : { content: [{ type: "text", text }], ...result };
});

await server.connect(new StdioServerTransport());
