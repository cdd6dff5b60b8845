import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ChatOpenAI } from "@langchain/openai";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseExact } from "../../src/core/digits.js";
import { expandLiquid } from "../../src/core/liquid.js";
import { CLERK, office, reader, scriptSkill, skillFiles, use } from "../scenarios/setup.js";
import { startModelServer } from "../stand-ins/model.js";
import { AMOUNT, answer, ID } from "./ledger.mjs";

const server = { args: [join(import.meta.dirname, "ledger.mjs"), "stdio"] };
const config = { permissions: { allow: ["depot.close"] } };
const [id, amount] = ["${{ steps.find.output.id }}", "${{ steps.find.output.amount }}"];
const steps = { find: use("depot.find"), close: use("depot.close", { with: { id, key: id, amount } }) };
const EXACT = `{"id":${ID},"key":"${ID}","amount":${AMOUNT}}`;

describe("reading JSON", () => {
  test("changes nothing that JavaScript itself wrote with safe numbers", () => {
    const number = fc.double({ min: -1e15, max: 1e15, noNaN: true });
    const words = fc.array(fc.constantFrom('"', "\\", ID, " ", ":")).map((parts) => parts.join(""));
    const property = fc.property(fc.array(fc.oneof(number, words, fc.dictionary(words, number))), (value) => {
      const json = JSON.stringify(value);
      expect(parseExact(json)).toEqual(JSON.parse(json));
    });
    fc.assert(property, { seed: 14, numRuns: 300 });
  });

  test("keeps every digit of a whole number", () => {
    const property = fc.property(fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }), (number) => {
      expect(String(parseExact(`["\\\\", ${number}]`)?.[1])).toBe(String(number));
    });
    fc.assert(property, { seed: 14, numRuns: 300 });
  });

  test("leaves a float that was printed to 17 digits a number", () => {
    expect(parseExact(`[0.10000000000000001, 1.50000000000000000000, ${AMOUNT}]`)).toEqual([
      0.1,
      1.5,
      AMOUNT,
    ]);
  });
});

test.each([
  [`id == ${ID}`, true],
  ["id == 1840000000000000124", false],
  ["id > 999999999999999999", true],
  ["id > 5", true],
])("a template finds %s to be %s", (expression, expected) => {
  expect(expandLiquid(`\${{ ${expression} }}`, { id: ID })).toBe(expected);
});

describe("a long number keeps every digit on its way into a write", () => {
  test("from a server on stdio, through the store and an approval", async () => {
    const { start, reopen, served } = await office({ server, steps });
    const run = await start();
    const later = await reopen();
    await later.decide(run.pending[0].id, { action: "approve" });
    expect(await later.resume(run.id)).toMatchObject({ status: "succeeded", warnings: [] });
    expect(served().at(-1)).toContain(EXACT);
  });

  test.each(["application/json", "text/event-stream"])("from a remote server that sends %s", async (type) => {
    const heard: string[] = [];
    const remote = createServer(async (request, response) => {
      if (request.method !== "POST") return void response.writeHead(405).end();
      const reply = answer(await text(request), (line) => heard.push(line));
      if (!reply) return void response.writeHead(202).end();
      const body = type.startsWith("text") ? `event: message\r\ndata: ${reply}\r\n\r\n` : reply;
      response.writeHead(200, { "content-type": type }).write(body.slice(0, -20));
      setImmediate(() => response.end(body.slice(-20)));
    }).listen(0, "127.0.0.1");
    await once(remote, "listening");
    onTestFinished(() => void remote.close());
    const url = `http://127.0.0.1:${(remote.address() as any).port}/mcp`;
    const { start } = await office({ config, steps, server: { command: undefined, args: undefined, url } });
    expect((await start()).status).toBe("succeeded");
    expect(heard.at(-1)).toContain(EXACT);
  });

  test("from a graph's file and its inputs", async () => {
    const graph = `inputs: { n: { type: integer } }
steps:
  close: { agent: ${CLERK}, tool: depot.close, with: { id: "\${{ inputs.n }}", key: ${ID}, amount: ${AMOUNT} } }`;
    const { start, served } = await office({ server, config, files: { "graphs/job.yaml": graph } });
    await start({ inputs: { n: ID } });
    expect(served().at(-1)).toContain(EXACT);
  });

  test("from a function's BigInt", async () => {
    const tools = [reader("shop.find", () => ({ id: BigInt(ID), amount: AMOUNT }))];
    const { start, served } = await office({
      server,
      config,
      tools,
      steps: { ...steps, find: use("shop.find") },
    });
    await start();
    expect(served().at(-1)).toContain(EXACT);
  });

  const python = `def run(inputs, cadre):\n    cadre.tool("depot.close", {"id": ${ID}})`;
  test.each([
    ["Python", skillFiles("job", { "run.py": python }, "metadata: { entry: run.py }")],
    ["JavaScript, as a BigInt", scriptSkill("job", `await cadre.tool("depot.close", { id: ${ID}n });`)],
    [
      "JavaScript, from a tool",
      scriptSkill("job", `await cadre.tool("depot.close", await cadre.tool("depot.find"));`),
    ],
  ])("from a script in %s", async (_, files) => {
    const agents = { clerk: { skills: ["job"], tools: ["depot.*"] } };
    const { cadre, served } = await office({
      server,
      files,
      agents,
      config: { ...config, scripts: { trust: ["*"] } },
    });
    await cadre.run({ agent: "clerk", skill: "job" });
    expect(served().at(-1)).toContain(`{"id":${ID}`);
  });

  test.each([
    ["Cadre's own client", `{"id":${ID}}`],
    ["a LangChain model", `{"id":${ID}}`],
    ["a handle on JSON text", '{"id":"${{ results.r1.id }}"}'],
  ])("from a model, by %s", async (how, args) => {
    const turns = [
      { calls: [{ tool: "depot_text", args: {} }] },
      { calls: [{ tool: "depot_close", args }] },
      "Closed.",
    ];
    const endpoint = await startModelServer(() => turns.shift() as any);
    onTestFinished(() => endpoint.close());
    const chat = new ChatOpenAI({ model: "m", apiKey: "k", configuration: { baseURL: endpoint.url } });
    const { cadre, served } = await office({
      server,
      config: { ...config, models: { default: { model: "m", baseUrl: endpoint.url } } },
      models: how.includes("LangChain") ? { default: chat } : {},
    });
    expect((await cadre.run({ agent: "clerk", request: "Close it." })).error).toBeUndefined();
    expect(served().at(-1)).toContain(`{"id":${ID}}`);
  });
});

test("a number that code has already rounded is not sent unasked", async () => {
  const tools = [reader("shop.find", () => ({ id: Number(ID), amount: 1 }))];
  const { start, served } = await office({
    server,
    config,
    tools,
    steps: { ...steps, find: use("shop.find") },
  });
  const { pending, warnings } = await start({ yes: true });
  expect(pending[0].reason).toContain("last digits may be lost");
  expect(warnings).toEqual([expect.stringContaining('shop.find: In its result, "id" is too long')]);
  expect(served()).toEqual([]);
});

test("a rounded number is refused for an input of text", async () => {
  const { start } = await office({
    graph: { inputs: { id: { type: "string" } } },
    steps: { show: { template: "x" } },
  });
  await expect(start({ inputs: { id: Number(ID) } })).rejects.toThrow('wrong value for the input "id"');
});
