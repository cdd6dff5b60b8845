import { expect, onTestFinished, test, vi } from "vitest";
import { office, use } from "../scenarios/setup.js";
import { startRemoteServer } from "../stand-ins/remote-server.js";
import { alive, fault, open, stdio } from "./setup.js";

const PATIENT = { timeout: 30_000 };

async function remote() {
  const server = await startRemoteServer();
  onTestFinished(server.close);
  return server;
}

/** Makes every connection look as if it had been idle. */
function idle() {
  const now = performance.now.bind(performance);
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + 30_000);
  onTestFinished(() => spy.mockRestore());
}

test("a 429 keeps the session, and nothing is sent until its Retry-After is over", async () => {
  const server = await remote();
  const { call } = open({ s: server.entry });
  await call("s.read");
  const sessions = server.sessions();
  server.refuse = () => [429, { "retry-after": "20" }];
  const busy = fault("server_unavailable", "HTTP 429", { outage: "busy" });
  await expect(call("s.write", { key: "a" })).rejects.toMatchObject({ ...busy, retryAfterMs: 20_000 });
  await expect(call("s.read")).rejects.toMatchObject(busy);
  expect(server.refused()).toBe(1);
  server.refuse = undefined;
  idle();
  await call("s.write", { key: "a" });
  expect([server.written, server.sessions()]).toEqual([["a"], sessions]);
});

test("a 429 to the handshake costs one request", async () => {
  const server = await remote();
  server.refuse = () => [429, { "retry-after": "20" }];
  const { names } = open({ s: server.entry });
  for (const _ of [1, 2]) await expect(names("s.*")).rejects.toMatchObject({ outage: "busy" });
  expect(server.refused()).toBe(1);
});

test("a write is not sent to a server that went down while it was idle, and so is not in doubt", async () => {
  const server = await remote();
  const { call } = open({ s: server.entry });
  await call("s.read");
  server.refuse = () => [503];
  idle();
  const unsent = fault("server_unavailable", "HTTP 503", { outage: "down" });
  await expect(call("s.write", { key: "a" })).rejects.toMatchObject(unsent);
});

test("a served run parks while a server is down, and writes once when it is back", async () => {
  const server = await remote();
  server.refuse = () => [503];
  const { cadre } = await office({
    steps: { one: use("desk.write", { with: { key: "a" } }) },
    agents: { clerk: { tools: ["desk.*"] } },
    servers: { desk: { url: server.entry.url } },
    config: { permissions: { allow: ["desk.*"] } },
  });
  await cadre.serve();
  const { id } = await cadre.submit({ graph: "job" });
  const parked = [{ cause: "outage", message: expect.stringContaining("HTTP 503") }];
  await expect.poll(() => cadre.show(id), PATIENT).toMatchObject({ status: "waiting", parked });
  server.refuse = undefined;
  await expect.poll(() => cadre.show(id), PATIENT).toMatchObject({ status: "succeeded", decisions: [] });
  expect(server.written).toEqual(["a"]);
});

test("a server that one call has blocked is ended, and the next call goes to a new one", async () => {
  const { call } = open({ s: stdio("blocking") }, { tools: { "s.block": { timeout: "200ms" } } });
  const pid = async () => Number((await call("s.pid")).text);
  const first = await pid();
  await expect(call("s.block")).rejects.toMatchObject(fault("timed_out"));
  expect(await pid()).not.toBe(first);
  await expect.poll(() => alive(first), PATIENT).toBe(false);
});

test("a server that answers pings is kept after one time-out, and replaced after three in a row", async () => {
  const { call } = open({ s: stdio("legacy") }, { tools: { "s.hang": { timeout: "100ms" } } });
  const pid = async () => Number((await call("s.pid")).text);
  const hang = () => expect(call("s.hang")).rejects.toMatchObject(fault("timed_out"));
  const first = await pid();
  await hang();
  expect(await pid()).toBe(first);
  for (const _ of [1, 2, 3]) await hang();
  expect(await pid()).not.toBe(first);
});
