import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { type AddressInfo, isIP, isIPv6 } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { Hono } from "hono";
import type { Cadre } from "../api.js";
import { CadreError } from "../core/errors.js";
import { ownSiteOnly, refuse, tokenOnly } from "../http/guards.js";
import type { Listener, ListenOptions } from "../http/server.js";
import { createServer, type McpOptions } from "./server.js";

const DEFAULT_PORT = 4701;
const PATH = "/mcp";
const MOST_SESSIONS = 500;

/** Serves on Streamable HTTP. It keeps sessions, since a cancellation arrives as a request of its own. */
export async function serveOnHttp(cadre: Cadre, options: McpOptions & ListenOptions = {}): Promise<Listener> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, allowedHosts = [] } = options;
  const token = options.token || randomBytes(24).toString("base64url");
  if (!/^[!-~]+$/.test(token))
    throw new CadreError("invalid_call", "The token goes in a header: use ASCII characters, and no spaces.");
  /** The most lately used come last. */
  const sessions = new Map<string, Transport>();

  async function open(): Promise<Transport> {
    const transport = new Transport({
      sessionIdGenerator: randomUUID,
      async onsessioninitialized(id) {
        sessions.set(id, transport);
        // Most clients leave without a word. One that comes back is told to start a new session.
        if (sessions.size > MOST_SESSIONS) await sessions.values().next().value?.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId ?? "");
    await createServer(cadre, options).connect(transport);
    return transport;
  }

  const app = new Hono()
    .use(ownSiteOnly(isIP(host) || host === "localhost" ? allowedHosts : [host, ...allowedHosts]))
    .use(tokenOnly(token))
    .all(PATH, async (context) => {
      const id = context.req.header("Mcp-Session-Id");
      if (id === undefined) return (await open()).handleRequest(context.req.raw);
      const transport = sessions.get(id);
      if (!transport) return refuse(context, 404, "not_found", "That session has ended. Start a new one.");
      sessions.delete(id);
      sessions.set(id, transport);
      return transport.handleRequest(context.req.raw);
    })
    .notFound((context) => refuse(context, 404, "not_found", `The MCP endpoint is ${PATH}.`));
  // Hono would otherwise replace the global Request and Response, which model and MCP clients use too.
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  await once(server.listen(port, host), "listening").catch((cause) => {
    const message = `Cannot listen on ${host}, port ${port} (${cause.code}). Choose another with --host or --port.`;
    throw new CadreError("invalid_call", message, { cause });
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}${PATH}`,
    token,
    async close() {
      const closed = new Promise((done) => server.close(done));
      await Promise.all([...sessions.values()].map((transport) => transport.close()));
      server.closeAllConnections();
      await closed;
    },
  };
}
