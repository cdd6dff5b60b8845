import { FakeListChatModel } from "@langchain/core/utils/testing";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { expect, test } from "vitest";
import { type GivenModel, openModels } from "../../src/models/open.js";
import { type Answerer, like, refusal } from "../stand-ins/model.js";
import { after, ask, modelAt, planSchema, query, serve } from "./requests.js";

const open = (model: GivenModel) =>
  openModels({ models: {}, env: {}, dir: "." }, { given: { default: model } }).get();

async function chatModelAt(answer: Answerer) {
  const { url, requests } = await serve(answer);
  const chat = new ChatOpenAI({ model: "small", apiKey: "secret-key-1", configuration: { baseURL: url } });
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
