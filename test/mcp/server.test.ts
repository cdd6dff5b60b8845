import { request } from "node:http";
import { expect, test, vi } from "vitest";
import { call as callOf, company, plan, STOCK } from "../company.js";
import { ALLOWED, gate, MAIL_THEN_READ } from "../embed/host.js";
import { connect, MAIL, overHttp, served } from "./client.js";

const text = (result) => result.content[0].text;
const READ = {
  name: "库存",
  description: "Reads.",
  steps: { a: { agent: "operations/clerk", tool: "shop.stock" } },
};

async function slowly(options = {}) {
  const slow = gate();
  const made = await company({}, { ...ALLOWED, tools: [slow.tool], graphs: [MAIL_THEN_READ] });
  return { slow, ...made, ...(await served(made.cadre, options)) };
}

test("offers the director, each manager and each graph, with what they can do", async () => {
  const { tools } = await served((await company({}, { graphs: [MAIL, READ] })).cadre);
  const hints = tools.map(({ name, title = name, annotations: { readOnlyHint, openWorldHint } }) => [
    title,
    { name, readOnlyHint, openWorldHint },
  ]);
  expect(Object.fromEntries(hints)).toEqual({
    director: { name: "ask_director", readOnlyHint: false, openWorldHint: true },
    communications: { name: "ask_communications", readOnlyHint: false, openWorldHint: true },
    operations: { name: "ask_operations", readOnlyHint: true, openWorldHint: false },
    mail: { name: "run_mail", readOnlyHint: false, openWorldHint: true },
    库存: { name: expect.stringMatching(/^run_\w+$/), readOnlyHint: true, openWorldHint: false },
    get_run: { name: "get_run", readOnlyHint: true, openWorldHint: false },
    cancel_run: { name: "cancel_run", readOnlyHint: false, openWorldHint: false },
  });
  expect(tools.find(({ name }) => name === "run_mail").inputSchema).toEqual({
    type: "object",
    properties: MAIL.inputs,
    required: ["to"],
    additionalProperties: false,
  });
});

test.each([
  ["a user's own graph", { graph: { invoke: async () => "" } }],
  ["a server that is not set up", { tools: ["slack.post"] }],
])("does not call %s read-only", async (_name, fields) => {
  const agents = [
    { name: "boss", description: "Leads.", team: ["member"] },
    { name: "member", description: "Works.", ...fields },
  ];
  const { tools } = await served((await company({}, { agents })).cadre);
  expect(tools[0].annotations).toMatchObject({
    readOnlyHint: false,
    destructiveHint: true,
    idempotentHint: false,
  });
});

test("runs a request with progress, and remembers a thread", async () => {
  const { cadre, model } = await company({
    operations: [plan([{ agent: "clerk", task: "List it." }]), plan([], { output: "Two." })],
    clerk: [callOf("shop.stock"), "${{ results.r1 }}"],
  });
  const { call } = await served(cadre);
  const lines = [];
  const onprogress = ({ message }) => lines.push(message);
  const result = await call("ask_operations", { request: "Stock?", thread: "a" }, { onprogress });
  expect(result).toMatchObject({ isError: false, structuredContent: { status: "succeeded", output: STOCK } });
  expect(lines).toEqual([
    `Run ${result.structuredContent.id}`,
    "operations: Stock?",
    "clerk: List it.",
    "clerk calls shop.stock",
  ]);
  await call("ask_operations", { request: "How many kinds?", thread: "a" });
  expect(model.requests.at(-1).messages).toContainEqual({ role: "user", text: "Stock?" });
});

test("leaves an approval to a person, and then gives the result", async () => {
  const { cadre, reopen, sent } = await company({}, { graphs: [MAIL] });
  await cadre.serve({ schedules: false });
  const { call } = await served(cadre);
  for (const [name, args] of [
    ["ask_director", { request: "Mail." }],
    ["run_mail", { to: "ann" }],
  ] as const)
    expect(await call(name, { ...args, yes: true })).toMatchObject({ isError: true });
  await expect(call("approve")).rejects.toMatchObject({ code: -32602 });
  expect(await cadre.runs()).toEqual([]);

  const waiting = await call("run_mail", { to: "ann" });
  const { id, pending } = waiting.structuredContent;
  expect(waiting.isError).toBe(false);
  expect(text(waiting)).toContain(`post.send {"to":"ann"} (cadre approve ${pending[0].id})`);
  expect((await call("get_run", { id })).structuredContent.status).toBe("waiting");
  expect(sent).toEqual([]);

  await (await reopen()).decide(pending[0].id, { action: "approve" });
  expect(text(await call("get_run", { id }))).toBe("Sent mail 1.");
});

