import { describe, expect, test } from "vitest";
import { hashText } from "../../src/core/json.js";
import { openModels } from "../../src/models/open.js";
import { type Answer, delta, refusal } from "../stand-ins/model.js";
import { after, ask, listen, modelAt, query, serve } from "./requests.js";

const sql = { sql: "select 1" };
const calls = [{ tool: "data_query", args: sql }];
const stream = (...events: unknown[]) => ({ status: 200, events });
const piece = (fields: object, args: string, name?: string) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

describe.each([false, true])("with useResponsesApi: %s", (useResponsesApi) => {
  test.each([
    [true, ["There", " are", " 12."]],
    [false, ["There are 12."]],
  ])("one request gives the text, calls and usage (the endpoint streams: %s)", async (streams, heard) => {
    const answer = () => ({ text: "There are 12.", calls: [...calls, ...calls] });
    const { model, requests } = await modelAt(answer, { useResponsesApi }, streams);
    const { pieces, reply } = await listen(model, { tools: [query] });
    expect(pieces).toEqual(heard);
    expect(reply).toMatchObject({
      text: "There are 12.",
      toolCalls: [0, 1].map((index) => ({ id: `call_1_${index}`, name: "data.query", args: sql })),
      usage: { inputTokens: 10, outputTokens: 5 },
    });
    expect(requests).toMatchObject([{ body: { stream: true } }]);
  });

  test("no stream is asked for when nobody listens", async () => {
    const { model, requests } = await modelAt(() => "12", { useResponsesApi });
    await ask(model);
    expect(JSON.stringify(requests[0]!.body)).not.toContain("stream");
  });
});

test("text is heard before the reply has ended", async () => {
  let hear = (_: string) => {};
  const heard = new Promise((resolve) => (hear = resolve));
  const { model } = await modelAt(() =>
    stream(delta({ content: "Twelve" }), () => heard, delta({ content: " bolts." }, "stop")),
  );
  expect((await ask(model, {}, undefined, hear)).text).toBe("Twelve bolts.");
});

test.each([
  ["stream_options", "Unrecognized request argument supplied: stream_options", [true, true, true]],
  ["stream", "Your organization must be verified to stream this model.", [true, undefined, undefined]],
])("an endpoint that refuses %s is not sent it again", async (field, message, streamed) => {
  const { model, requests } = await modelAt((body) =>
    body[field] ? refusal(400, message) : "Twelve bolts.",
  );
  for (const _ of [1, 2]) expect((await listen(model)).pieces.join("")).toBe("Twelve bolts.");
  expect(requests.map(({ body }) => body.stream)).toEqual(streamed);
  expect(requests[2]!.body).not.toHaveProperty("stream_options");
});

const begun = delta({ content: "Please pay 12" });

test.each<[string, Answer, string]>([
  ["a bare 400", refusal(400, "Bad request"), "Please pay 12 euros."],
  ["a bare 501", { status: 501, body: "Not Implemented" }, "Please pay 12 euros."],
  ["a stream that is done for no reason", stream(begun, "[DONE]"), "Please pay 12"],
])("an endpoint that answers `stream` with %s is asked without it from then on", async (_, answer, heard) => {
  const text = "Please pay 12 euros.";
  const { model, requests } = await modelAt((body) => (body.stream ? answer : text));
  const { pieces, reply } = await listen(model);
  expect([pieces, reply.text, (await listen(model)).pieces]).toEqual([[heard], text, [text]]);
  expect(requests.map(({ body }) => body.stream)).toEqual([true, undefined, undefined]);
});

test("a request that is refused either way does not turn streaming off", async () => {
  const { model, requests } = await modelAt(() => (requests.length > 2 ? "12" : refusal(400, "Bad request")));
  await expect(listen(model)).rejects.toMatchObject({ code: "model_refused" });
  await listen(model);
  expect(requests.map(({ body }) => body.stream)).toEqual([true, undefined, true]);
});

const cut = (response: any) =>
  new Promise((resolve) => response.write("", () => resolve(response.destroy())));

test.each<[string, Answer, boolean?]>([
  ["just stops", stream(begun)],
  ["stops after a call's name", stream(piece({ index: 0, id: "a" }, "", "data_query"))],
  ["loses its connection", stream(begun, cut)],
  ["stops inside an event", stream(begun, '{"choices": [{"del')],
  ["is empty", stream()],
  ["reports an error", stream(begun, { error: { code: "server_error", message: "Provider left" } })],
  ["reports an error about itself", stream(begun, { error: { code: 500, message: "The stream failed" } })],
  ["of the Responses API stops", stream({ type: "response.output_text.delta", delta: "Please" }), true],
  [
    "of the Responses API fails",
    stream({ type: "response.failed", response: { output: [], error: { message: "Overloaded" } } }),
    true,
  ],
])("a stream that %s is a fault that may pass", async (what, answer, useResponsesApi) => {
  const { model, requests } = await modelAt(() => answer, { useResponsesApi });
  await expect(listen(model, { tools: [query] })).rejects.toMatchObject({
    code: "model_unavailable",
    transient: true,
  });
  // One that ends cleanly, but for no reason, is asked for once more as a whole.
  expect(requests).toHaveLength(/stops($| after)/.test(what) ? 2 : 1);
});

