import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { loadMcpTools } from "@langchain/mcp-adapters";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { CadreError } from "../../src/index.js";
import { ALLOW, call, MAILER, mail, office, use, writer } from "../scenarios/setup.js";
import { open, scratch, stdio } from "./setup.js";

const FAILED = "tool_failed";
const OPEN = "connection_lost";
const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => "succeeded",
    ({ code }) => code,
  );
const sends = (dir: string) => readFileSync(join(dir, "server.log"), "utf8").trim().split("\n").length;
const held = { status: "waiting", pending: [{ kind: "unknown_outcome" }], effects: [{ status: "unknown" }] };

describe("a function that throws", () => {
  class OutOfStock extends Error {}
  const withData = (data: object) => Object.assign(new Error("No."), data);

  test.each([
    ["an error in its own words", new Error("There is no such customer."), FAILED],
    ["an error of its own class", new OutOfStock("Only 500 are left."), FAILED],
    ["a CadreError that says so", new CadreError("tool_failed", "The timeout is too long."), FAILED],
    ["a client's error with the status 422", withData({ status: 422 }), FAILED],
    ["a client's error with the status 408", withData({ status: 408 }), OPEN],
    ["a client's error with the status 502", withData({ status: 502 }), OPEN],
    ["a system error", withData({ code: "EIO" }), OPEN],
    ["a wrapped error", new Error("Sending failed.", { cause: new Error("Reset.") }), OPEN],
    ["the words of a time-out", new Error("Request timed out"), OPEN],
    ["the words of a server's fault", new Error("HTTP 504"), OPEN],
    ["a signal's time-out", new DOMException("Too late.", "TimeoutError"), OPEN],
    ["a bug", new TypeError("Cannot read properties of undefined"), OPEN],
    ["a reply that does not parse", z.string().safeParse(1).error, OPEN],
  ])("%s", async (_what, error, code) => {
    const run = () => Promise.reject(error);
    const { call } = open({}, {}, [
      writer("write", run),
      writer("read", run, { readOnly: true }),
      tool(run, { name: "chained", schema: z.object({}) }),
    ]);
    const codes = await Promise.all(["write", "chained", "read"].map((name) => codeOf(call(name))));
    expect(codes).toEqual([code, code, FAILED]);
  });

  test.each([
    ["503 Service Unavailable", OPEN],
    ["500 Internal Server Error", OPEN],
    ["Request failed: 502", OPEN],
    ["The API responded with 503.", OPEN],
    ['500 {"error":"Oops"}', OPEN],
    ["timed out", OPEN],
    ["Refunds over 500 need a manager.", FAILED],
    ["The amount is over 500", FAILED],
    ["500 bolts are more than we have.", FAILED],
    ["Payment failed: 500 euros is too much.", FAILED],
    ["Payment failed: 500.00 is too much.", FAILED],
    ["Request failed: 404", FAILED],
  ])("%j, or returns it as an error message", async (content, code) => {
    const reply = () => new ToolMessage({ status: "error", content, tool_call_id: "" });
    const { call } = open({}, {}, [
      writer("throws", () => Promise.reject(new Error(content))),
      tool(reply, { name: "returns", schema: z.object({}) }),
    ]);
    expect([await codeOf(call("throws")), await codeOf(call("returns"))]).toEqual([code, code]);
  });

  test("is in doubt if its request was cut off, and has failed if it could not connect", async () => {
    const server = createServer((request) => request.socket.destroy()).listen(0, "127.0.0.1");
    await once(server, "listening");
    const url = `http://127.0.0.1:${(server.address() as any).port}`;
    const { call } = open({}, {}, [writer("post", () => fetch(url, { method: "POST" }))]);
    expect(await codeOf(call("post"))).toBe(OPEN);
    await once(server.close(), "close");
    expect(await codeOf(call("post"))).toBe(FAILED);
  });

  test("has failed if LangChain refused its arguments", async () => {
    const { call } = open({}, {}, [tool(() => "", { name: "count", schema: z.object({ n: z.number() }) })]);
    expect(await codeOf(call("count", { n: "two" }))).toBe(FAILED);
  });

  test("is not sent again by a step's retries, and neither is a write after which `intercept` broke", async () => {
    let calls = 0;
    const steps = { send: mail({}, { retries: 2 }) };
    const throwing = await office({
      config: ALLOW,
      steps,
      tools: [writer("post.send", () => JSON.parse(`<${calls++}`))],
    });
    expect(await throwing.start()).toMatchObject(held);
    const intercept = async (_call, proceed) => (await proceed()).missing.field;
    const intercepted = await office({ config: ALLOW, steps, intercept });
    expect(await intercepted.start()).toMatchObject(held);
    expect([calls, intercepted.sent.length]).toEqual([1, 1]);
  });
});

async function adapted(dir: string, options = {}) {
  const client = new Client({ name: "host", version: "1" });
  await client.connect(new StdioClientTransport({ ...stdio("gateway"), cwd: dir }));
  onTestFinished(() => client.close());
  return loadMcpTools("gateway", client, options);
}

describe("a server's error", () => {
  const ANSWERS = [
    [{ code: -32001 }, OPEN],
    [{ code: -32000 }, OPEN],
    [{ code: -32603 }, OPEN],
    [{ code: 408 }, OPEN],
    [{ code: -32602, text: "Output validation error" }, OPEN],
    [{ isError: true, text: "MCP error -32001: Request timed out" }, OPEN],
    [{ code: -32602 }, FAILED],
    [{ code: -32601 }, FAILED],
    [{ isError: true, text: "MCP error -32602: Input validation error" }, FAILED],
    [{ isError: true }, FAILED],
  ] as const;

  test("proves that a write failed only if it is a refusal, also through @langchain/mcp-adapters", async () => {
    const { call } = open({ own: stdio("gateway") }, {}, await adapted(scratch()));
    for (const [answer, code] of ANSWERS) {
      const codes = await Promise.all(
        ["own.send", "send", "own.look"].map((name) => codeOf(call(name, answer))),
      );
      expect({ answer, codes }).toEqual({ answer, codes: [code, code, FAILED] });
    }
  });

  test("of -32001 is sent once, whatever the step's retries", async () => {
    const steps = { send: use("depot.send", { with: { code: -32001 }, retries: 2 }) };
    const { start, dir } = await office({ server: { args: stdio("gateway").args }, steps });
    expect(await start({ yes: true })).toMatchObject(held);
    expect(sends(dir)).toBe(1);
  });

  test("that is an adapter's time-out does not let the model send again", async () => {
    const dir = scratch();
    const { start, decide } = await office({
      tools: await adapted(dir, { defaultToolTimeout: 300 }),
      agents: { mailer: { tools: ["send"] } },
      steps: { send: { agent: MAILER, task: "Send it." } },
      script: { mailer: () => call("send", { silent: true }) },
    });
    expect(await decide(await start())).toMatchObject(held);
    await expect.poll(() => sends(dir)).toBe(1);
  });
});
