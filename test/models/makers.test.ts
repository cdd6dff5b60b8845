import { calcPrice } from "@pydantic/genai-prices";
import { afterEach, describe, expect, test, vi } from "vitest";
import type { ModelSettings } from "../../src/core/settings.js";
import { NEWER } from "../../src/models/newer-prices.js";
import { openModels } from "../../src/models/open.js";
import { costOf, listingByName } from "../../src/models/prices.js";
import { claude } from "../stand-ins/claude.js";
import { type Answerer, like, refusal } from "../stand-ins/model.js";
import { after, ask, listen, modelAt, planSchema, query, question, serve } from "./requests.js";

afterEach(() => vi.unstubAllGlobals());

/** A model at its maker's own address. Every request is turned to the stand-in before it leaves. */
async function atMaker(answer: Answerer, settings: ModelSettings) {
  const { url, requests } = await serve(answer);
  const [real, hosts] = [fetch, [] as string[]];
  vi.stubGlobal("fetch", (target: string, init: object) => {
    hosts.push(new URL(target).host);
    return real(new URL(new URL(target).pathname, url), init);
  });
  const env = { OPENAI_API_KEY: "openai-key", ANTHROPIC_API_KEY: "claude-key" };
  return { model: openModels({ models: { default: settings }, env, dir: "." }).get(), requests, hosts };
}

const text = (words: string) => ({ type: "text", text: words });
const thinking = { type: "thinking", thinking: "Count first." };
const call = { type: "tool_use", id: "toolu_1", name: "data_query", input: { sql: "select 1" } };
const cached = { cache_control: { type: "ephemeral" } };

describe("Claude", () => {
  const sonnet = { model: "anthropic/claude-sonnet-5" };

  test.each([true, false])(
    "runs a tool loop with caching and its thinking (streamed: %s)",
    async (streamed) => {
      const usage = { input_tokens: 500, cache_read_input_tokens: 9000, cache_creation_input_tokens: 500 };
      const answer = claude(({ messages }) => ({
        content: messages.length === 1 ? [thinking, text("I will look."), call] : [text("There are 12.")],
        usage: { ...usage, output_tokens: 100 },
      }));
      const { model, requests, hosts } = await atMaker(answer, { ...sonnet, effort: "low" });
      const send = async (request: object) =>
        streamed ? (await listen(model, request)).reply : ask(model, request);
      const first = await send({ tools: [query] });
      expect(first).toMatchObject({
        text: "I will look.",
        toolCalls: [{ name: "data.query", args: call.input }],
        usage: { inputTokens: 10_000, cachedTokens: 9000, outputTokens: 100 },
      });
      // At $2, $0.20, $2.50 and $10 for a million fresh, read, written and output tokens.
      expect(first.usage.costUsd).toBeCloseTo(0.001 + 0.0018 + 0.00125 + 0.001, 8);
      const note = { role: "user" as const, text: "Is that all?" };
      expect((await send({ tools: [query], messages: [...after(first), note] })).text).toBe("There are 12.");
      expect(hosts).toEqual(["api.anthropic.com", "api.anthropic.com"]);
      const { headers, body } = requests[1]!;
      expect([headers["x-api-key"], headers.authorization]).toEqual(["claude-key", undefined]);
      expect(body).toMatchObject({ system: [cached], output_config: { effort: "low" } });
      expect(body.messages.slice(1)).toEqual([
        {
          role: "assistant",
          content: [{ ...thinking, signature: expect.any(String) }, text("I will look."), call],
        },
        {
          role: "user",
          content: [
            { type: "tool_result", tool_use_id: "toolu_1", content: [text("12")], ...cached },
            text(note.text),
          ],
        },
      ]);
    },
  );

  test("goes on without its thinking once the tools have changed", async () => {
    const { model, requests } = await atMaker(
      claude(() => ({ content: [thinking, call] })),
      sonnet,
    );
    const messages = after(await ask(model, { tools: [query] }));
    await ask(model, { tools: [query, { ...query, name: "data.more" }], messages });
    await ask(model, { tools: [query], messages });
    expect(requests.map(({ body }) => body.messages[1]?.content.length)).toEqual([undefined, 2, 1, 2]);
  });

  test("takes over another model's call, and is found by its bare name", async () => {
    const { model, requests } = await atMaker(
      claude(() => ({ content: [text("12")] })),
      { model: "claude-sonnet-5" },
    );
    const toolCalls = [{ id: "functions.data_query:0", name: "data.query", args: '{"sql": ' }];
    expect((await ask(model, { tools: [query], messages: after({ text: "", toolCalls }) })).text).toBe("12");
    expect(requests).toHaveLength(1);
    expect(model.contextTokens).toBe(1_000_000);
  });

  test("gives a plan, and pays for no cache of a conversation that ends there", async () => {
    const { model, requests } = await atMaker(
      claude(() => ({ content: [text('{"steps": []}')] })),
      sonnet,
    );
    expect((await ask(model, { schema: planSchema })).value).toEqual({ steps: [] });
    expect(requests[0]!.body.messages).toEqual([{ role: "user", content: [text(question[1]!.text)] }]);
  });

  test("makes no call that was cut off, and says when it refuses", async () => {
    const stops = ["max_tokens", "refusal"];
    const { model } = await atMaker(
      claude(() => ({ content: [call], stop: stops.shift() })),
      sonnet,
    );
    expect(await ask(model, { tools: [query] })).toMatchObject({
      truncated: true,
      toolCalls: [{ args: "" }],
    });
    await expect(ask(model)).rejects.toMatchObject({ code: "model_refused" });
  });

  test("an overload in the middle of a stream may pass", async () => {
    const error = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    const { model } = await atMaker(() => ({ status: 200, events: [error] }), sonnet);
    await expect(listen(model)).rejects.toMatchObject({ code: "model_unavailable", transient: true });
  });

  test("behind a gateway keeps Chat Completions, unless told otherwise", async () => {
    const usual = await modelAt(() => "12", sonnet);
    const told = await modelAt(
      claude(() => ({ content: [text("12")] })),
      { ...sonnet, useMessagesApi: true },
    );
    for (const { model } of [usual, told]) await ask(model);
    expect([usual, told].map(({ requests }) => requests[0]!.path)).toEqual([
      "/v1/chat/completions",
      "/v1/messages",
    ]);
  });
});

