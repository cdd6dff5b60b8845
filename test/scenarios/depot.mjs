// An MCP server on stdio that notes what reaches it in depot.log.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "depot", version: "1" });
const log = (line) => appendFileSync("depot.log", `${line}\n`);
const reads = { readOnlyHint: true, openWorldHint: false };
const writes = { readOnlyHint: false };

const tool = (name, annotations, run) =>
  server.registerTool(
    name,
    { description: name, annotations, inputSchema: z.looseObject({}) },
    async (...given) => ({
      content: [{ type: "text", text: String(await run(...given)) }],
    }),
  );

/** Says that it has begun, and answers once the file `release` exists. */
async function hold(_args, { signal, sendNotification, _meta }) {
  log("holding");
  signal.addEventListener("abort", () => log("cancelled"));
  const params = { progressToken: _meta.progressToken, progress: 1 };
  await sendNotification({ method: "notifications/progress", params });
  while (!existsSync("release")) await sleep(20, undefined, { signal });
  return "Released.";
}

/** Dies after its first write, before it has answered. */
function shipAndDie(_args, { _meta }) {
  const first = !existsSync("depot.log");
  log(_meta["cadre/effectKey"]);
  return first ? process.exit(1) : "Shipped.";
}

tool("pid", reads, () => process.pid);
tool("token", reads, () => `The token is ${process.env.DEPOT_TOKEN}.`);
tool("watch", reads, hold);
tool("load", writes, hold);
tool("ship", writes, shipAndDie);
tool("restock", { ...writes, idempotentHint: true }, shipAndDie);
tool("order", writes, async (_args, { requestId }) => {
  const requestedSchema = {
    type: "object",
    properties: { crates: { type: "integer" } },
    required: ["crates"],
  };
  const question = { message: "How many crates?", requestedSchema };
  const { action, content } = await server.server.elicitInput(question, { relatedRequestId: requestId });
  if (action !== "accept") return "Nothing ordered.";
  log(`ordered ${content.crates}`);
  return `Ordered ${content.crates}.`;
});

await server.connect(new StdioServerTransport());
