import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_LIMITS } from "../../src/core/limits.js";
import { scriptedModel } from "../../src/testing.js";
import {
  CLERK,
  call,
  eventsOf,
  give,
  latch,
  office,
  plan,
  reader,
  STOCK,
  scriptSkill,
  textOf,
  toClerk,
  use,
} from "./setup.js";

const stoppedBy = (limit: string) => ({
  status: "failed",
  error: { code: "limit_exceeded", message: expect.stringContaining(`limit ${limit}`) },
});
const counts = () => toClerk([call("shop.stock"), "${{ results.r1 }}"]);

/** A scripted model each of whose calls takes 100 tokens and one dollar. */
function metered(script, contextTokens = 128_000) {
  const model = scriptedModel(script);
  const usage = { inputTokens: 60, outputTokens: 40, costUsd: 1 };
  return {
    ...model,
    contextTokens,
    call: async (request, signal) => ({ ...(await model.call(request, signal)), usage }),
  };
}

describe("a limit", () => {
  test.each([
    ["modelCalls", 3, 4],
    ["tokens", 300, 400],
    ["costUsd", 3, 4],
  ])("on %s is shared by all levels, outlives a restart, and can be raised", async (name, low, high) => {
    const model = metered(counts());
    const { cadre, reopen } = await office({
      config: { limits: { [name]: low } },
      models: { default: model },
    });
    const { id } = await cadre.run("Count.");
    await cadre.close();
    const later = await reopen();
    expect(await later.resume(id)).toMatchObject(stoppedBy(name));
    expect(model.requests).toHaveLength(3);
    expect(await later.resume(id, { limits: { [name]: high } })).toMatchObject({
      output: STOCK,
      usage: { modelCalls: 4, costUsd: 4 },
    });
  });

  test("on steps keeps the results so far, and a graph's own outranks the organisation's", async () => {
    const steps = { a: { template: "First." }, b: { template: "Second.", needs: ["a"] } };
    const { cadre, start } = await office({
      steps,
      graph: { limits: { steps: 2 } },
      config: { limits: { steps: 50 } },
    });
    const stopped = await start();
    expect(stopped).toMatchObject({ ...stoppedBy("steps"), results: [{ step: "a", output: "First." }] });
    expect(await cadre.resume(stopped.id)).toMatchObject(stoppedBy("steps"));
    expect(await cadre.resume(stopped.id, { limits: { steps: 3 } })).toMatchObject({
      status: "succeeded",
      output: "Second.",
    });
  });

  test("on steps stops a script that calls without end, and outlives a restart", async () => {
    let calls = 0;
    const { cadre, start } = await office({
      config: { scripts: { trust: ["*"] }, limits: { steps: 10 } },
      agents: { clerk: { skills: ["spin"] } },
      files: scriptSkill("spin", `for (;;) await cadre.tool("shop.tick", {}).catch(() => {});`),
      tools: [reader("shop.tick", () => ++calls)],
      steps: { spin: { agent: CLERK, skill: "spin" } },
    });
    const { id } = await start();
    expect(calls).toBe(7);
    expect(await cadre.resume(id)).toMatchObject(stoppedBy("steps"));
    expect(calls).toBe(7);
  });

  test("on time is checked before each call, and outlives a restart", async () => {
    let skipped = 0;
    const now = performance.now.bind(performance);
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + skipped);
    onTestFinished(() => clock.mockRestore());
    const tools = [reader("shop.slow", () => (skipped += 3_600_000))];
    const { start, reopen } = await office({
      tools,
      steps: { slow: use("shop.slow"), read: use("shop.stock", { needs: ["slow"] }) },
    });
    const { id } = await start();
    const later = await reopen();
    expect(await later.resume(id)).toMatchObject(stoppedBy("duration"));
    expect((await later.resume(id, { limits: { duration: "2h" } })).output).toEqual(STOCK);
    expect(skipped).toBe(3_600_000);
  });

  test("on fan-out stops a forEach before its first item", async () => {
    const seen: number[] = [];
    const steps = { each: use("shop.see", { forEach: [1, 2, 3], continueOnError: true }) };
    const { cadre, start } = await office({ steps, tools: [reader("shop.see", () => seen.push(1))] });
    const stopped = await start({ limits: { fanOut: 2 } });
    expect([stopped, seen]).toMatchObject([stoppedBy("fanOut"), []]);
    expect((await cadre.resume(stopped.id, { limits: { fanOut: 3 } })).output).toHaveLength(3);
  });

  test("on concurrency holds across branches", async () => {
    let [now, most] = [0, 0];
    const full = latch();
    const busy = async () => {
      most = Math.max(most, ++now);
      await full.opened;
      now--;
    };
    const each = { tool: "shop.busy", forEach: [1, 2, 3, 4] };
    const steps = { both: { agent: CLERK, steps: { a: each, b: each } } };
    const { start } = await office({
      steps,
      tools: [reader("shop.busy", busy)],
      config: { limits: { concurrency: 3 } },
    });
    let items = 0;
    const onEvent = ({ type, step }) =>
      type === "step.started" && step.endsWith("]") && ++items === 8 && setImmediate(full.open);
    expect((await start({}, { onEvent })).status).toBe("succeeded");
    expect(most).toBe(3);
  });

  test("on model calls is not overrun by calls that start together", async () => {
    const steps = { each: { prompt: "Say ${{ item }}.", forEach: [1, 2, 3, 4, 5, 6] } };
    const { start, model } = await office({ steps, script: { director: () => "Said." } });
    expect(await start({ limits: { modelCalls: 4 } })).toMatchObject(stoppedBy("modelCalls"));
    expect(model.requests).toHaveLength(4);
  });
});

