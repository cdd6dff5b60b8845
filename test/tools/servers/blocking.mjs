// A server with a tool that never gives its thread back.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "blocking", version: "1" });
server.registerTool("pid", { description: "pid" }, () => ({
  content: [{ type: "text", text: `${process.pid}` }],
}));
server.registerTool("block", { description: "block" }, () =>
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
);
await server.connect(new StdioServerTransport());
