import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export interface LedgerCall {
  tool: string;
  entry: string;
  /** The name that the worker gave in the URL. */
  worker: string;
}

const inputSchema = { type: "object", properties: { entry: { type: "string" } }, required: ["entry"] };
const tools = [
  { name: "read", inputSchema, annotations: { readOnlyHint: true, openWorldHint: false } },
  { name: "write", inputSchema, annotations: { readOnlyHint: false, idempotentHint: false } },
];

/** An MCP server on loopback that outlives the workers. It logs each call as it arrives, and replies after `delay`. */
export async function startLedger(delay: (call: LedgerCall) => unknown = () => {}) {
  const log: LedgerCall[] = [];
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const server = new Server({ name: "ledger", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      const call = {
        tool: params.name,
        entry: String(params.arguments?.entry),
        worker: request.url?.slice(1) ?? "",
      };
      log.push(call);
      await delay(call);
      return { content: [{ type: "text", text: `${call.tool} ${call.entry}` }] };
    });
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  // A connection that the server drops as a write is sent would make that write's outcome unknown.
  http.keepAliveTimeout = 0;
  await once(http.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    log,
    writes: () => log.filter(({ tool }) => tool === "write").map(({ entry }) => entry),
    close() {
      http.closeAllConnections();
      http.close();
    },
  };
}
