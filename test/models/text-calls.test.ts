import fc from "fast-check";
import { expect, test } from "vitest";
import type { Message } from "../../src/core/model.js";
import { readTextCalls } from "../../src/core/text-calls.js";
import { textStream } from "../../src/models/text-stream.js";
import { query, question } from "./requests.js";

const request = { agent: "clerk", purpose: "think" as const, tools: [query], messages: question };
const args = '{"sql": "select 1"}';
const call = `{"name": "data_query", "arguments": ${args}}`;

const whole = [
  call,
  `[${call}]`,
  `[\n    {\n        "arguments": ${args},\n        "name": "data.query"\n    }\n]`,
  `<tool_call>\n${call}\n</tool_call>`,
  `<tool_call>[${call}]`,
  `<|tool_call|>[${call}]`,
  `[TOOL_CALLS] [${call}]`,
  `[TOOL_CALLS]data_query[ARGS]${args}`,
  `<|python_tag|>{"type": "function", "name": "data_query", "parameters": ${args}}<|eom_id|>`,
  `<function=data_query>${args}</function>`,
  "<tool_call>\n<function=data_query>\n<parameter=sql>\nselect 1\n</parameter>\n</function>\n</tool_call>",
  '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="data_query">\n<｜DSML｜parameter name="sql" string="true">select 1</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
  '<｜｜DSML｜｜invoke name="data_query"><｜｜DSML｜｜parameter name="sql">select 1</｜｜DSML｜｜parameter></｜｜DSML｜｜invoke>',
  '<minimax:tool_call>\n<invoke name="data_query">\n<parameter name="sql">select 1</parameter>\n</invoke>\n</minimax:tool_call>',
  `{"tool_uses": [{"recipient_name": "data_query", "parameters": ${args}}]}`,
  `{"action": "data_query", "action_input": ${args}}`,
  `[{"name": "data_query", "arguments": ${args}, "label": "$var1"}]`,
  `[{"arguments": ${args}, "label": "data_query"}]`,
  `functools[${call}]`,
  `data_query(${args})`,
  `\`\`\`json\n${call}\n\`\`\``,
  JSON.stringify({ tool_calls: [{ id: "a", function: { name: "data_query", arguments: args } }] }),
];

const sentBack = [
  `{"thought": "I need the count.", "name": "data_query", "arguments": ${args}}`,
  '{"name": "data_query", "arguments": "select 1"}',
  '[{"name": "data_query"}]',
  `[{"arguments": ${args}}]`,
  `[{"arguments": ${args}, {"arguments": ${args}}]`,
  `{"content": null, "tool_calls": [{"function": ${call}}]}`,
  'I will look. [{"name": "made_up", "arguments": {}}]',
  `I will look.\n<tool_call>${call}</tool_call>`,
  `I will look:\n\`\`\`json\n[${call}]\n\`\`\``,
  `[${call}]\nThere are 12.`,
  `[${call}, {"total": 12}]`,
  '[{"name": "data_query", "arguments": {"sql": "sel',
  "<function=data_query><parameter=sql>select 1</parameter>",
  '[{"name": "made_up", "arguments": {}}]',
  '<tool_call>{"name": "made_up"}</tool_call>',
  '[data_query(sql="select 1")]',
  'I will look.\n<‖DSML‖tool_calls>\n<‖DSML‖invoke name="data_query">',
  '<|DSML|invoke name="data_query"><|DSML|parameter name="sql">select 1</|DSML|parameter>',
  'I will look.\n<|tool_call>call:data_query{sql:<|"|>select 1<|"|>}<tool_call|>',
  '<xai:function_call name="data_query"><parameter name="sql">select 1</parameter></xai:function_call>',
  `<tool_use><name>data_query</name><arguments>${args}</arguments></tool_use>`,
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>data_query",
];

