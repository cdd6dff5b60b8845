import fc from "fast-check";
import { expect, test } from "vitest";
import { findJson } from "../../src/core/find-json.js";
import { toolNames } from "../../src/core/tool-names.js";
import { ask, modelAt, planSchema, query } from "./requests.js";

test.each([
  ['```json\r\n{"a": "```"}\r\n```', { a: "```" }],
  ['See [1]. Here it is: {"a": "} \\" {"} Anything else?', { a: '} " {' }],
  ['Use {braces} like "this":\n```\n[1]\n```', [1]],
  ['{"steps": [{"agent": "a"}, {"agent": ', undefined],
  ["No JSON here.", undefined],
])("finds the JSON in %j", (text, value) => {
  expect(findJson(text)).toEqual(value);
});

test("a reply's thinking is not its answer, and a reply that was cut off says so", async () => {
  const answers = [
    { text: '<think>{"draft": "longer"}</think>Sure! {"a": 1}' },
    { text: '{"a": ', finishReason: "length" },
  ];
  const { model } = await modelAt(() => answers.shift()!, { price: { input: 2, output: 8 } });
  expect(await ask(model, { schema: planSchema })).toMatchObject({
    value: { a: 1 },
    usage: { costUsd: 60 / 1e6 },
  });
  const cut = await ask(model, { schema: planSchema });
  expect(cut).toMatchObject({ truncated: true, usage: { outputTokens: 5 } });
  expect(cut).not.toHaveProperty("value");
});

test("untidy tool calls come back usable", async () => {
  const calls = [
    { tool: "data_query", args: '{"sql": ' },
    { tool: "data.query", args: "" },
    { tool: "made_up", args: "[1]" },
  ].map((call) => ({ ...call, call: { id: "same" } }));
  const { model } = await modelAt(() => ({ calls, finishReason: "stop" }));
  const { toolCalls } = await ask(model, { tools: [query] });
  expect(toolCalls.map(({ name, args }) => [name, args])).toEqual([
    ["data.query", '{"sql": '],
    ["data.query", {}],
    ["made_up", "[1]"],
  ]);
  expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(3);
});

test("usage is estimated when an endpoint reports none", async () => {
  const { model } = await modelAt(() => ({
    status: 200,
    body: { choices: [{ message: { content: "12345678" } }] },
  }));
  expect((await ask(model)).usage).toEqual({ inputTokens: 11, outputTokens: 2, costUsd: null });
});

test("any tool names go out valid and distinct, and come back", () => {
  const name = fc.array(fc.constantFrom("a", ".", "_", "1", "天", "x".repeat(40)), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.property(fc.uniqueArray(name.map((parts) => parts.join(""))), (own) => {
    const names = toolNames(own.map((name) => ({ ...query, name })));
    for (const sent of own.map(names.outward)) expect(sent).toMatch(/^[a-z_][\w-]{0,63}$/i);
    expect(own.map(names.outward).map(names.inward)).toEqual(own);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
