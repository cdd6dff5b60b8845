// The MCP server under the trials. It logs every write and removes no repeat.
// Arguments: the seed, and the rates of deaths and of time-outs.
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { dice } from "./dice.js";
import { append, type Entry, meetsOutage, readLedger, valueAt } from "./ledger.js";

const [seed, deathRate, timeoutRate] = process.argv.slice(2).map(Number);
const server = new McpServer({ name: "ledger", version: "1" });
const transport = new StdioServerTransport();
const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const logged = (type: Entry["type"], key: string) =>
  readLedger(".").some((entry) => entry.type === type && "key" in entry && entry.key === key);

function die(key: string, when: "before" | "after"): void {
  append(".", { type: "died", key, when });
  process.kill(process.pid, "SIGKILL");
}

/** Never answers. Half of the time a gateway's time-out answers in its place, and else Cadre's own must fire. */
async function timeOut(key: string, when: "before" | "after", id: string | number): Promise<never> {
  append(".", { type: "timed out", key, when });
  if (dice(seed, "gateway", key).chance(0.5))
    await transport.send({ jsonrpc: "2.0", id, error: { code: -32001, message: "Request timed out" } });
  return new Promise(() => {});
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
  server.registerTool(tool, settings, async ({ key, text }, { requestId }) => {
    if (meetsOutage(".", key)) return { ...say("Down."), isError: true, _meta: { "cadre/retryAfterMs": 50 } };
    const delay = dice(seed, "time-out", key);
    const late =
      delay.chance(timeoutRate ?? 0) && !logged("timed out", key) && delay.pick(["before", "after"]);
    const fate = dice(seed, "server", key);
    const death = fate.chance(deathRate ?? 0) && !logged("died", key) && fate.pick(["before", "after"]);
    if (death === "before") die(key, death);
    if (late === "before") await timeOut(key, late, requestId);
    append(".", { type: "wrote", tool: `ledger.${tool}`, key, text });
    if (death === "after") die(key, death);
    if (late === "after") await timeOut(key, late, requestId);
    // Leaves time for a kill to land between the write and its answer.
    await sleep(fate.between(0, 60));
    return say(`Wrote ${key}.`);
  });
}

append(".", { type: "started", pid: process.pid, parent: process.ppid });
await server.connect(transport);
