import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { legacyServer } from "./servers/legacy.mjs";
import { modernServer } from "./servers/modern.mjs";
import { fault, open } from "./setup.js";

async function listen(handle: any) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  onTestFinished(async () => void (await stop()));
  return { server, stop, url: `http://127.0.0.1:${(server.address() as any).port}/mcp?key=hush` };
}

async function remote(kind: string) {
  const log: string[] = [];
  const sessions = new Map();
  const { server, stop, url } = await listen(async (request: any, response: any) => {
    if (request.headers.authorization !== "Bearer good") return response.writeHead(401).end();
    const id = request.headers["mcp-session-id"] ?? new URL(request.url, url).searchParams.get("sessionId");
    if (id && !sessions.has(id)) return response.writeHead(404).end("no such session");
    if (id)
      return sessions.get(id)[kind === "sse" ? "handlePostMessage" : "handleRequest"](request, response);
    if (kind === "sse" && request.method !== "GET") return response.writeHead(405).end();
    const session = randomUUID();
    const transport: any =
      kind === "sse"
        ? new SSEServerTransport("/messages", response)
        : new StreamableHTTPServerTransport({ sessionIdGenerator: () => session });
    sessions.set(transport.sessionId ?? session, transport);
    await legacyServer((line: string) => log.push(line)).connect(transport);
    await transport.handleRequest?.(request, response);
  });
  const restart = () => {
    sessions.clear();
    server.closeAllConnections();
  };
  const entry = { transport: "http", url, headers: { Authorization: "Bearer good" } };
  return { entry, log, restart, stop, forget: () => sessions.clear() };
}

describe.each(["http", "sse"])("a 2025 server over %s", (kind) => {
  test("is read from again after a restart, and a write cut off by one is not sent twice", async () => {
    const { entry, log, restart } = await remote(kind);
    const { call } = open({ s: entry });
    await call("s.pid");
    restart();
    expect((await call("s.pid")).text).toBe(String(process.pid));
    await expect(call("s.hang", {}, { progress: restart })).rejects.toMatchObject(fault("connection_lost"));
    expect((await call("s.notes.add", {}, { effectKey: "k" })).text).toBe("k");
    expect(log.filter((line) => line === "added")).toHaveLength(1);
  });

  test("a write that was turned away, or found nobody there, counts as not sent", async () => {
    const { entry, log, forget, stop } = await remote(kind);
    const { call } = open({ s: entry });
    await call("s.pid");
    forget();
    const unsent = fault("server_unavailable", "", { transient: true });
    await expect(call("s.notes.add")).rejects.toMatchObject(unsent);
    await stop();
    await expect(call("s.notes.add")).rejects.toMatchObject(unsent);
    expect(log).toEqual([]);
  });

  test("asks questions and hears an abort", async () => {
    const { entry, log } = await remote(kind);
    const { call } = open({ s: { ...entry, transport: kind } });
    expect((await call("s.paint", { thing: "door" }, { ask: async () => "red" })).text).toContain("red");
    const stop = new AbortController();
    await expect(
      call("s.hang", {}, { signal: stop.signal, progress: () => stop.abort("enough") }),
    ).rejects.toBe("enough");
    await expect.poll(() => log, { timeout: 20_000 }).toContain("cancelled");
  });

  test("refused credentials are named, without the URL's key", async () => {
    const { entry } = await remote(kind);
    const error = await open({ s: { ...entry, transport: kind, headers: {} } })
      .names("s.*")
      .catch((error) => error);
    expect(error).toMatchObject(fault("server_unavailable", "HTTP 401", { transient: false }));
    expect(error.message).not.toContain("hush");
  });
});

test("a remote server's file link is not taken for a file of ours", async () => {
  const { call } = open({ s: (await remote("http")).entry });
  const content = [{ type: "resource_link", name: "this", uri: import.meta.url }];
  expect(await call("s.reply", { content })).toMatchObject({ files: [], text: `[this](${import.meta.url})` });
});

test("a 2026 server's questions reach their own calls", async () => {
  const handler = createMcpHandler(modernServer, { legacy: "reject" });
  const { url } = await listen(
    getRequestListener((request) => handler.fetch(request), { overrideGlobalObjects: false }),
  );
  const { call } = open({ s: { transport: "http", url, headers: {} } });
  const paint = (thing: string) => call("s.paint", { thing }, { ask: async ({ question }: any) => question });
  const results = await Promise.all([paint("door"), paint("wall")]);
  expect(results.map(({ output }) => output.content.colour)).toEqual(["Paint the door?", "Paint the wall?"]);
});

test("a result past the limit is refused, and many calls share a signal without a warning", async () => {
  const { call } = open({ s: (await remote("http")).entry });
  const warned = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warned.mockRestore());
  const { signal } = new AbortController();
  await Promise.all(Array.from({ length: 20 }, () => call("s.pid", {}, { signal })));
  expect(warned).not.toHaveBeenCalled();
  await expect(call("s.sized", { megabytes: 65 })).rejects.toMatchObject(fault("tool_failed", "64 MB"));
});
