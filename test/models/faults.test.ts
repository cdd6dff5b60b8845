import { getEventListeners } from "node:events";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { openModels } from "../../src/models/open.js";
import { type Answer, refusal, startModelServer } from "../stand-ins/model.js";
import { ask, modelAt, serve } from "./requests.js";

const never = () => new Promise<never>(() => {});
const quota = refusal(429, "You exceeded your current quota.", { type: "insufficient_quota" });

test.each<[string, Answer, RegExp]>([
  ["a wrong key", refusal(401, "Incorrect API key: secret-key-1"), /refused the key.*\[hidden\].*apiKey/],
  ["a spent quota", quota, /no credit or quota/],
  ["a spend limit", refusal(429, "No.", { code: "project_spend_limit_exceeded" }), /no credit/],
  ["no balance", refusal(402, "Insufficient Balance"), /no credit/],
  ["an unknown model", refusal(404, "No such model."), /No such model.*CADRE_MODEL/],
  [
    "a model that was shut down",
    refusal(404, "The model `small` has been deprecated.", { code: "model_not_found" }),
    /"small".*has been shut down.*Name a current model in CADRE_MODEL/,
  ],
  ["too much input", refusal(400, "This model's maximum context length is 8 tokens."), /contextTokens/],
  [
    "an error in a list",
    { status: 400, body: [{ error: { message: "API key not valid." } }] },
    /key not valid/,
  ],
  ["an error under another name", { status: 422, body: { detail: "Field required" } }, /Field required/],
  ["a redirect", { status: 307, headers: { location: "/elsewhere" } }, /Redirects are not followed/],
  ["the model's own refusal", { message: { refusal: "I will not." } }, /I will not/],
])("%s is final, says why, and holds no key", async (_, answer, message) => {
  const { model, requests } = await modelAt(() => answer);
  const error = await ask(model).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: "model_refused",
    transient: false,
    message: expect.stringMatching(message),
  });
  expect(inspect(error, { depth: 9 })).not.toContain("secret-key-1");
  expect(requests).toHaveLength(1);
});

test.each<[string, Answer, number?]>([
  ["a rate limit", refusal(429, "Slow down.", {}, { "retry-after": "7" }), 7000],
  ["an overload", refusal(503, "Busy.", {}, { "retry-after-ms": "250", "retry-after": "1" }), 250],
  ["a date to wait for", refusal(429, "Wait.", {}, { "retry-after": new Date(0).toUTCString() }), 0],
  ["a proxy's page", { status: 502, body: "<html>Bad gateway</html>" }],
  [
    "a gateway's error under 200",
    { status: 200, body: { error: { code: 502, message: "Upstream failed" } } },
  ],
  ["a reply with no choices", { status: 200, body: { choices: [] } }],
  ["half a reply", { status: 200, body: '{"choices": [' }],
])("%s may pass, and is tried once", async (_, answer, retryAfterMs) => {
  const { model, requests } = await modelAt(() => answer);
  await expect(ask(model)).rejects.toMatchObject({
    code: "model_unavailable",
    transient: true,
    retryAfterMs,
  });
  expect(requests).toHaveLength(1);
});

test("DashScope's quota error is a limit per minute", async () => {
  const { model } = await modelAt(() => quota, { model: "dashscope/qwen-plus" });
  await expect(ask(model)).rejects.toMatchObject({ transient: true });
});

test("a server that has stopped is named", async () => {
  const server = await startModelServer(() => "");
  await server.close();
  const error = await ask(openModels({ models: {}, env: server.env, dir: "." }).get()).catch(
    (thrown) => thrown,
  );
  expect(error).toMatchObject({
    transient: true,
    message: expect.stringMatching(/127\.0\.0\.1.*ECONNREFUSED/),
  });
});

test("silence ends at the time limit", async () => {
  const { model } = await modelAt(never, { timeout: "50ms" });
  await expect(ask(model)).rejects.toMatchObject({
    transient: true,
    message: expect.stringContaining("timeout"),
  });
});

test("a cancelled call throws the signal's reason, and no call leaves a listener", async () => {
  const controller = new AbortController();
  const { model, requests } = await modelAt(
    () => {
      if (requests.length === 1) return "12";
      controller.abort("stop");
      return never();
    },
    { timeout: "1h" },
  );
  expect((await ask(model, {}, controller.signal)).text).toBe("12");
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  await expect(ask(model, {}, controller.signal)).rejects.toBe("stop");
});

test("a fallback answers, and when it fails too both causes are given", async () => {
  const answers = ["12", refusal(503, "Busy.")];
  const [first, second] = [await serve(() => quota), await serve(() => answers.shift()!)];
  const models = {
    default: { model: "large", baseUrl: first.url, apiKey: "first-key", fallback: "spare" },
    spare: { model: "small", baseUrl: second.url, contextTokens: 4000 },
  };
  const model = openModels({ models, env: {}, dir: "." }).get();
  expect(model.contextTokens).toBe(4000);
  expect(await ask(model)).toMatchObject({ text: "12", model: "small" });
  expect(second.requests[0]!.headers.authorization).toBeUndefined();
  await expect(ask(model)).rejects.toMatchObject({
    transient: true,
    message: expect.stringMatching(/quota.*Busy/),
  });
});
