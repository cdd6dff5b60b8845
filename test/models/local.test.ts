import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Message } from "../../src/core/model.js";
import { openModels } from "../../src/models/open.js";
import { fetchWeights, findWeights } from "../../src/models/weights.js";
import { type Reply, startService } from "../stand-ins/service.js";
import { ask, planSchema, query } from "./requests.js";

const { signal } = new AbortController();

async function hub(reply: Reply) {
  const service = await startService(() => reply);
  const dir = await mkdtemp(join(tmpdir(), "cadre-weights-"));
  onTestFinished(async () => {
    await service.close();
    await rm(dir, { recursive: true });
  });
  return { service, place: { dir, env: { HF_ENDPOINT: service.url, XDG_CACHE_HOME: dir } } };
}

test("the model is downloaded once, with progress", async () => {
  const { service, place } = await hub({ body: "GGUF....", headers: { "content-length": "8" } });
  const [weights, progress] = [findWeights("local", place), vi.fn()];
  for (const _ of [1, 2]) await fetchWeights(weights, signal, progress);
  expect(await readFile(weights.file, "utf8")).toBe("GGUF....");
  expect(service.requests.map(({ url }) => url.pathname)).toEqual([
    "/ibm-granite/granite-3.3-2b-instruct-GGUF/resolve/main/granite-3.3-2b-instruct-Q4_K_M.gguf",
  ]);
  expect(progress).toHaveBeenLastCalledWith(expect.objectContaining({ receivedBytes: 8, totalBytes: 8 }));
});

test.each<[string, Reply]>([
  ["HTTP 403", { status: 403 }],
  ["not a GGUF file", { body: "<html>Sign in</html>" }],
  ["terminated", { body: "GGUF", headers: { "content-length": "99", connection: "close" } }],
])("a download that fails (%s) says so and leaves no file", async (cause, reply) => {
  const { place } = await hub(reply);
  await expect(fetchWeights(findWeights("local", place), signal)).rejects.toThrow(
    new RegExp(`${cause}.*local/\\./`),
  );
  expect((await readdir(place.dir, { recursive: true })).filter((name) => name.includes(".gguf"))).toEqual(
    [],
  );
});

test("without the package, the message says how to install it and nothing is downloaded", async () => {
  const { service, place } = await hub({ body: "GGUF" });
  vi.stubEnv("XDG_CACHE_HOME", place.dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(ask(openModels({ ...place, models: {} }).get("local"))).rejects.toThrow(
    "npm install --prefix",
  );
  expect(service.requests).toEqual([]);
});

test.runIf(process.env.CADRE_TEST_MODELS === "1")(
  "a file that is no model is named",
  { timeout: 30_000 },
  async () => {
    const { place } = await hub({});
    await writeFile(join(place.dir, "notes.gguf"), "These are notes, not weights.");
    const model = openModels({ ...place, models: {} }).get("local/./notes.gguf");
    await expect(ask(model)).rejects.toThrow(/notes\.gguf could not be loaded/);
  },
);

const real = [
  {
    where: "in process (set CADRE_TEST_GGUF to a file)",
    model: `local/${process.env.CADRE_TEST_GGUF}`,
    set: process.env.CADRE_TEST_GGUF,
  },
  {
    where: "on llama-server (set CADRE_TEST_LLAMA_SERVER to its URL)",
    model: "llama-server/any",
    set: process.env.CADRE_TEST_LLAMA_SERVER,
  },
];

for (const { where, model, set } of real) {
  describe.skipIf(!set)(`a real model ${where}`, { timeout: 120_000 }, () => {
    const entry = { model, temperature: 0, maxTokens: 150 };
    const env = { LLAMA_SERVER_BASE_URL: set };
    const models = openModels({
      models: { default: entry, brief: { ...entry, maxTokens: 8 } },
      env,
      dir: ".",
    });
    const user = (text: string): Message => ({ role: "user", text });
    afterAll(models.close);

    test("answers calls made at once, up to its limit", async () => {
      const texts = ["What is the capital of France?", "Write a long story."];
      const [capital, story] = await Promise.all(
        texts.map((text) => ask(models.get("brief"), { messages: [user(text)] })),
      );
      expect(capital!.text).toContain("Paris");
      expect(story).toMatchObject({ truncated: true, usage: { outputTokens: 8 } });
    });

    test("keeps to a schema", async () => {
      const { value } = await ask(models.get(), { purpose: "plan", schema: planSchema });
      expect(new Validator(planSchema as any).validate(value).errors).toEqual([]);
    });

    // The chat template of a very small model may have no tools; in process they are in our own prompt.
    test.runIf(model.startsWith("local"))("calls a tool", async () => {
      const shown = ["select 1", "select 2"].flatMap((sql): Message[] => [
        user(sql),
        { role: "assistant", text: "", toolCalls: [{ id: sql, name: "data.query", args: { sql } }] },
      ]);
      const { toolCalls } = await ask(models.get(), {
        tools: [query],
        messages: [...shown, user("select 3")],
      });
      expect(toolCalls).toMatchObject([{ name: "data.query", args: { sql: "select 3" } }]);
    });

    test("refuses input that does not fit, and answers again after a cancelled call", async () => {
      await expect(ask(models.get(), { messages: [user("word ".repeat(9000))] })).rejects.toThrow(
        "contextTokens",
      );
      const cancelled = ask(
        models.get(),
        { messages: [user("Write a long story.")] },
        AbortSignal.timeout(100),
      );
      await expect(cancelled).rejects.toMatchObject({ name: "TimeoutError" });
      expect(
        (await ask(models.get("brief"), { messages: [user("What is the capital of France?")] })).text,
      ).toContain("Paris");
    });
  });
}
