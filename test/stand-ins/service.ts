import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Request {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** The parsed body, or undefined if it is not JSON. */
  json: any;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Text and bytes go out as they are, anything else as JSON. */
  body?: unknown;
}

/** A reply in place of the real one, a connection cut without a reply, or silence. */
export type Fault = Reply | "drop" | "hang";

function parse(body: string) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Serves `handle` on loopback, records each request, and can spoil the next ones. */
export async function startService(handle: (request: Request) => Reply) {
  const requests: Request[] = [];
  const faults: { fault: Fault; applied: boolean }[] = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => "");
    const request = {
      method: incoming.method!,
      url: new URL(incoming.url!, url),
      headers: incoming.headers,
      body,
      json: parse(body),
    };
    requests.push(request);
    const next = faults.shift();
    if (next?.applied) handle(request);
    const reply = next?.fault ?? handle(request);
    if (reply === "hang") return;
    if (reply === "drop") return void response.destroy();
    const { status = 200, headers, body: sent = "" } = reply;
    const raw = typeof sent === "string" || sent instanceof Uint8Array;
    response.writeHead(status, { "content-type": raw ? "text/plain" : "application/json", ...headers });
    response.end(raw ? sent : JSON.stringify(sent));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    requests,
    /** Queues a fault for one request. With `applied`, the service does the work before it fails. */
    failNext(fault: Fault, { applied = false } = {}) {
      faults.push({ fault, applied });
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