describe("OpenAI", () => {
  test.each([
    [{}, "/v1/responses"],
    [{ useResponsesApi: false }, "/v1/chat/completions"],
    [{ body: { seed: 1 } }, "/v1/chat/completions"],
  ])("with %j starts on %s", async (settings, path) => {
    const { model, requests } = await atMaker(
      like("openai", () => "12"),
      { model: "gpt-5.4", ...settings },
    );
    await ask(model, { tools: [query] });
    expect(requests.map((request) => request.path)).toEqual([path]);
  });

  test.each<[string, (body: any) => unknown, number]>([
    ["Encrypted content is not supported with this model.", (body) => body.include, 400],
    ["The requested model 'x' is not supported with the Responses API.", (body) => body.input, 400],
    ["Missing scopes: api.responses.write.", (body) => body.input, 401],
  ])("learns from %s", async (said, refuses, status) => {
    const answer: Answerer = (body) => (refuses(body) ? refusal(status, said) : "12");
    const { model, requests } = await atMaker(answer, { model: "gpt-4.1" });
    for (const _ of [1, 2]) expect((await ask(model)).text).toBe("12");
    expect(requests).toHaveLength(3);
  });

  test("commentary is not heard or answered with, and goes back with its phase", async () => {
    const said = (phase: string, words: string) => ({
      type: "message",
      role: "assistant",
      phase,
      content: [{ type: "output_text", text: words }],
    });
    const output = [said("commentary", "Let me count."), said("final_answer", "Twelve.")];
    const events = [
      ...output.flatMap((item, output_index) => [
        { type: "response.output_item.added", output_index, item: { ...item, content: [] } },
        { type: "response.output_text.delta", output_index, delta: item.content[0]!.text },
      ]),
      { type: "response.completed", response: { output } },
    ];
    const { model, requests } = await atMaker(() => ({ status: 200, events }), { model: "gpt-5.4" });
    const { pieces, reply } = await listen(model);
    expect([pieces.join(""), reply.text]).toEqual(["Twelve.", "Twelve."]);
    await listen(model, { messages: after(reply) });
    expect(requests[1]!.body.input.slice(2)).toMatchObject([
      { phase: "commentary", content: "Let me count." },
      { phase: "final_answer", content: "Twelve." },
    ]);
  });
});

describe("costs", () => {
  const counted = (usage: object) => () => ({
    status: 200,
    body: { choices: [{ message: { content: "12" }, finish_reason: "stop" }], usage },
  });
  const warm = {
    prompt_tokens: 10_000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 9000 },
  };

  test.each<[Partial<ModelSettings>, number | null, boolean]>([
    [{ model: "gpt-4o" }, 0.0025 + 0.01125 + 0.001, true],
    [{ model: "gpt-6.1-terra" }, 0.001 + 0.00045 + 0.0005, true],
    [{ model: "claude-sonnet-5" }, 0.0048, true],
    [{ model: "claude-sonnet-5", price: { input: 4, output: 20 } }, 0.0096, false],
    [{ price: { input: 2, output: 10, cachedInput: 0.2 } }, 0.0048, false],
    [{ price: { input: 2, output: 10 } }, 0.021, false],
    [{ model: "ollama/gpt-4o" }, null, false],
    [{ model: "gpt-oss-20b" }, null, false],
  ])("with %j, a call that is mostly cached costs %s", async (settings, cost, listed) => {
    const { usage } = await ask((await modelAt(counted(warm), settings)).model);
    expect(usage.costUsd).toEqual(cost === null ? null : expect.closeTo(cost, 8));
    expect(usage.listedUsd).toBe(listed ? usage.costUsd : undefined);
  });

  test("the prices that Cadre holds itself are only those that the table lacks, and have their tiers", () => {
    for (const { id } of NEWER.models) expect(calcPrice({}, id, { providerId: NEWER.id })).toBeNull();
    const listings = listingByName("gpt-6.1-terra");
    const cost = (inputTokens: number, tier: string) =>
      costOf({ inputTokens, outputTokens: 100_000, tier }, undefined, { listings }).costUsd;
    expect([cost(100_000, "default"), cost(100_000, "flex"), cost(500_000, "default")]).toEqual(
      [0.6, 0.3, 1.75].map((dollars) => expect.closeTo(dollars, 8)),
    );
  });

  test("thinking that is only in the total is output, and a reported cost comes before the table", async () => {
    const usage = { prompt_tokens: 2000, completion_tokens: 200, total_tokens: 6200, cost: 0.5 };
    const { model } = await modelAt(counted(usage), { model: "gemini/gemini-2.5-pro" });
    expect((await ask(model)).usage).toEqual({ inputTokens: 2000, outputTokens: 4200, costUsd: 0.5 });
  });
});
