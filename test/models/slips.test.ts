import { describe, expect, test } from "vitest";
import { demandsOf, misfit } from "../../src/core/schema-check.js";
import { portableSchema } from "../../src/models/tool-schemas.js";
import { claude } from "../stand-ins/claude.js";
import { delta, refusal } from "../stand-ins/model.js";
import { ask, listen, modelAt, query, question } from "./requests.js";

describe("reasoning in the text", () => {
  test.each([
    "<thinking>Hm.</thinking>\nTwelve.",
    "<thought>Hm.</thought>Twelve.",
    "<reasoning>Hm.</reasoning>Twelve.",
    "[THINK]Hm.[/THINK]Twelve.",
    "<|channel>thought\nHm.<channel|>Twelve.",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Twelve.",
  ])("is neither heard nor the answer: %j", async (text) => {
    const events = [...[...text].map((content) => delta({ content })), delta({}, "stop")];
    const { pieces, reply } = await listen((await modelAt(() => ({ status: 200, events }))).model);
    expect([pieces.join(""), reply.text]).toEqual(["Twelve.", "Twelve."]);
  });

  test.each([
    ["They want a count.\n</think>\n\nTwelve.", "Twelve."],
    ["<think></think><think>Hm.</think>Twelve.<|im_end|>", "Twelve."],
    ["They want a count.</think>Twelve.<｜end▁of▁sentence｜>", "Twelve."],
    ["analysisThey want a count.assistantfinalTwelve.", "Twelve."],
    ["<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Twelve.<|END_RESPONSE|>", "Twelve."],
    ["There are <|begin_of_box|>12<|end_of_box|>.", "There are 12."],
    ["analysis shows that </think> ends it.", undefined],
    ["Close it with `</think>` and go on.", undefined],
    ["It wrote:\n```\nHm.\n</think>\n```", undefined],
  ])("%j", async (text, answer = text) => {
    expect((await ask((await modelAt(() => text)).model)).text).toBe(answer);
  });
});

describe("a call", () => {
  const called = async (tool: string, args: unknown, messages = question) =>
    ask((await modelAt(() => ({ calls: [{ tool, args }] }))).model, { tools: [query], messages });

  test.each([
    ["functions.data_query", '{"sql": "a"}', { sql: "a" }],
    ["data_query<|channel|>commentary", '{"sql": "a"}', { sql: "a" }],
    ["data_query", JSON.stringify('{"sql": "a"}'), { sql: "a" }],
    ["data_query", '{}{"sql": "a"}', { sql: "a" }],
    ["data_query", '```json\n{"sql": "a"}\n```', { sql: "a" }],
    ["data_query", '{\n"sql": "a\nb"}', { sql: "a\nb" }],
    ["data_query", "null", {}],
    ["data_query", '{"sql": "a"}{"sql": "b"}', '{"sql": "a"}{"sql": "b"}'],
    ["data_query", '{"sql": "a\nb', '{"sql": "a\nb'],
  ])("to %s with %j", async (tool, written, args) => {
    expect((await called(tool, written)).toolCalls).toMatchObject([{ name: "data.query", args }]);
  });

  const leaks = ["select 1</arg_value><arg_key>limit", "select 1</｜DSML｜parameter>"];

  test.each(leaks)("with the markup %j in a value goes back, unless the model was given it", async (sql) => {
    expect(await called("data_query", { sql })).toMatchObject({
      toolCalls: [],
      fault: expect.stringContaining("markup"),
    });
    const given = await called("data_query", { sql }, [{ role: "user", text: `Run ${sql}` }]);
    expect(given.toolCalls).toHaveLength(1);
  });

  const ended = (reason: string) => ({
    status: 200,
    body: { choices: [{ finish_reason: reason, index: 0 }] },
  });

  test.each([
    refusal(400, "Failed to call a function.", { code: "tool_use_failed" }),
    refusal(500, "error parsing tool call: raw='{'"),
    ended("function_call_filter: MALFORMED_FUNCTION_CALL"),
  ])("that the endpoint could not read goes back to the model: %j", async (answer) => {
    const { pieces, reply } = await listen((await modelAt(() => answer)).model, { tools: [query] });
    expect(reply.fault).toContain("could not be read");
    expect(pieces).toEqual([]);
  });

  test("that a filter stopped is refused, with the reason", async () => {
    const { model } = await modelAt(() => ended("content_filter: PROHIBITED_CONTENT"));
    const error = await ask(model).catch((caught) => caught);
    expect([error.code, error.message]).toEqual([
      "model_refused",
      expect.stringContaining("PROHIBITED_CONTENT"),
    ]);
  });
});

test("a reply that was empty does not go back empty", async () => {
  const { model, requests } = await modelAt(() => "12");
  await ask(model, { messages: [...question, { role: "assistant", text: "", toolCalls: [] }, question[1]!] });
  expect(requests[0]!.body.messages[2].content).not.toBe("");
});

test("half an emoji is not sent, and text about one is", async () => {
  const { model, requests } = await modelAt(() => "12");
  await ask(model, { messages: [{ role: "user", text: `😀 \\ud83d ${"😀".slice(0, 1)}` }] });
  expect(requests[0]!.body.messages[0].content).toBe("😀 \\ud83d \ufffd");
});