test.each(['{"sql": "delete from t', ""])("a call that was cut off at %j keeps that text", async (args) => {
  const { model } = await modelAt(() => ({
    calls: [...calls, { tool: "data_query", args }],
    finishReason: "length",
  }));
  const { reply } = await listen(model, { tools: [query] });
  expect(reply).toMatchObject({ truncated: true, toolCalls: [{ args: sql }, { args }] });
});

test.each([
  ["no index", {}],
  ["one index", { index: 0 }],
])("streamed calls with %s stay apart, and usage that repeats counts once", async (_, index) => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, cost: 0.25 };
  const events = ["a", "b"].flatMap((id) => [
    piece({ ...index, id }, '{"sql": ', "data_query"),
    piece(index, `"${id}"}`),
  ]);
  const { model } = await modelAt(() =>
    stream(...[...events, delta({}, "stop")].map((event) => ({ ...event, usage }))),
  );
  expect((await listen(model, { tools: [query] })).reply).toMatchObject({
    toolCalls: ["a", "b"].map((id) => ({ id, args: { sql: id } })),
    usage: { inputTokens: 10, outputTokens: 5, costUsd: 0.25 },
  });
});

test("streamed reasoning is not heard, and is sent back whole", async () => {
  const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
  const signed = { extra_content: { google: { thought_signature: "signed" } } };
  const { model, requests } = await modelAt(() =>
    stream(
      ...["Count", " first."].map((text) =>
        delta({ reasoning_content: text, reasoning_details: [{ ...detail, text }] }),
      ),
      delta({ reasoning_details: [{ ...detail, signature: "sealed" }] }),
      ...["<thi", "nk>Hm.</think>\n", "Looking."].map((content) => delta({ content })),
      piece({ index: 0, id: "a", ...signed }, "{}", "data_query"),
      delta({}, "tool_calls"),
    ),
  );
  const { pieces, reply } = await listen(model, { tools: [query] });
  expect(pieces).toEqual(["Looking."]);
  await ask(model, { tools: [query], messages: after(reply) });
  expect(requests[1]!.body.messages[2]).toEqual({
    role: "assistant",
    content: "Looking.",
    reasoning_content: "Count first.",
    reasoning_details: [{ ...detail, text: "Count first.", signature: "sealed" }],
    tool_calls: [{ id: "a", type: "function", function: { name: "data_query", arguments: "{}" }, ...signed }],
  });
});

test("reasoning that release 16ebc88 stored is still sent back", async () => {
  const { url, requests } = await serve(() => "12");
  const author = hashText(`${new URL(url).origin} small`, 8);
  const toolCalls = [{ id: "a", name: "data.query", args: sql }];
  const reasoning = [1, 2].map((id) => ({ type: "reasoning", id, summary: [], encrypted_content: "sealed" }));
  const records = [{ message: { reasoning: "Count." }, calls: [{ extra_content: "signed" }] }, { reasoning }];
  for (const record of records) {
    const entry = { model: "small", baseUrl: url, useResponsesApi: "reasoning" in record };
    const model = openModels({ models: { default: entry }, env: {}, dir: "." }).get();
    await ask(model, {
      tools: [query],
      messages: after({ text: "", toolCalls, replay: { author, ...record } as any }),
    });
  }
  expect(requests[0]!.body.messages[2]).toMatchObject({
    content: null,
    reasoning: "Count.",
    tool_calls: [{ id: "a", extra_content: "signed" }],
  });
  expect(requests[1]!.body.input.slice(2, -1)).toMatchObject([...reasoning, { type: "function_call" }]);
});

test.each([
  ["before any text", refusal(503, "Busy."), ["Twelve", " bolts."]],
  ["after some", stream(begun), ["Please pay 12"]],
])("when a model fails %s, a listener hears one model only", async (_, failure, heard) => {
  const [first, second] = [await serve(() => failure), await serve(() => "Twelve bolts.")];
  const models = {
    default: { model: "large", baseUrl: first.url, fallback: "spare" },
    spare: { model: "small", baseUrl: second.url },
  };
  const { pieces, reply } = await listen(openModels({ models, env: {}, dir: "." }).get());
  expect([pieces, reply.text]).toEqual([heard, "Twelve bolts."]);
});
