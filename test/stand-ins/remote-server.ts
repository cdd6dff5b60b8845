import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

type Refusal = [status: number, headers?: Record<string, string>] | "reset" | undefined;

/**
 * An MCP server with sessions on loopback, whose tools are `read` and `write`. `refuse` stands for a gateway in front
 * of it: what that returns is the answer to a request, which then does not reach the server.
 */
export async function startRemoteServer() {
  const transports = new Map<string, StreamableHTTPServerTransport>();
  const written: string[] = [];
  const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
  let refused = 0;

  async function begin() {
    const id = randomUUID();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    const server = new McpServer({ name: "desk", version: "1" });
    server.registerTool("read", { description: "Reads.", annotations: { readOnlyHint: true } }, () =>
      say("Read."),
    );
    server.registerTool(
      "write",
      { description: "Writes.", annotations: { readOnlyHint: false }, inputSchema: { key: z.string() } },
      ({ key }) => say(`Wrote line ${written.push(key)}.`),
    );
    await server.connect(transport);
    transports.set(id, transport);
    return transport;
  }

  const http = createServer(async (request, response) => {
    const refusal = made.refuse?.();
    if (refusal && request.method === "POST") refused++;
    if (refusal) return refusal === "reset" ? request.socket.destroy() : response.writeHead(...refusal).end();
    const id = request.headers["mcp-session-id"] as string | undefined;
    const transport = id ? transports.get(id) : await begin();
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  const made = {
    entry: { transport: "http", url, headers: {} },
    refuse: undefined as (() => Refusal) | undefined,
    /** The key of each write, in order. */
    written,
    sessions: () => transports.size,
    refused: () => refused,
    /** Drops every connection and session, as a server that is stopped does. */
    forget() {
      transports.clear();
      http.closeAllConnections();
    },
    close: () => new Promise<void>((resolve) => http.close(() => resolve()).closeAllConnections()),
  };
  return made;
}