test("names what is wrong with a call, and shows no run that it did not start", async () => {
  const { cadre } = await company({}, { graphs: [MAIL] });
  const { call } = await served(cadre);
  const { id } = await cadre.run({ graph: "mail", inputs: { to: "ann" }, id: "mcp-audit-1" });
  for (const [name, args, cause] of [
    ["run_mail", {}, 'needs the input "to"'],
    ["run_mail", { to: "ann", copies: "many" }, '"copies"'],
    ["ask_director", { request: " " }, "The request is empty."],
    ["get_run", { id }, "was started here"],
    ["cancel_run", { id }, "was started here"],
  ] as const) {
    expect(await call(name, args)).toEqual({
      isError: true,
      content: [{ type: "text", text: expect.stringContaining(cause) }],
    });
  }
});

test("answers with the id of a long run, which another client can collect", async () => {
  const { slow, call, listener } = await slowly({ waitMs: 20 });
  const { id, status } = (await call("run_slow")).structuredContent;
  expect(["queued", "running"]).toContain(status);
  await slow.entered;
  const other = await connect(overHttp(listener));
  expect(text(await other.call("get_run", { id }))).toContain("Collect it later with get_run.");
  slow.open();
  await vi.waitFor(async () => expect(text(await other.call("get_run", { id }))).toBe("At last."), 10_000);
});

test("cancels a run when its call is cancelled, and says what it had done", async () => {
  const { slow, call, cadre } = await slowly();
  const stop = new AbortController();
  const calling = call("run_slow", {}, { signal: stop.signal });
  await slow.entered;
  stop.abort();
  await expect(calling).rejects.toThrow();
  const result = await call("get_run", { id: (await cadre.runs())[0].id });
  expect(result).toMatchObject({ isError: true, structuredContent: { status: "cancelled" } });
  expect(text(result)).toContain('would repeat:\n- post.send {"to":"ann"}');
});

test("cancels a waiting run by its id", async () => {
  const { call } = await served((await company({}, { graphs: [MAIL] })).cadre);
  const { id } = (await call("run_mail", { to: "ann" })).structuredContent;
  expect(await call("cancel_run", { id })).toMatchObject({
    isError: false,
    structuredContent: { status: "cancelled" },
  });
});

test("starts one run for one effect key, also when the first caller has gone", async () => {
  const { slow, call, client, listener, cadre, sent } = await slowly();
  const _meta = { "cadre/effectKey": "k" };
  const lost = call("run_slow", {}, { _meta }).catch(() => "lost");
  await slow.entered;
  await (client.transport as any).terminateSession();
  await client.close();
  expect(await lost).toBe("lost");

  const other = await connect(overHttp(listener));
  const repeats = [other.call("run_slow", {}, { _meta }), other.call("run_slow", {}, { _meta })];
  slow.open();
  expect((await Promise.all(repeats)).map(text)).toEqual(["At last.", "At last."]);
  expect([sent.length, (await cadre.runs()).length]).toEqual([1, 1]);
  await other.call("run_slow", {}, { _meta: { "cadre/effectKey": "another" } });
  expect(sent).toHaveLength(2);
});

test("listens on loopback, and wants its token, its own name and its own origin", async () => {
  const { listener } = await served((await company()).cadre, { allowedHosts: ["cadre.test"] });
  expect(listener.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "a", version: "1" } };
  const statusWith = (
    more: object,
    body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
  ) =>
    new Promise((resolve, reject) => {
      const headers = {
        Authorization: `Bearer ${listener.token}`,
        Accept: "application/json, text/event-stream",
        "Content-Type": "application/json",
        ...more,
      };
      request(listener.url, { method: "POST", headers }, (response) => resolve(response.resume().statusCode))
        .on("error", reject)
        .end(body);
    });
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ Host: "cadre.test" })).toBe(200);
  expect(await statusWith({ Authorization: "" })).toBe(401);
  expect(await statusWith({ Authorization: "Bearer wrong" })).toBe(401);
  expect(await statusWith({ Host: "other.test" })).toBe(403);
  expect(await statusWith({ Origin: "https://other.test" })).toBe(403);
  expect(await statusWith({ "Mcp-Session-Id": "gone" })).toBe(404);
  expect(await statusWith({}, "{")).toBe(400);
  expect(await statusWith({ "Transfer-Encoding": "chunked" })).toBe(200);
  expect(await statusWith({ "Content-Length": 5 * 2 ** 20 }, "")).toBe(413);
});

test("leaves no run behind when it refuses a call for want of a model", async () => {
  const { cadre } = await company({}, { models: {} });
  const { call } = await served(cadre);
  expect(text(await call("ask_director", { request: "Hello." }))).toContain("No model is set.");
  expect(await cadre.runs()).toEqual([]);
});