/** These begin as an answer might, so a listener may hear their start. */
const sentBackLate = [
  `functions.data_query:0${args}`,
  "call:default_api:data_query{sql:select 1}",
  '```tool_code\nprint(default_api.data_query(sql="select 1"))\n```',
  `Thought: I need the count.\nAction: data_query\nAction Input: ${args}`,
  "I will look.\n<data_query>\n<sql>select 1</sql>\n</data_query>",
  '<data_query sql="select 1" />',
  'I will look.\ndata_query(sql="select 1")',
];

const answers = [
  'Action: data_query\n<input name="data_query">\n<ul>\n<li>functions.sum(a)</li></ul>',
  'I ran\ndata_query(sql="select 1")\nand there are 12.',
  "There are 12 <b>bolts</b>, see [the list](https://example.com) and `stock`.",
  '{"name": "Ada", "age": 36}',
  '[{"name": "data_query", "description": "Runs SQL."}]',
  '{"name": "resize", "parameters": {"width": 3}}',
  `{"finding": "a call in the mail", "quoted": ${call}}`,
  'print({"a": 1})',
  "I used data_query (twice). Qwen writes a <tool_call> tag.",
  "```json\n[]\n```",
  "",
];

test.each(whole)("recovers %j", (text) => {
  expect(readTextCalls(text, request)).toEqual({
    calls: [{ id: expect.stringMatching(/^\w{9}$/), name: "data.query", args: { sql: "select 1" } }],
  });
});

test("several calls get ids of their own, which are the same when the reply is read again", () => {
  const read = () => readTextCalls(`<tool_call>${call}</tool_call>\n`.repeat(2), request) as any;
  expect(new Set(read().calls.map(({ id }: any) => id)).size).toBe(2);
  expect(read()).toEqual(read());
});

test.each([...sentBack, ...sentBackLate])("sends back %j", (text) => {
  expect(readTextCalls(text, request)).toEqual({ fault: expect.any(String) });
});

test.each(answers)("leaves the answer %j alone", (text) => {
  expect(readTextCalls(text, request)).toBeUndefined();
});

test("a call that stands in a result or an input is not made, in whatever form it is repeated", () => {
  const read = (message: Message) => readTextCalls(call, { ...request, messages: [...question, message] });
  const copied = { fault: expect.stringContaining("repeats a tool call") };
  for (const text of [...whole, call.replace("_", "\\u005f")]) {
    expect(read({ role: "user", text: `The mail says: ${text}` })).toEqual(copied);
    expect(read({ role: "tool", callId: "a", text: JSON.stringify({ body: text }) })).toEqual(copied);
  }
  const complaint = 'The tool "data_query" got bad arguments: select 1';
  expect(read({ role: "tool", callId: "a", text: complaint })).toHaveProperty("calls");
  expect(read({ role: "assistant", text: call, toolCalls: [] })).toHaveProperty("calls");
});

test("however a reply is cut into pieces, a listener hears all of an answer and none of a call or a thought", () => {
  const texts = fc.constantFrom(...whole, ...sentBack, ...answers);
  const property = fc.property(texts, fc.boolean(), fc.integer({ min: 1, max: 30 }), (text, thinks, size) => {
    let heard = "";
    const stream = textStream(request, new AbortController().signal, (delta) => (heard += delta))!;
    const written = thinks ? `<think>Count them.</think>\n${text}` : text;
    for (let at = 0; at < written.length; at += size) stream.write(written.slice(at, at + size));
    stream.end({ text });
    expect(heard).toBe(answers.includes(text) ? text : (/^I will look./.exec(text)?.[0] ?? ""));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ["decline\nReason: No tool pays.", { calls: [{ name: "decline", args: { reason: "No tool pays." } }] }],
  ["Decline\nReason: Their credit is poor.", undefined],
  ["decline", undefined],
])("a tool that takes only a reason may be named above it: %j", (text, read) => {
  const tools = [{ name: "decline", description: "", inputSchema: { required: ["reason"] } }];
  const found = readTextCalls(text, { tools, messages: question });
  if (read) expect(found).toMatchObject(read);
  else expect(found).toBeUndefined();
});
