import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../src/http/server.js";
import { company } from "../company.js";

const SECRET = `whsec_${Buffer.from("a key for these tests").toString("base64")}`;
const hook = (webhook: object = {}, inputs: object = { event: {} }) => ({
  name: "hook",
  on: { webhook: { secret: "${HOOK}", ...webhook } },
  inputs,
  steps: { echo: { template: "${{ inputs }}" } },
});

async function site(graph: any = hook(), { env = { HOOK: SECRET } as any, files = {} } = {}) {
  const { cadre, reopen } = await company({}, { graphs: [graph], env, files });
  const service = await cadre.serve();
  const server = await listen(cadre, service, { port: 0 });
  onTestFinished(() => server.close());
  async function post(body: any, headers: any = { authorization: `Bearer ${SECRET}` }, path = "/hooks/hook") {
    const sent = typeof body === "string" || body instanceof FormData ? body : JSON.stringify(body);
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(server.url + path, { method, body: sent, headers });
    const reply: any = await response.json();
    return { status: response.status, reply, ...reply };
  }
  const api = (path: string, body?: object) => post(body, { authorization: `Bearer ${server.token}` }, path);
  const inputsOf = async (call: Promise<any>) => (await cadre.show((await call).runId)).inputs as any;
  return { cadre, reopen, post, api, inputsOf };
}

const github = (body: string, id: string, secret = SECRET) => ({
  "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  "x-github-delivery": id,
  "x-github-event": "issues",
});

function standard(body: string, id: string, ageMs = 0) {
  const at = Math.round((Date.now() - ageMs) / 1000);
  const signature = createHmac("sha256", "a key for these tests")
    .update(`${id}.${at}.${body}`)
    .digest("base64");
  return { "webhook-id": id, "webhook-timestamp": `${at}`, "webhook-signature": `v1,b2xk v1,${signature}` };
}

test.each([
  ["GitHub", github],
  ["Standard Webhooks", standard],
  ["a token", (_: string, id: string) => ({ authorization: `Bearer ${SECRET}`, "idempotency-key": id })],
])("%s: an event is one run, across redelivery, servers and pruning", async (_, sign) => {
  const { cadre, reopen, post, api } = await site();
  const body = '{"action": "opened", "title": "Größe 很大"}';
  const other = await reopen();
  const request = new Request("http://localhost/", { method: "POST", body, headers: sign(body, "a") });
  const calls = await Promise.all([
    post(body, sign(body, "a")),
    other.webhook("hook", request),
    post(body, sign(body, "a")),
  ]);
  expect(calls.map(({ outcome }) => outcome).sort()).toEqual(["duplicate", "duplicate", "started"]);
  const second = await post(body, sign(body, "b"));
  await vi.waitFor(async () => expect(await cadre.runs({ status: "succeeded" })).toHaveLength(2), 30_000);
  expect(JSON.stringify(await cadre.show(second.runId))).not.toMatch(/whsec|signature|authorization/);
  expect((await api("/api/triggers")).reply).toMatchObject([
    { kind: "webhook", source: "/hooks/hook", recent: [{ runId: second.runId }, { outcome: "started" }] },
  ]);
  await cadre.prune({ olderThan: "0s" });
  expect((await post(body, sign(body, "a"))).outcome).toBe("duplicate");
});

