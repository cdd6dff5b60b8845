// The MCP server of W1, on stdio. It enters each write in a ledger, and compares each report with the right one.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { LEDGER } from "./ledger.js";
import { FILE, makeData, SENT, SOURCES, TOOLS, WRITTEN } from "./workload.js";

const [dir = ".", rows] = process.argv.slice(2);
const data = makeData(Number(rows));
const server = new McpServer({ name: "office", version: "1.0.0" });
const week = z.string();
const reply = (text: string) => ({ content: [{ type: "text" as const, text }] });
const enter = (...words: string[]) => appendFileSync(join(dir, LEDGER), `${words.join(" ")}\n`);

for (const source of SOURCES) {
  server.registerTool(
    TOOLS[source] ?? "",
    {
      description: `Gives a week's ${source.split("_")[0]} data.`,
      inputSchema: { week },
      annotations: { readOnlyHint: true },
    },
    () => reply(data.read[source]),
  );
}

server.registerTool(
  "write_report",
  { description: "Saves a week's report.", inputSchema: { week, content: z.string() } },
  (args) => {
    writeFileSync(join(dir, FILE), args.content);
    enter(args.week, args.content === data.report ? "report" : "wrong-report");
    return reply(WRITTEN);
  },
);

server.registerTool(
  "send_email",
  { description: "Mails a file.", inputSchema: { week, to: z.string(), attachment: z.string() } },
  (args) => {
    enter(args.week, args.attachment === FILE ? "mail" : "wrong-mail");
    return reply(SENT);
  },
);

process.stdin.once("end", () => process.exit());
await server.connect(new StdioServerTransport(undefined, undefined, { maxBufferSize: 2 ** 26 }));
