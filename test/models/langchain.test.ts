import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { AIMessage } from "@langchain/core/messages";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { afterEach, expect, test, vi } from "vitest";
import { type GivenModel, openModels } from "../../src/models/open.js";
import { type Answerer, delta, like, refusal } from "../stand-ins/model.js";
import { after, ask, listen, modelAt, planSchema, query, serve } from "./requests.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

const open = (model: GivenModel) =>
  openModels({ models: {}, env: {}, dir: "." }, { given: { default: model } }).get();

async function chatModelAt(answer: Answerer, fields = {}, streams = true) {
  const { url, requests } = await serve(answer, streams);
  const configuration = { baseURL: url };
  const chat = new ChatOpenAI({ model: "small", apiKey: "secret-key-1", configuration, ...fields });
  return { model: open(chat), requests };
}

test("a LangChain model calls tools, broken ones too, and is sent their results", async () => {
  const calls = [
    { tool: "data_query", args: { sql: "select 1" } },
    { tool: "data_query", args: "not json" },
  ];
  const { model, requests } = await chatModelAt(
    like("vllm", () => (requests.length === 1 ? { calls } : "12")),
  );
  const first = await ask(model, { tools: [query] });
  expect(first).toMatchObject({ model: "small", usage: { inputTokens: 10, outputTokens: 5 } });
  expect(first.toolCalls).toMatchObject(calls.map(({ args }) => ({ name: "data.query", args })));
  expect((await ask(model, { tools: [query], messages: after(first) })).text).toBe("12");
  expect(requests[1]!.body.messages.at(-1)).toMatchObject({ role: "tool", tool_call_id: "call_1_1" });
});

test("any LangChain model can give a structured reply", async () => {
  const model = open(new FakeListChatModel({ responses: ['```json\n{"steps": []}\n```'] }));
  expect((await ask(model, { schema: planSchema })).value).toEqual({ steps: [] });
});

test("its errors are mapped, after one try", async () => {
  const { model, requests } = await chatModelAt(() =>
    refusal(503, "Busy, secret-key-1.", {}, { "retry-after": "2" }),
  );
  const message = expect.stringContaining("Busy, [hidden]");
  await expect(ask(model)).rejects.toMatchObject({ code: "model_unavailable", retryAfterMs: 2000, message });
  expect(requests).toHaveLength(1);
});

test.each([chatModelAt, modelAt])(
  "a call inside somebody's graph stays out of its callbacks (%#)",
  async (at) => {
    const { model } = await at(() => "12");
    const theirs = new FakeListChatModel({ responses: ["theirs"] });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("work", async () => {
        expect((await ask(model)).text).toBe("12");
        await theirs.invoke("hello");
        return {};
      })
      .addEdge(START, "work")
      .compile();
    const seen: string[] = [];
    const callbacks = [
      { awaitHandlers: true, handleLLMEnd: (result: any) => seen.push(result.generations[0][0].text) },
    ];
    await graph.invoke({ messages: [] }, { callbacks });
    expect(seen).toEqual(["theirs"]);
  },
);

test("a model that is set to stream is heard word by word, and reaches only its own endpoint", async () => {
  const [send, hosts] = [fetch, new Set<string>()];
  // LangChain's other way of streaming downloads a tokenizer. Such a request would be noted here, and not sent.
  vi.stubGlobal("fetch", (url: string, init: object) => {
    const { hostname } = new URL(url);
    hosts.add(hostname);
    return hostname === "127.0.0.1" ? send(url, init) : Promise.resolve(Response.json({}));
  });
  const calls = [{ tool: "data_query", args: { sql: "select 1" } }];
  const { model } = await chatModelAt(() => ({ text: "Looking now.", calls }), { streaming: true });
  expect(await listen(model, { tools: [query] })).toMatchObject({
    pieces: ["Looking", " now."],
    reply: { toolCalls: [{ name: "data.query", args: calls[0]!.args }], usage: { inputTokens: 10 } },
  });
  await ask(model);
  expect([...hosts]).toEqual(["127.0.0.1"]);
});

test("a model that is not set to stream makes one plain request, and one with no such setting streams", async () => {
  const { model, requests } = await chatModelAt(() => "Twelve bolts.", {}, false);
  expect((await listen(model)).pieces).toEqual(["Twelve bolts."]);
  expect(requests).toMatchObject([{ body: { stream: false } }]);
  const { pieces } = await listen(open(new FakeListChatModel({ responses: ["123"] })));
  expect([pieces[0], pieces.join("")]).toEqual(["1", "123"]);
});

test.each([true, false])("a call that was cut off is not mended (streaming: %s)", async (streaming) => {
  const args = '{"body":"Please pay 12';
  const answer = () => ({ calls: [{ tool: "data_query", args }], finishReason: "length" });
  const { model } = await chatModelAt(answer, { streaming });
  expect(await ask(model, { tools: [query] })).toMatchObject({ truncated: true, toolCalls: [{ args }] });
});

test("the last call of a reply that was cut off is not trusted when it comes parsed", async () => {
  const chat = new FakeListChatModel({ responses: [] });
  const calls = ["a", "b"].map((id) => ({ id, name: "data_query", args: { sql: id } }));
  const message = new AIMessage({
    content: "",
    tool_calls: calls,
    response_metadata: { stop_reason: "max_tokens" },
  });
  chat._generate = async () => ({ generations: [{ text: "", message }] });
  const { toolCalls } = await ask(open(chat));
  expect(toolCalls.map(({ args }) => args)).toEqual([{ sql: "a" }, '{"sql":"b"}']);
});

test("a stream that just stops is a fault that may pass", async () => {
  const events = [delta({ role: "assistant", content: "Please pay 12" })];
  const { model } = await chatModelAt(() => ({ status: 200, events }), { streaming: true });
  await expect(ask(model)).rejects.toMatchObject({ code: "model_unavailable", transient: true });
});

test("with LangSmith on, a call opens no trace of its own, and the model's own callbacks fire", async () => {
  const collector = await serve(() => ({ status: 200, body: {} }));
  vi.stubEnv("LANGSMITH_ENDPOINT", collector.url);
  vi.stubEnv("LANGSMITH_TRACING", "true");
  const traced = vi.spyOn(LangChainTracer.prototype, "onRunCreate").mockResolvedValue();
  vi.spyOn(LangChainTracer.prototype, "onRunUpdate").mockResolvedValue();
  const handleLLMEnd = vi.fn();
  const theirs = await chatModelAt(() => "12", { streaming: true, callbacks: [{ handleLLMEnd }] });
  for (const { model } of [theirs, await modelAt(() => "12")]) await listen(model, { tools: [query] });
  await awaitAllCallbacks();
  expect([traced.mock.calls.length, handleLLMEnd.mock.calls.length]).toEqual([0, 1]);

  await ask(open(new FakeListChatModel({ responses: ["12"], callbacks: [new LangChainTracer()] })));
  await awaitAllCallbacks();
  expect(traced).toHaveBeenCalledTimes(1);
});
