import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { serveOnHttp } from "../../src/mcp/http.js";
import { APPROVE, firm, PEOPLE, waitUntil } from "./firm.js";

test("a token is stored as a hash, and works until it is revoked or its person leaves", async () => {
  const { cadre, dir, reopen, serve } = await firm();
  const { api, server } = await serve();
  const [one, two] = [await cadre.people.createToken("cfo"), await cadre.people.createToken("cfo")];
  const me = async (token: string) => api(token, "/api/me");
  expect((await me(one.token)).body).toEqual({ name: "cfo", roles: ["finance"] });
  expect((await me(server.token)).body).toEqual({ roles: ["admin"] });
  expect(JSON.stringify(await cadre.people.tokens())).not.toContain(one.token);
  const store = readdirSync(join(dir, ".cadre"), { withFileTypes: true }).filter((entry) => entry.isFile());
  const bytes = store.map(({ name }) => readFileSync(join(dir, ".cadre", name), "latin1")).join();
  expect([bytes.includes(one.id), bytes.includes(one.token.slice(-20))]).toEqual([true, false]);

  await cadre.people.revoke(one.id);
  expect([(await me(one.token)).status, (await me(two.token)).status]).toEqual([401, 200]);
  const without = await reopen({ graphs: [], config: { people: { lead: PEOPLE.lead } } });
  await expect(without.people.identify(two.token)).rejects.toThrow("no longer");
  expect(await cadre.people.revoke("cfo")).toEqual({ tokens: 1, links: 0 });
  expect((await me(two.token)).status).toBe(401);
  await expect(cadre.people.createToken("cf0")).rejects.toThrow('Did you mean "cfo"?');
  await expect(cadre.people.revoke("nobody")).rejects.toMatchObject({ code: "not_found" });
});

test("every route is held to its role", async () => {
  const { as, serve } = await firm();
  const { api, server } = await serve();
  const ladder = ["cfo", "auditor", "lead", "boss"];
  const tokens = await Promise.all(ladder.map(as));
  const { paths } = (await api(server.token, "/openapi.json")).body;
  const least: Record<string, string> = {};
  for (const [path, methods] of Object.entries<any>(paths)) {
    for (const [method, { security }] of Object.entries<any>(methods)) {
      if (security) continue;
      const at = path.replace(/{\w+}/g, "0");
      const body = method === "get" ? undefined : { unknown: true };
      const refused: boolean[] = [];
      for (const { token } of tokens)
        refused.push((await api(token, at, body, method.toUpperCase())).status === 403);
      expect(refused, path).toEqual(refused.toSorted().reverse());
      expect((await api("wrong", at, body, method.toUpperCase())).status, path).toBe(401);
      least[`${method} ${path}`] = ladder[refused.indexOf(false)];
    }
  }
  const openTo = (name: string) => Object.keys(least).filter((call) => least[call] === name);
  expect(openTo("cfo").filter((call) => !call.includes("/api/pending"))).toEqual(["get /api/me"]);
  expect(openTo("auditor").filter((call) => !call.startsWith("get "))).toEqual([]);
  expect(least).toMatchObject({
    "get /api/runs": "auditor",
    "get /api/runs/{id}/events": "auditor",
    "get /metrics": "auditor",
    "post /api/runs": "lead",
    "post /api/runs/stream": "lead",
    "post /api/runs/{id}/cancel": "lead",
    "post /api/runs/{id}/save": "boss",
    "post /api/prune": "boss",
    "post /api/memory": "boss",
  });
});

test("the inbox says which items are a person's own, and a person without a built-in role sees no more", async () => {
  const { cadre, as, serve, reaches } = await firm({
    rule: { approvers: ["finance"], excludeStarter: true },
  });
  const { api, server } = await serve();
  const [cfo, clerk, auditor] = await Promise.all(
    ["cfo", "clerk", "auditor"].map(async (name) => (await as(name)).token),
  );
  const job = { graph: "pay", context: { secret: 1 }, startedBy: ["lead"] };
  const { id } = (await api(clerk, "/api/runs", job)).body;
  await reaches(id, { status: "waiting" });
  await cadre.run({ graph: "open" });
  const inbox = async (token: string, query = "") =>
    (await api(token, `/api/pending${query}`)).body.map(({ run, mine }) => `${run.graph} ${mine}`).sort();
  expect(await inbox(cfo)).toEqual(["pay true"]);
  expect(await inbox(clerk)).toEqual(["open true", "pay false"]);
  expect(await inbox(clerk, "?mine=true")).toEqual(["open true"]);
  expect(await inbox(auditor)).toEqual(["open false", "pay false"]);
  expect((await api(cfo, "/api/pending/count")).body).toEqual({ count: 1 });

  const at = `/api/pending/${(await cadre.show(id)).pending[0].id}?by=cfo`;
  for (const token of [server.token, clerk, auditor])
    expect((await api(token, at, APPROVE)).status).toBe(403);
  const decided = await api(cfo, at.replace("by=cfo", "by=ceo"), APPROVE);
  expect(decided).toMatchObject({
    status: 202,
    body: { id, effects: [], decisions: [{ by: "cfo", claimed: false }] },
  });
  await reaches(id, { status: "succeeded" });
});

test("MCP tools are held to roles, on each request, and a person's run is theirs", async () => {
  const { cadre, as } = await firm({ rule: { excludeStarter: true } });
  const listener = await serveOnHttp(cadre, { port: 0 });
  onTestFinished(() => listener.close());
  async function clientOf(name: string) {
    const client = new Client({ name: "test", version: "1" });
    const headers = { Authorization: `Bearer ${(await as(name)).token}` };
    await client.connect(
      new StreamableHTTPClientTransport(new URL(listener.url), { requestInit: { headers } }),
    );
    onTestFinished(() => client.close());
    return client;
  }
  const [lead, auditor, cfo] = await Promise.all(["lead", "auditor", "cfo"].map(clientOf));
  const names = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);
  expect([await names(auditor), await names(cfo)]).toEqual([["get_run"], []]);
  const run = (await lead.callTool({ name: "run_pay" })).structuredContent as any;
  expect(run.pending).toMatchObject([{ excluded: ["lead"] }]);

  const refusal = { isError: true, content: [{ text: expect.stringContaining("needs the role") }] };
  const about = { arguments: { id: run.id } };
  expect(await auditor.callTool({ name: "run_pay" })).toMatchObject(refusal);
  expect(await auditor.callTool({ name: "cancel_run", ...about })).toMatchObject(refusal);
  expect(await cfo.callTool({ name: "get_run", ...about })).toMatchObject(refusal);
  expect((await auditor.callTool({ name: "get_run", ...about })).isError).toBe(false);
  expect((await cadre.runs()).map(({ status }) => status)).toEqual(["waiting"]);
  await cadre.people.revoke("lead");
  await expect(lead.callTool({ name: "run_pay" })).rejects.toThrow("revoked");
});

test("an event stream ends once its token is revoked", async () => {
  const { cadre, as, serve, decide } = await firm();
  const { server } = await serve();
  const run = await cadre.run({ graph: "pay" });
  const headers = { Authorization: `Bearer ${(await as("auditor")).token}` };
  const stream = await fetch(`${server.url}/api/runs/${run.id}/events`, { headers });
  await cadre.people.revoke("auditor");
  const revokedAt = Date.now();
  await waitUntil(() => Date.now() - revokedAt).toBeGreaterThan(1500);
  await decide(run, "cfo");
  expect(await stream.text()).not.toContain("pending.decided");
});
