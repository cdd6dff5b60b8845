import { expect, test } from "vitest";
import { scriptedModel } from "../../src/testing.js";
import { ask, listen, planSchema, query, question } from "./requests.js";

test("each agent gets its own replies, in order", async () => {
  const fault = new Error("down");
  const model = scriptedModel({
    clerk: [{ calls: [{ tool: "data.query", args: { sql: "x" } }] }, fault, (request) => request.purpose],
    lead: async () => ({ json: { steps: [] } }),
  });
  expect((await ask(model)).toolCalls).toMatchObject([{ name: "data.query", args: { sql: "x" } }]);
  expect(await ask(model, { agent: "lead", schema: planSchema })).toMatchObject({
    value: { steps: [] },
    model: "scripted",
  });
  await expect(ask(model)).rejects.toBe(fault);
  expect(await ask(model)).toMatchObject({ text: "think", usage: { inputTokens: 11, outputTokens: 2 } });
  model.assertDone();
});

test("an unused reply and an unanswered call both fail", async () => {
  const model = scriptedModel({ lead: ["unused"] });
  await expect(ask(model)).rejects.toMatchObject({ code: "model_refused", transient: false });
  expect(model.assertDone).toThrow(/no reply .* "clerk".*\n"lead" never used 1/);
});

test("a request is recorded as it was made", async () => {
  const model = scriptedModel({ clerk: ["12"] });
  const messages = [...question];
  await ask(model, { messages });
  messages.pop();
  expect(model.requests[0]!.messages).toEqual(question);
});

test("a reply that never comes gives way to the signal", async () => {
  const controller = new AbortController();
  const call = ask(scriptedModel({ clerk: () => new Promise(() => {}) }), {}, controller.signal);
  controller.abort("stop");
  await expect(call).rejects.toBe("stop");
});

test("text is streamed word by word", async () => {
  const { pieces } = await listen(scriptedModel({ clerk: ["There are 12."] }), { tools: [query] });
  expect(pieces).toEqual(["There", " are", " 12."]);
});
