import { describe, expect, test } from "vitest";
import { providers } from "../../src/models/providers.js";
import { like, type ProviderName, refusal } from "../stand-ins/model.js";
import { after, ask, modelAt, planSchema, query } from "./requests.js";

const plan = { steps: [{ agent: "operations", with: { day: 1 } }] };
const calls = [{ tool: "data_query", args: { sql: "select 1" } }];

describe.each([...providers.keys()] as ProviderName[])("%s", (provider) => {
  const model = `${provider}/${provider === "openrouter" ? "maker/" : ""}small`;

  test("gives a plan, having been shown its schema", async () => {
    const at = await modelAt(
      like(provider, () => ({ json: plan })),
      { model, maxTokens: 99 },
    );
    expect((await ask(at.model, { purpose: "plan", schema: planSchema })).value).toEqual(plan);
    expect(at.requests).toHaveLength(provider === "dashscope" ? 2 : 1);
    const { body } = at.requests.at(-1)!;
    const seen = /openai|azure/.test(provider)
      ? JSON.stringify(body.response_format)
      : body.messages[0].content;
    expect(seen).toContain(JSON.stringify(planSchema));
    expect(body.model).toBe(model.slice(provider.length + 1));
    expect(body[/openai|azure/.test(provider) ? "max_completion_tokens" : "max_tokens"]).toBe(99);
  });

  test("carries on from another model's broken tool call", async () => {
    const at = await modelAt(
      like(provider, () => ({ calls })),
      { model },
    );
    const toolCalls = [{ id: "a", name: "data.query", args: '{"sql": ' }];
    const replay = { author: "another", message: { reasoning: "not for you" }, calls: [{}] };
    const reply = await ask(at.model, { tools: [query], messages: after({ text: "", toolCalls, replay }) });
    expect(reply.toolCalls).toMatchObject([{ name: "data.query", args: { sql: "select 1" } }]);
    expect(at.requests).toHaveLength(1);
    expect(JSON.stringify(at.requests)).not.toContain("not for you");
  });
});

test.each([
  ["deepseek", { reasoning_content: "Count first." }, {}],
  ["vllm", { reasoning: "Count first." }, {}],
  ["openrouter", { reasoning_details: [{ type: "reasoning.encrypted", data: "x" }] }, {}],
  ["gemini", {}, { extra_content: { google: { thought_signature: "signed" } } }],
] as const)("%s gets its reasoning back after a checkpoint", async (provider, message, call) => {
  const answer = like(provider, () => ({ message, calls: [{ ...calls[0]!, call }] }));
  const { model, requests } = await modelAt(answer, { model: `${provider}/maker/small` });
  await ask(model, { tools: [query], messages: after(await ask(model, { tools: [query] })) });
  expect(requests[1]!.body.messages[2]).toMatchObject({ ...message, tool_calls: [call] });
});

test("moves to the Responses API when told to, stays there, and sends its reasoning back", async () => {
  const answer = like("openai", (body) => (body.text ? { json: plan } : { calls }));
  const { model, requests } = await modelAt(answer, { model: "openai/gpt-6.1-sol", effort: "low" });
  const first = await ask(model, { tools: [query] });
  expect(first).toMatchObject({
    toolCalls: [{ name: "data.query" }],
    usage: { inputTokens: 10, outputTokens: 5 },
  });
  await ask(model, { tools: [query], messages: after(first) });
  expect(requests.map(({ path }) => path)).toEqual([
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/responses",
  ]);
  expect(requests[2]!.body).toMatchObject({
    store: false,
    reasoning: { effort: "low" },
    tools: [{ strict: false }],
  });
  expect(requests[2]!.body.input.slice(2)).toMatchObject([
    { type: "reasoning", encrypted_content: "sealed-2" },
    { type: "function_call", call_id: "call_2_0", name: "data_query" },
    { type: "function_call_output", call_id: "call_2_0", output: "12" },
  ]);
  expect((await ask(model, { schema: planSchema })).value).toEqual(plan);
});

test.each([
  ["deepseek", ["json_schema", "json_object", "json_object"]],
  ["anthropic", ["json_schema", "json_object", undefined, undefined]],
] as const)("an unnamed endpoint like %s is stepped down to, once", async (provider, formats) => {
  const { model, requests } = await modelAt(like(provider, () => ({ json: plan })));
  for (const _ of [1, 2]) expect((await ask(model, { schema: planSchema })).value).toEqual(plan);
  expect(requests.map(({ body }) => body.response_format?.type)).toEqual(formats);
});

test("an unnamed endpoint gets the token cap that it asks for", async () => {
  const { model, requests } = await modelAt(
    like("openai", () => "12"),
    { maxTokens: 7 },
  );
  await ask(model);
  expect(requests[1]!.body.max_completion_tokens).toBe(7);
});

test("a refusal that is not about the format is not asked again", async () => {
  const { model, requests } = await modelAt(() => refusal(400, "Unknown parameter: 'colour'."));
  await expect(ask(model, { schema: planSchema })).rejects.toThrow("colour");
  expect(requests).toHaveLength(1);
});

test.each([
  ["llama-server", "response_format"],
  ["deepseek", "messages"],
] as const)("%s is sent a schema that the prompt describes once, in %s", async (provider, field) => {
  const answer = like(provider, () => ({ json: plan }));
  const { model, requests } = await modelAt(answer, { model: `${provider}/small` });
  await ask(model, { schema: planSchema, schemaInPrompt: true });
  const { body } = requests[0]!;
  expect(Object.keys(body).filter((key) => JSON.stringify(body[key]).includes("maxItems"))).toEqual([field]);
});
