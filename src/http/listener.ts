import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIP, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { CadreError, messageOf } from "../core/errors.js";

const CLOSE_GRACE_MS = 1000;

export interface Address {
  /** 127.0.0.1 by default. */
  host?: string;
  /** 0 takes a free one. */
  port?: number;
  /** A new random one if there is none. */
  token?: string;
  /** Names under which the server is reached, besides `host`, localhost and addresses. */
  allowedHosts?: string[];
}

export interface Listener {
  url: string;
  token: string;
  /** Stops listening and cuts event streams. It leaves the service and the organisation open. */
  close(): Promise<void>;
}

interface App {
  fetch: Parameters<typeof getRequestListener>[0];
}

const isOwnName = (host: string) => host !== "localhost" && !isIP(host);

/** Serves an app, which is made for the token and the names that it must let in. */
export async function listenAt(
  { host = "127.0.0.1", port, token: given, allowedHosts = [] }: Address & { port: number },
  appFor: (admitted: { token: string; allowedHosts: string[] }) => App,
): Promise<Listener> {
  const token = given || randomBytes(24).toString("base64url");
  if (!/^[!-~]+$/.test(token)) {
    throw new CadreError("invalid_call", "The token goes in a header: use ASCII characters, and no spaces.");
  }
  const app = appFor({ token, allowedHosts: isOwnName(host) ? [host, ...allowedHosts] : allowedHosts });
  // Hono would otherwise replace the global Request and Response, which model and MCP clients use too.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    const taken = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
    const reason = taken ? "That port is in use: choose another with --port." : messageOf(cause);
    throw new CadreError("invalid_call", `Cannot listen on ${host}, port ${port}. ${reason}`, { cause });
  }
  const shown = host === "0.0.0.0" || host === "::" ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}`,
    token,
    async close() {
      const cut = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cut);
    },
  };
}
