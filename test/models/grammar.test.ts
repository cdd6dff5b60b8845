import { afterAll, expect, test } from "vitest";
import { jsonGrammar, toolGrammar } from "../../src/models/grammar.js";
import { readLocalCalls } from "../../src/models/local-prompt.js";
import { importOptional } from "../../src/servers/optional-packages.js";
import { planSchema, query } from "./requests.js";

const installed = process.env.CADRE_TEST_MODELS === "1";
const library = installed ? await importOptional<any>("node-llama-cpp", "This test") : undefined;
const llama = await library?.getLlama({ gpu: false, build: "never", skipDownload: true });
afterAll(() => llama?.dispose());

/** llama.cpp's own matcher is the judge, and needs no model. */
async function allows(grammar: string, text: string): Promise<boolean> {
  return (await llama.createGrammar({ grammar }))._testText(text);
}

const step = { agent: "operations" };
const tree = { type: "object", properties: { leaf: { type: ["integer", "null"] }, under: { $ref: "#" } } };
const task = { required: ["agent"], properties: { agent: { enum: ["a"] }, with: { type: "object" } } };
const wait = { required: ["wait"], properties: { wait: { type: "string" } } };
const nested = {
  required: ["onlyIf", "steps"],
  properties: {
    onlyIf: { anyOf: [{ type: "null" }, task] },
    steps: { type: "array", items: { anyOf: [task, wait] } },
  },
};

test.runIf(installed).each<[any, unknown, boolean]>([
  [planSchema, { steps: [step] }, true],
  [
    planSchema,
    { steps: [{ agent: "研究", with: { a: [1.5, { b: null }], c: 'x"\n' } }, step], output: "" },
    true,
  ],
  [planSchema, { steps: [{ ...step, task: "Count.", with: {} }] }, true],
  [planSchema, { steps: [{ agent: "nobody" }] }, false],
  [planSchema, { steps: [{ task: "Count." }] }, false],
  [planSchema, { steps: [{ ...step, extra: 1 }] }, false],
  [planSchema, { steps: [] }, false],
  [planSchema, { steps: [step, step, step] }, false],
  [planSchema, { steps: [step], output: "x".repeat(21) }, false],
  [tree, {}, true],
  [tree, { under: { leaf: null, under: { leaf: -3 } } }, true],
  [tree, { under: { leaf: 1.5 } }, false],
  [{ type: "integer", minimum: 1, maximum: 100 }, 100, true],
  [{ type: "integer", minimum: 1, maximum: 100 }, 1000, false],
  [{ type: "integer", minimum: 0, maximum: 1e9 }, 1000, true],
  [{ type: "string", maxLength: 100_000 }, "long", true],
  [{ anyOf: [{ const: 'a"\\' }, { type: "boolean" }] }, 'a"\\', true],
  [nested, { onlyIf: null, steps: [{ wait: "3d" }, { agent: "a", with: { n: 1 } }] }, true],
  [nested, { onlyIf: { agent: "a" }, steps: [] }, true],
  [nested, { steps: [], onlyIf: null }, false],
  [nested, { onlyIf: null, steps: [{ agent: "a", wait: "3d" }] }, false],
  [{ type: "object", additionalProperties: { type: "number" } }, { a: "1" }, false],
])("the grammar agrees with its schema (%#)", async (schema, value, expected) => {
  expect(await allows(jsonGrammar(schema), JSON.stringify(value))).toBe(expected);
});

const call = (name: string, args: string) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${args}}\n</tool_call>`;

test.runIf(installed)("a reply with tools is text, or valid calls, and is read back", async () => {
  const grammar = toolGrammar([{ ...query, name: "data_query" }]);
  const good = call("data_query", '{"sql": "}"}');
  expect(await allows(grammar, "Write to <tom@example.com> if 1 < 2.\n")).toBe(true);
  expect(await allows(grammar, `Looking.\n${good}\n${good}`)).toBe(true);
  expect(await allows(grammar, call("other", '{"sql": ""}'))).toBe(false);
  expect(await allows(grammar, `Looking. ${call("data_query", "{}")}`)).toBe(false);
  expect(readLocalCalls(`Looking.\n${good}\n${good.slice(0, -17)}`)).toEqual({
    text: "Looking.",
    calls: ['{"sql": "}"}', '{"sql": "'].map((args) => ({ name: "data_query", args })),
  });
});
