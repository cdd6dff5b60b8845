import { expect, test, vi } from "vitest";
import { desk, isAlive, office } from "./office.js";

const hangs = { pid: desk("pid"), hang: desk("hang", {}, { needs: "pid" }) };

test("Ctrl-C cancels the call in flight, exits with 130 and leaves no server", async () => {
  const { start, log } = await office(hangs);
  const { child, says, ended } = start("run", "--graph", "job", "--yes", "--json");
  await says(/calls desk\.hang\n.+\n/);
  child.kill("SIGINT");
  const { status, stdout } = await ended;
  const run = JSON.parse(stdout);
  expect([status, run.status]).toEqual([130, "cancelled"]);
  expect(log()).toContain("cancelled");
  expect(isAlive(Number(run.results[0].text))).toBe(false);
});

test("cancel stops a run that another process has", async () => {
  const { start, json } = await office(hangs);
  const { says, ended } = start("run", "--graph", "job", "--yes", "--id", "one");
  await says(/calls desk\.hang/);
  expect(await json("cancel", "one")).toMatchObject({ status: 0, value: { status: "cancelled" } });
  expect((await ended).status).toBe(130);
});

test("SIGTERM lets the call in flight finish, and resume does not repeat it", async () => {
  let terminate: (() => Promise<unknown>) | undefined;
  const steps = { first: { prompt: "One." }, second: { prompt: "Two.", needs: "first" } };
  const { start, json, requests } = await office(steps, {
    async model() {
      if (requests.length === 1) await terminate?.();
      return "Done.";
    },
  });
  const { child, says, ended } = start("run", "--graph", "job", "--id", "one", "--json");
  terminate = () => {
    child.kill("SIGTERM");
    return says(/Stopping at the next checkpoint/);
  };
  const { status, stdout, stderr } = await ended;
  expect([status, JSON.parse(stdout).status, requests.length]).toEqual([143, "queued", 1]);
  expect(stderr).toContain("cadre resume one");
  expect(await json("resume", "one")).toMatchObject({ status: 0, value: { usage: { modelCalls: 2 } } });
  expect(requests).toHaveLength(2);
});

test("Ctrl-C ends a command that is not a run with one JSON error", async () => {
  const { start, log } = await office();
  const { child, ended } = start("tools", "call", "desk.hang", "--json");
  await vi.waitUntil(() => log().includes("started"), { timeout: 30_000 });
  child.kill("SIGINT");
  const { status, stdout } = await ended;
  expect([status, JSON.parse(stdout).error.code]).toEqual([130, "interrupted"]);
});

test("serve prints a token that works and leaves runs to a worker, and both stop on SIGTERM", async () => {
  const { start, json } = await office({ hello: { template: "Hello" } });
  const server = start("serve", "--port", "0", "--no-work");
  const [, url, token] = await server.says(/^(http:\S+)\/#token=(\S+)\n/, "stdout");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  await fetch(`${url}/api/runs`, {
    method: "POST",
    headers,
    body: JSON.stringify({ graph: "job", id: "one" }),
  });
  expect(await json("serve", "--port", new URL(url).port, "--no-work")).toMatchObject({
    status: 2,
    value: { error: { message: expect.stringContaining("in use") } },
  });
  expect((await json("show", "one")).value.status).toBe("queued");

  const worker = start("worker", "--concurrency", "2");
  const events = await (await fetch(`${url}/api/runs/one/events`, { headers })).text();
  expect(events).toMatch(/run\.finished.*succeeded/s);
  for (const { child, ended } of [server, worker]) {
    child.kill("SIGTERM");
    expect((await ended).status).toBe(0);
  }
});

test("serve does not print a token that the user set", async () => {
  const { start } = await office(undefined, { files: { ".env": "CADRE_TOKEN=a-token-of-my-own" } });
  const { child, says, ended } = start("serve", "--port", "0");
  await says(/http:/, "stdout");
  child.kill("SIGINT");
  const { status, stdout, stderr } = await ended;
  expect(status).toBe(0);
  expect(stdout + stderr).not.toContain("a-token-of-my-own");
});
