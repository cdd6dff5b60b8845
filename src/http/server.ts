import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIP, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Cadre, Service } from "../api.js";
import { CadreError, messageOf } from "../core/errors.js";
import { createApp } from "./app.js";

const DEFAULT_PORT = 4700;
const CLOSE_GRACE_MS = 1000;

export interface ListenOptions {
  /** 127.0.0.1 by default. */
  host?: string;
  /** 0 takes a free one. */
  port?: number;
  /** By default CADRE_TOKEN, or else a new random one. */
  token?: string;
  /** Names under which the server is reached, besides `host`, localhost and addresses. */
  allowedHosts?: string[];
  /** Hears of faults that no caller is told of. By default they go to stderr. */
  onProblem?(message: string): void;
}

export interface Listener {
  url: string;
  token: string;
  /** Stops listening and cuts event streams. It leaves the service and the organisation open. */
  close(): Promise<void>;
}

/** Serves the HTTP API and the console. */
export async function listen(cadre: Cadre, service: Service, options: ListenOptions = {}): Promise<Listener> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, allowedHosts = [], onProblem = console.error } = options;
  const token = options.token || cadre.env.CADRE_TOKEN || randomBytes(24).toString("base64url");
  if (!/^[!-~]+$/.test(token)) {
    throw new CadreError("invalid_call", "The token goes in a header: use ASCII characters, and no spaces.");
  }
  const app = createApp(cadre, service, {
    token,
    allowedHosts: isOwnName(host) ? [host, ...allowedHosts] : allowedHosts,
    report: (error) => onProblem(`A request failed: ${messageOf(error)}`),
  });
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

const isOwnName = (host: string) => host !== "localhost" && !isIP(host);