describe("a loop", () => {
  let page = 0;
  const pages = () => call("shop.page", { page: page++ });
  const job = { agent: "clerk", request: "Read on." };

  test("of one delegation, over and over, is stopped and keeps its result", async () => {
    const { cadre, prompts } = await office({
      script: { ...counts(), director: () => give("operations", {}, { next: "look" }) },
    });
    expect(await cadre.run("Count.")).toMatchObject({ error: { code: "no_progress" }, output: STOCK });
    expect(prompts("director")).toHaveLength(2);
  });

  test("of ever new delegations is stopped after six plans", async () => {
    const director = () => give("operations", { task: `Count, take ${page++}.` }, { next: "look" });
    const { cadre, prompts } = await office({
      script: { director, operations: () => plan([], { output: "Counted." }) },
    });
    expect(await cadre.run("Count.")).toMatchObject({ error: { code: "no_progress" }, output: "Counted." });
    expect(prompts("director")).toHaveLength(6);
  });

  test("of the same call is stopped after four turns", async () => {
    const { cadre } = await office({ script: { clerk: () => call("shop.stock") } });
    expect(await cadre.run(job)).toMatchObject({ error: { code: "no_progress" }, usage: { modelCalls: 4 } });
  });

  test("of the same allowed write asks before the fourth, though each reply differs", async () => {
    const { cadre, sent } = await office({
      script: { mailer: () => call("post.send", { to: "a" }) },
    });
    expect((await cadre.run({ agent: "mailer", request: "Mail.", yes: true })).pending).toMatchObject([
      { reason: expect.stringContaining("same call") },
    ]);
    expect(sent).toHaveLength(3);
  });

  test("with no limit set is stopped by the default one, and its prompts stay in a small context", async () => {
    const model = metered({ clerk: pages }, 8000);
    const { cadre } = await office({
      models: {
        default: {
          ...model,
          call: async (...given) => ({
            ...(await model.call(...given)),
            usage: { inputTokens: 1, outputTokens: 1, costUsd: null },
          }),
        },
      },
      agents: { clerk: { maxTurns: 1000 } },
      tools: [reader("shop.page", ({ page }) => `第${page}页 `.repeat(page % 2 ? 500 : 20_000))],
    });
    expect(await cadre.run(job)).toMatchObject({
      ...stoppedBy("modelCalls"),
      usage: { modelCalls: DEFAULT_LIMITS.modelCalls },
    });
    expect(mostTokens(model)).toBeLessThan(8000);
  });

  test("that reads on in a large result, several pages at once, stays in a small context", async () => {
    const read = (offset: number) => ({ tool: "read_result", args: { handle: "results.r1", offset } });
    const model = metered({ clerk: [pages(), { calls: [0, 5000, 9000].map(read) }, "Read."] }, 4096);
    const { cadre } = await office({
      models: { default: model },
      tools: [reader("shop.page", () => "货".repeat(50_000))],
    });
    expect((await cadre.run(job)).output).toBe("Read.");
    expect(textOf(model.requests[2])).toMatch(/Characters 5000 to \d+ of 50000/);
    expect(mostTokens(model)).toBeLessThan(4096);
  });
});

/** At three bytes a token, which is one for each Chinese character. */
const mostTokens = ({ requests }) =>
  Math.max(
    ...requests.map(({ messages, tools }) => Buffer.byteLength(JSON.stringify([messages, tools])) / 3),
  );

test("a long chat stays in a small context, and still holds its last exchange", async () => {
  const model = metered({ director: () => plan([], { output: "答".repeat(3000) }) }, 4096);
  const { cadre } = await office({ models: { default: model } });
  for (let turn = 1; turn <= 25; turn++) await cadre.run({ request: `Question ${turn}?`, thread: "chat" });
  expect(mostTokens(model)).toBeLessThan(4096);
  expect(textOf(model.requests.at(-1))).toContain("Question 24?");
});

test("a server that is idle for a day, beside a waiting run, calls no model", async () => {
  const { cadre, model } = await office({
    script: { director: [plan([], { next: "ask", output: "Which?" })] },
  });
  const { id } = await cadre.run("Count.");
  const before = await eventsOf(cadre, id);
  vi.useFakeTimers({
    toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
    shouldAdvanceTime: true,
  });
  onTestFinished(() => void vi.useRealTimers());
  const service = await cadre.serve();
  for (let hour = 0; hour < 24; hour++) {
    vi.setSystemTime(Date.now() + 3_600_000);
    await vi.advanceTimersByTimeAsync(6000);
  }
  await service.stop();
  expect(model.requests).toHaveLength(1);
  expect(await eventsOf(cadre, id)).toEqual(before);
});
