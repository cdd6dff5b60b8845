// A server with prompts, and a tool that refuses until an account has been connected.
import { existsSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const server = new McpServer({ name: "desk", version: "1" });
server.registerPrompt(
  "triage_ticket",
  { description: "Sorts a ticket.", argsSchema: { id: z.string(), tone: z.string().optional() } },
  ({ id, tone = "plain" }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Triage ticket ${id} in a ${tone} tone.` } }],
  }),
);
server.registerTool("book", {}, () => {
  if (existsSync("connected")) return { content: [{ type: "text", text: "Booked." }] };
  const page = {
    mode: "url",
    elicitationId: "1",
    url: "https://desk.example/connect",
    message: "Connect your calendar.",
  };
  throw new UrlElicitationRequiredError([page]);
});
await server.connect(new StdioServerTransport());
