// A workload's MCP server, on stdio. It compares each write with the right ones, and enters it in a ledger.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { LEDGER, WRONG } from "./ledger.js";
import { callsOf } from "./workload.js";
import { workloadOf } from "./workloads/index.js";

const [dir = ".", job = ""] = process.argv.slice(2);
const workload = workloadOf(JSON.parse(job));
const server = new McpServer({ name: "office", version: "1.0.0" });
const textFields = (names: string[]) =>
  Object.fromEntries(["week", ...names].map((name) => [name, z.string()]));
const reply = (text: string) => ({ content: [{ type: "text" as const, text }] });

for (const { tool = "", source, sink } of Object.values(workload.agents)) {
  if (source) {
    const about = { description: source.description, annotations: { readOnlyHint: true } };
    server.registerTool(tool, { ...about, inputSchema: textFields([]) }, () => reply(source.read));
  } else if (sink) {
    const right = callsOf(workload, sink);
    const inputSchema = textFields(Object.keys(sink.args([])));
    server.registerTool(tool, { description: sink.description, inputSchema }, ({ week, ...args }) => {
      const at = right.findIndex((call) => isDeepStrictEqual(call, args));
      appendFileSync(join(dir, LEDGER), `${week} ${tool}:${at < 0 ? WRONG : at}\n`);
      return reply(sink.reply);
    });
  }
}

process.stdin.once("end", () => process.exit());
await server.connect(new StdioServerTransport(undefined, undefined, { maxBufferSize: 2 ** 26 }));
