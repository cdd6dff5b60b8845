import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { Hono } from "hono";
import type { Cadre } from "../api.js";
import { signedIn } from "../http/access.js";
import { ownSiteOnly, refuse } from "../http/guards.js";
import { type Address, type Listener, listenAt } from "../http/listener.js";
import { createServer, type McpOptions } from "./server.js";

const DEFAULT_PORT = 4701;
const PATH = "/mcp";
const MOST_SESSIONS = 500;

/** Serves on Streamable HTTP. It keeps sessions, since a cancellation arrives as a request of its own. */
export async function serveOnHttp(cadre: Cadre, options: McpOptions & Address = {}): Promise<Listener> {
  /** The open sessions, with the most recently used last. */
  const sessions = new Map<string, Transport>();

  async function open(): Promise<Transport> {
    const transport = new Transport({
      sessionIdGenerator: randomUUID,
      async onsessioninitialized(id) {
        sessions.set(id, transport);
        // Most clients never close their session. One that comes back is told to start a new session.
        if (sessions.size > MOST_SESSIONS) await sessions.values().next().value?.close();
      },
    });
    transport.onclose = () => sessions.delete(transport.sessionId ?? "");
    await createServer(cadre, options).connect(transport);
    return transport;
  }

  const address = { ...options, port: options.port ?? DEFAULT_PORT };
  const listener = await listenAt(address, ({ token, allowedHosts }) =>
    new Hono()
      .use(ownSiteOnly(allowedHosts))
      .use(signedIn(cadre, token))
      .all(PATH, async (context) => {
        const id = context.req.header("Mcp-Session-Id");
        // Each request is judged by its own token, so a session lends nobody its opener's role.
        const authInfo = { token: "", clientId: "", scopes: [], extra: { who: context.get("who") } };
        if (id === undefined) return (await open()).handleRequest(context.req.raw, { authInfo });
        const transport = sessions.get(id);
        if (!transport) return refuse(context, 404, "not_found", "That session has ended. Start a new one.");
        sessions.delete(id);
        sessions.set(id, transport);
        return transport.handleRequest(context.req.raw, { authInfo });
      })
      .notFound((context) => refuse(context, 404, "not_found", `The MCP endpoint is ${PATH}.`)),
  );
  return {
    ...listener,
    url: listener.url + PATH,
    async close() {
      await Promise.all([listener.close(), ...[...sessions.values()].map((transport) => transport.close())]);
    },
  };
}
