import { once } from "node:events";
import { createServer, request } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { openModels } from "../../src/models/open.js";
import { proxyFor } from "../../src/servers/remote/proxy.js";
import { createServer as slackServer } from "../../src/servers/slack/server.js";
import { createServer as webServer } from "../../src/servers/web/server.js";
import { openTools } from "../../src/tools/open.js";
import { ask, serve } from "../models/requests.js";
import { closing } from "../stand-ins/closing.js";
import { startService } from "../stand-ins/service.js";
import { modernServer } from "../tools/servers/modern.mjs";
import { connect } from "./connect.js";

// As behind a proxy, this machine finds no outside name. Only the proxy below knows those under `.invalid`.
vi.mock("node:dns", () => ({
  lookup: (host: string, _options: object, done: any) =>
    host === "inner.invalid"
      ? done(null, [{ address: "127.0.0.1", family: 4 }])
      : done(new Error("ENOTFOUND")),
}));

afterEach(() => vi.unstubAllEnvs());

async function listen(handle: any) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

/** Hands every plain request to `target`, and refuses tunnels. */
async function startProxy(target: string) {
  const seen: string[] = [];
  const { server, url } = await listen((incoming: any, response: any) => {
    const { method, headers } = incoming;
    seen.push(`${incoming.url} ${atob(headers["proxy-authorization"].slice(6))}`);
    const onward = request(new URL(new URL(incoming.url).pathname, target), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (incoming, socket) => {
    seen.push(`CONNECT ${incoming.url}`);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const address = url.replace("//", "//ann:pass@");
  return { seen, env: { HTTP_PROXY: address, HTTPS_PROXY: address } };
}

const stub = (env: Record<string, string>) => Object.entries(env).map((pair) => vi.stubEnv(...pair));

// Addresses are only worked out here: nothing is sent.
test.each([
  ["https://a.example", { HTTPS_PROXY: "gate:3128" }, "http://gate:3128/"],
  ["https://a.example", { all_proxy: "socks5h://gate:1080" }, "socks5://gate:1080"],
  ["http://a.example", { HTTPS_PROXY: "gate" }, undefined],
  ["http://localhost:11434", { HTTP_PROXY: "gate" }, undefined],
  ["https://x.a.example", { HTTPS_PROXY: "gate", no_proxy: "b.example, .a.example" }, undefined],
  ["https://xa.example", { HTTPS_PROXY: "gate", NO_PROXY: "a.example" }, "http://gate/"],
  ["https://a.example", { HTTPS_PROXY: "gate", NO_PROXY: "a.example:8443" }, "http://gate/"],
  ["https://192.0.2.7", { HTTPS_PROXY: "gate", NO_PROXY: "192.0.2.0/24" }, undefined],
  ["https://a.example", { HTTPS_PROXY: "gate", NO_PROXY: "*" }, undefined],
])("%s with %j goes through %s", (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
});

test("a model is called through the proxy", async () => {
  const { env, seen } = await startProxy((await serve(() => "12")).url);
  const at = (baseUrl: string) =>
    openModels({ models: { default: { model: "x", baseUrl } }, env, dir: "." }).get();
  expect((await ask(at("http://model.invalid/v1"))).text).toBe("12");
  await expect(ask(at("https://model.invalid/v1"))).rejects.toThrow(/Proxy response \(403\)/);
  expect(seen).toEqual(["http://model.invalid/v1/chat/completions ann:pass", "CONNECT model.invalid:443"]);
});

test("a remote MCP server is reached through the proxy", async () => {
  const { url } = await listen(
    getRequestListener(createMcpHandler(() => modernServer()).fetch, { overrideGlobalObjects: false }),
  );
  const { env, seen } = await startProxy(url);
  const far = { transport: "http" as const, url: "http://mcp.invalid/mcp", headers: {} };
  const tools = await closing(Promise.resolve(openTools({ dir: ".", servers: { far }, tools: {}, env })));
  expect((await tools.list(["far.*"])).length).toBeGreaterThan(0);
  expect(seen[0]).toBe("http://mcp.invalid/mcp ann:pass");
});

test("a bundled server's write goes through it, and is known not to have left if the proxy refuses", async () => {
  const slack = await closing(startService(() => ({ body: "ok" })));
  stub((await startProxy(slack.url)).env);
  const post = async (SLACK_WEBHOOK_URL: string) =>
    (await closing(connect(slackServer, { env: { SLACK_WEBHOOK_URL } }))).call("post", { text: "Hi" });
  expect((await post("http://slack.invalid/hook")).output).toEqual({ posted: true });
  expect(await post("https://slack.invalid/hook")).toMatchObject({ isError: true, meta: undefined });
  slack.failNext("drop");
  expect((await post("http://slack.invalid/hook")).meta).toEqual({ "cadre/outcome": "unknown" });
});

test("web.fetch keeps its guard behind a proxy, through a redirect too", async () => {
  const site = await closing(startService(() => ({ body: "Hello" })));
  const { env, seen } = await startProxy(site.url);
  stub(env);
  const { call } = await closing(connect(webServer, { env: {} }));
  expect((await call("fetch", { url: "http://site.invalid/" })).text).toContain("Hello");
  site.failNext({ status: 302, headers: { location: "http://inner.invalid/" } });
  for (const url of ["http://site.invalid/", "http://wiki/", site.url])
    expect((await call("fetch", { url })).text).toContain("WEB_ALLOW_PRIVATE");
  expect(seen).toHaveLength(2);
});
