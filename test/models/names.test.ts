import { afterEach, expect, test, vi } from "vitest";
import type { Env, ModelSettings } from "../../src/core/settings.js";
import { findEndpoint } from "../../src/models/endpoint.js";
import { openModels } from "../../src/models/open.js";
import { scriptedModel } from "../../src/testing.js";
import { ask, serve } from "./requests.js";

afterEach(() => vi.unstubAllEnvs());

const keys = { OPENAI_API_KEY: "o", DEEPSEEK_API_KEY: "d" };
const own = "http://127.0.0.1:9/v1";
const gateway = "https://gateway.example/v1";
const router = "https://openrouter.ai/api/v1";

// Addresses are only worked out here: nothing is sent.
test.each<[ModelSettings, Env, string, ModelSettings?]>([
  [{ model: "gpt-5" }, keys, "api.openai.com gpt-5 o"],
  [{ model: "deepseek/chat" }, keys, "api.deepseek.com chat d"],
  [{ model: "ollama/qwen3:4b" }, keys, "localhost:11434 qwen3:4b undefined"],
  [
    { model: "openrouter/deepseek/chat" },
    { ...keys, OPENROUTER_API_KEY: "r" },
    "openrouter.ai deepseek/chat r",
  ],
  [{ model: "deepseek/chat", baseUrl: router, apiKey: "r" }, keys, "openrouter.ai deepseek/chat r"],
  [{ model: "chat", baseUrl: "https://api.deepseek.com/v1" }, keys, "api.deepseek.com chat d"],
  [{ model: "deepseek/chat", baseUrl: gateway }, keys, "gateway.example chat undefined"],
  [{ model: "x", baseUrl: gateway }, { ...keys, OPENAI_BASE_URL: gateway }, "gateway.example x o"],
  [{ model: "Qwen/Qwen3" }, { ...keys, OPENAI_BASE_URL: gateway }, "gateway.example Qwen/Qwen3 o"],
  [{ model: "gemini/pro" }, { ...keys, OPENAI_BASE_URL: gateway }, "gateway.example gemini/pro o"],
  [{ model: "deepseek/chat" }, { ...keys, OPENAI_BASE_URL: gateway }, "api.deepseek.com chat d"],
  [{ model: "deepseek/chat" }, { ...keys, OPENAI_BASE_URL: own }, "127.0.0.1:9 deepseek/chat o"],
  [{ model: "ollama/qwen3" }, { OPENAI_BASE_URL: own }, "127.0.0.1:9 qwen3 undefined"],
  [{ model: "gpt-5", apiKey: "k" }, keys, "127.0.0.1:9 gpt-5 undefined", { model: "x", baseUrl: own }],
  [{ model: "small" }, keys, "gateway.example small g", { model: "x", baseUrl: gateway, apiKey: "g" }],
  [
    { model: "gpt-5", apiKey: "k" },
    {},
    "api.openai.com gpt-5 k",
    { model: "x", baseUrl: gateway, apiKey: "g" },
  ],
  [{ model: "deepseek/small" }, {}, "api.deepseek.com small k", { model: "deepseek/large", apiKey: "k" }],
])("%j with %j goes to %s", (settings, env, expected, main) => {
  const { url, model, apiKey } = findEndpoint(settings, env, main);
  expect(`${url.host} ${model} ${apiKey}`).toBe(expected);
});

test.each<[string | undefined, Env, RegExp]>([
  [undefined, {}, /OPENAI_API_KEY.*--model local/],
  ["gemini/pro", keys, /GEMINI_API_KEY/],
  ["azure/mine", keys, /AZURE_OPENAI_BASE_URL/],
  ["x", { OPENAI_BASE_URL: "localhost:8080" }, /OPENAI_BASE_URL is not a usable URL/],
  ["a", keys, /a → b → a/],
  ["local/./missing.gguf", {}, /no model file at .*missing\.gguf/],
])("%s with %j says what to set", (name, env, message) => {
  const models = { a: { model: "x", fallback: "b" }, b: { model: "y", fallback: "a" } };
  const expected = expect.objectContaining({ code: "no_model", message: expect.stringMatching(message) });
  expect(() => openModels({ models, env, dir: "." }).get(name)).toThrow(expected);
});

test("the default is the given one, then the file's, then the environment's", async () => {
  const { env } = await serve((body) => body.model);
  const models = { default: { model: "written" }, fast: { model: "quick" } };
  const said = async (...args: Parameters<typeof openModels>) => (await ask(openModels(...args).get())).text;
  const given = { default: scriptedModel({ clerk: ["given"] }) };
  expect(await said({ models, env, dir: "." }, { given })).toBe("given");
  expect(await said({ models, env, dir: "." }, { given: { default: "fast" } })).toBe("quick");
  expect(await said({ models, env, dir: "." })).toBe("written");
  expect(await said({ models: {}, env, dir: "." })).toBe("stand-in");
});

test("nothing of the process's own variables is sent", async () => {
  const [server, other] = [await serve(() => "12"), await serve(() => "no")];
  for (const name of ["API_KEY", "ORG_ID", "ORGANIZATION", "PROJECT_ID"])
    vi.stubEnv(`OPENAI_${name}`, "ambient");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-token: ambient");
  vi.stubEnv("OPENAI_BASE_URL", other.url);
  const entry = {
    model: "x",
    baseUrl: `${server.url}/?api-version=1`,
    headers: { "api-key": "mine" },
    body: { seed: 1 },
  };
  await ask(openModels({ models: { default: entry }, env: {}, dir: "." }).get());
  expect(server.requests).toMatchObject([
    { path: "/v1/chat/completions?api-version=1", headers: { "api-key": "mine" }, body: { seed: 1 } },
  ]);
  expect(JSON.stringify(server.requests)).not.toContain("ambient");
});
