import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const [file, rows] = process.argv.slice(2);

serveStdio(() => {
  const server = new McpServer({ name: "depot", version: "1.0.0" });
  server.registerTool("stock", { description: "Stock.", annotations: { readOnlyHint: true } }, () => {
    const stock = Number(readFileSync(file, "utf8"));
    const items = Array.from({ length: Number(rows) }, () => ({ name: "Anvil", stock }));
    const text = items.map(({ name }) => `| ${name} | ${stock} |`).join("\n");
    return { structuredContent: { items }, content: [{ type: "text", text }] };
  });
  return server;
});
