// The MCP server under the trials. It logs every write and removes no repeat. Arguments: seed, death rate.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { dice } from "./dice.js";
import { append, type Entry, readLedger, valueAt } from "./ledger.js";

const [seed, deathRate] = process.argv.slice(2).map(Number);
const server = new McpServer({ name: "ledger", version: "1" });
const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const logged = (type: Entry["type"], key: string) =>
  readLedger(".").some((entry) => entry.type === type && "key" in entry && entry.key === key);

function die(key: string, when: "before" | "after"): void {
  append(".", { type: "died", key, when });
  process.kill(process.pid, "SIGKILL");
}

const reading = { annotations: { readOnlyHint: true }, inputSchema: { key: z.string() } };

server.registerTool("read", { description: "Reads a key.", ...reading }, ({ key }) => say(valueAt(key)));

server.registerTool("check", { description: "Fails the first time for a key.", ...reading }, ({ key }) => {
  if (logged("refused", key)) return say("Fine.");
  append(".", { type: "refused", key });
  return { ...say("Not yet."), isError: true };
});

for (const tool of ["write", "post"]) {
  const inputSchema = { key: z.string(), text: z.string() };
  const settings = { description: "Writes a line.", annotations: { readOnlyHint: false }, inputSchema };
  server.registerTool(tool, settings, async ({ key, text }) => {
    const fate = dice(seed, "server", key);
    const death = fate.chance(deathRate ?? 0) && !logged("died", key) && fate.pick(["before", "after"]);
    if (death === "before") die(key, death);
    append(".", { type: "wrote", tool: `ledger.${tool}`, key, text });
    if (death === "after") die(key, death);
    // Leaves time for a kill to land between the write and its answer.
    await sleep(fate.between(0, 60));
    return say(`Wrote ${key}.`);
  });
}

append(".", { type: "started", pid: process.pid, parent: process.ppid });
await server.connect(new StdioServerTransport());