test("the examples that GitHub and Standard Webhooks publish are accepted", async () => {
  const first = await site(hook(), { env: { HOOK: "It's a Secret to Everybody" } });
  const signed = {
    "x-hub-signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
  };
  expect((await first.post("Hello, World!", signed)).outcome).toBe("started");

  const second = await site(hook(), { env: { HOOK: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw" } });
  vi.useFakeTimers({ toFake: ["Date"], now: 1614265330_000 });
  onTestFinished(() => void vi.useRealTimers());
  const headers = {
    "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
    "webhook-timestamp": "1614265330",
    "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  };
  expect((await second.post('{"test": 2432232314}', headers)).outcome).toBe("started");
});

test("a call that is wrong is refused, and changes nothing", async () => {
  const { cadre, post } = await site();
  const token = { authorization: `Bearer ${SECRET}`, "content-type": "application/json" };
  const refusals = [
    await post("{}", {}),
    await post("{}", { authorization: "Bearer wrong" }),
    await post("{}", github("{}", "a", "another secret")),
    await post('{"a": 1}', standard("{}", "a")),
    await post("{}", standard("{}", "a", 600_000)),
    await post("{", token),
    await post("[".repeat(100) + "]".repeat(100), token),
    await post("{}", token, "/hooks/other"),
    await post(`"${"x".repeat(5_000_000)}"`, token),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 400, 400, 404, 413]);
  expect([await cadre.runs(), (await cadre.triggers())[0].recent]).toEqual([[], []]);

  const unset = await site(hook(), { env: { HOOK: "" } });
  expect((await unset.post("{}", github("{}", "a", ""))).status).toBe(403);
  expect((await unset.cadre.check()).warnings.join()).toContain("HOOK is not set");
});

test("forms and JSON fill inputs by name, and their text stays text", async () => {
  const { post, inputsOf } = await site(hook({}, { name: {}, n: { type: "integer", default: 0 } }));
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const address = `/hooks/hook?token=${encodeURIComponent(SECRET)}`;
  const parts = new FormData();
  parts.set("name", "王");
  expect(await inputsOf(post("name=Ann+%26+Bo&n=3&x=1", form, address))).toEqual({ name: "Ann & Bo", n: 3 });
  expect(await inputsOf(post(parts, {}, address))).toEqual({ name: "王", n: 0 });
  expect((await inputsOf(post('{"name": "${{ run.id }}"}', form, address))).name).toBe("${{ run.id }}");
  expect((await inputsOf(post(`payload=${encodeURIComponent('{"name":"a"}')}`, form, address))).name).toBe(
    "a",
  );
  expect((await inputsOf(post('{"name": 1840000000000000123}', form, address))).name).toBe(
    "1840000000000000123",
  );
  expect((await post("n=3", form, address)).error.message).toContain('needs the input "name"');
});

test("the input `event` is the whole event, though the body has a field of that name", async () => {
  const { post, inputsOf } = await site();
  expect((await inputsOf(post({ event: "order.created" }))).event.body).toEqual({ event: "order.created" });
});

test("`id` names the event, and GitHub's ping starts nothing", async () => {
  const { post } = await site(hook({ id: "${{ event.body.order }}" }));
  const outcomes = [await post({ order: 7, try: 1 }), await post({ order: 7, try: 2 }), await post({})];
  expect(outcomes.map(({ outcome, status }) => outcome ?? status)).toEqual(["started", "duplicate", 400]);
  expect((await post("{}", { ...github("{}", "a"), "x-github-event": "ping" })).outcome).toBe("ignored");
});

test.each([
  [hook({ secret: "written-in-the-file" }), "Put the secret in .env"],
  [hook({ if: "event.bdy.x" }), 'Did you mean "body"?'],
  [hook({ inputs: { evnt: 1 } }), 'no input "evnt"'],
  [{ ...hook({}, { month: {} }), on: { file: { path: "*.csv" } } }, 'Give the input "month" a value'],
])("a wrong trigger is refused with the files (%#)", async (graph, message) => {
  await expect(company({}, { graphs: [graph as any] })).rejects.toThrow(message);
});

test("the manual's graphs do as it says, over HTTP", async () => {
  const page = readFileSync(new URL("../../docs/events.md", import.meta.url), "utf8");
  const files = Object.fromEntries(
    [...page.matchAll(/```yaml file=(\S+)\n(.*?)```/gs)].map((found) => found.slice(1)),
  );
  const { cadre, post, api } = await site(hook(), { env: { SHOP_SECRET: SECRET }, files });
  const order = (total: number) => post({ total, customer: { name: "Ann" } }, undefined, "/hooks/new-order");
  expect((await order(5)).outcome).toBe("ignored");
  const { runId } = await order(1200);
  const shown = (id: string) => expect.poll(() => cadre.show(id), { timeout: 30_000 });
  await shown(runId).toMatchObject({ pending: [{ question: "Accept an order of 1200 from Ann?" }] });

  const { id } = await cadre.run({ graph: "await-payment", inputs: { invoice: "INV-7" } });
  const signal = { event: "payment", key: "INV-7", data: { amount: 120 } };
  expect((await post(signal, undefined, "/api/signals")).status).toBe(401);
  expect((await api("/api/signals", signal)).reply).toEqual({ status: "delivered", runs: [id] });
  await shown(id).toMatchObject({ output: "Paid: 120" });
});