test("a DashScope model that only thinks, and only streams, is asked in that way", async () => {
  const { model, requests } = await modelAt(
    (body) => {
      if (body.enable_thinking === false)
        return refusal(400, "The value of the enable_thinking parameter is restricted to True.");
      return body.stream ? "12" : refusal(400, "This model only support stream mode");
    },
    { model: "dashscope/qwq-plus" },
  );
  for (const _ of [1, 2]) expect((await ask(model)).text).toBe("12");
  expect(requests).toHaveLength(4);
});

describe("a tool's schema", () => {
  const text = { type: "string" };
  const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });

  test("that is sound is sent as it is", () => {
    const sound = object({ type: text, format: { ...text, format: "date" }, pattern: { enum: [1] } });
    for (const schema of [query.inputSchema, sound])
      expect(JSON.stringify(portableSchema(schema))).toBe(JSON.stringify(schema));
  });

  test.each<[object, object]>([
    [{}, object({})],
    [{ type: "object", properties: [], required: null }, object({})],
    [
      {
        anyOf: [
          object({ kind: { const: "a" }, id: text }, { required: ["kind", "id"] }),
          object({ kind: { const: "b" } }, { required: ["kind"] }),
        ],
      },
      object({ kind: { anyOf: [{ const: "a" }, { const: "b" }] }, id: text }, { required: ["kind"] }),
    ],
    [
      { $ref: "#/$defs/A", $defs: { A: object({ id: text }) } },
      object({ id: text }, { $defs: expect.anything() }),
    ],
    [{ allOf: [{ $ref: "#" }], properties: { id: text } }, object({ id: text })],
    [object({ tags: { type: "array" } }), object({ tags: { type: "array", items: {} } })],
    [object({ n: { type: "int", required: true }, s: "str" }), object({ n: { type: "integer" }, s: text })],
    [object({ row: { $ref: "#/components/schemas/Row" } }), object({ row: {} })],
  ])("%j is sent as %j", (declared: any, sent) => expect(portableSchema(declared)).toEqual(sent));

  test.each<[object, unknown, unknown]>([
    [{ ...text, pattern: "^INV\\-[0-9]+$" }, "INV-12", "INV12"],
    [{ ...text, pattern: "(?i)^inv" }, "INV", 1],
    [{ ...text, format: "uuid" }, "1429989fe8ac4effbc8f57f56486db54", 1],
    [{ ...text, format: "date-time" }, "2027-01-05T09:00:00", 1],
    [{ type: "number", minimum: 0, exclusiveMinimum: true }, 0.5, 0],
    [{ type: "object", patternProperties: { "^x\\-": text } }, { "x-1": "a" }, { "x-1": 1 }],
    [{ type: "object", patternProperties: { "(?i)x": text }, additionalProperties: false }, { X: "a" }, 1],
    [{ allOf: [{ $id: "a", ...text }, { $id: "a" }] }, "a", 1],
    [{ ...text, anyOf: [text, null] }, "a", 1],
    [{ ...text, $ref: "#nowhere" }, "a", 1],
    [{ ...text, $ref: "#/properties/field" }, "a", 1],
    [{ ...text, enum: [1, 2] }, 1, 3],
    [{ ...text, nullable: true }, null, 1],
    [{ type: "array", items: [text, { type: "number" }] }, ["a", 1], [1, "a"]],
  ])("%j takes %j and not %j", (field, good: any, bad: any) => {
    const schema = demandsOf(object({ field }) as any);
    expect(misfit(schema, { field: good })).toBeUndefined();
    expect(misfit(schema, { field: bad })).toMatch(/^field/);
  });

  const odd = {
    name: "mail.list",
    description: "Lists mail.",
    inputSchema: object({ $filter: text }) as any,
  };
  const refusing = (said: string) => (body: any) =>
    body.tools[1].function.parameters.properties.$filter ? refusal(400, said) : "12";

  test("that an endpoint refuses without naming it does not stop the agent", async () => {
    const { model } = await modelAt(refusing("tools.function.parameters is not a valid json schema"));
    expect((await ask(model, { tools: [query, odd] })).text).toBe("12");
  });

  test.each([
    ["Claude", claude(() => ({ content: [{ type: "text", text: "12" }] }))],
    ["OpenAI", refusing("Invalid schema for function 'mail_list': In context=()")],
    ["Gemini", refusing("* GenerateContentRequest.tools[0].function_declarations[1].parameters: bad")],
  ])("that %s still refuses moves into its description, and no other does", async (maker, answer) => {
    const { model, requests } = await modelAt(answer, { useMessagesApi: maker === "Claude" });
    for (const _ of [1, 2]) expect((await ask(model, { tools: [query, odd] })).text).toBe("12");
    const descriptions = requests[2]!.body.tools.map((tool: any) => (tool.function ?? tool).description);
    expect(descriptions).toEqual([query.description, expect.stringContaining('"$filter"')]);
    expect(requests).toHaveLength(3);
  });
});
