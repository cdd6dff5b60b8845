import { describe, expect, onTestFinished, test, vi } from "vitest";
import { check, checksOnce, refusingB, send, shiftingList } from "./mailing.js";
import {
  ALLOW,
  call,
  failing,
  give,
  MAILER,
  mail,
  office,
  plan,
  scriptSkill,
  skillFiles,
  use,
  writer,
} from "./setup.js";

const TRUST = { ...ALLOW, scripts: { trust: ["*"] } };

describe("a retry", () => {
  test("gets the recorded result of a write that it repeats", async () => {
    const steps = {
      both: {
        agent: MAILER,
        retries: 1,
        steps: { send: send({ to: "a" }), check },
        output: "${{ steps.send.output }}",
      },
    };
    const { start, sent } = await office({ config: ALLOW, steps, tools: checksOnce() });
    expect(await start()).toMatchObject({
      status: "succeeded",
      output: "Sent mail 1.",
      effects: [{ status: "done" }],
    });
    expect(sent).toHaveLength(1);
  });

  test("is shown what was done, and asks before a reworded write, even with yes", async () => {
    const mailer = [
      call("post.send", { text: "Hello" }),
      call("decline", { reason: "Lost." }),
      call("post.send", { text: "Hi" }),
    ];
    const steps = {
      send: { agent: "communications", steps: { it: { agent: "mailer", task: "Greet.", retries: 1 } } },
    };
    const { start, sent, prompts } = await office({ config: ALLOW, steps, script: { mailer } });
    const { pending } = await start({ yes: true });
    expect(pending).toMatchObject([
      { kind: "approval", args: { text: "Hi" }, reason: expect.stringContaining("other arguments") },
    ]);
    expect(prompts("mailer").at(-1)).toContain('do not repeat: post.send {"text":"Hello"}');
    expect(sent).toEqual([{ text: "Hello" }]);
  });

  test("sends a refused write under the same key and the same approval", async () => {
    const keys: string[] = [];
    const refuse = failing(1);
    const tools = [writer("post.send", (_args, { effectKey }) => keys.push(effectKey) && refuse())];
    const { start, decide } = await office({ steps: { send: mail({}, { retries: 1 }) }, tools });
    const run = await decide(await start());
    expect(run.status).toBe("succeeded");
    expect(keys).toEqual([run.effects[0].id, run.effects[0].id]);
  });

  test("around a forEach sends only the items that failed", async () => {
    const { sent, tool } = refusingB();
    const each = { ...send({ to: "${{ item }}" }), forEach: ["a", "b", "c"] };
    const { start } = await office({
      config: ALLOW,
      steps: { all: { agent: MAILER, retries: 1, steps: { each } } },
      tools: [tool],
    });
    expect((await start()).status).toBe("succeeded");
    expect(sent).toEqual(["a", "c", "b"]);
  });

  test("does not mail an item again because it has moved in its list", async () => {
    const { sent, tools, steps } = shiftingList();
    const { start } = await office({
      config: ALLOW,
      steps: { all: { agent: MAILER, retries: 1, steps } },
      tools,
    });
    expect((await start()).status).toBe("waiting");
    expect(sent).toEqual(["a"]);
  });
});

test("two equal writes that one attempt calls for are both made, under different keys", async () => {
  const twice = { calls: [1, 2].map(() => ({ tool: "post.send", args: { to: "a" } })) };
  const steps = {
    each: mail({ to: "a" }, { forEach: [1, 2] }),
    loop: { agent: MAILER, task: "Mail twice." },
  };
  const { start, sent } = await office({ config: ALLOW, steps, script: { mailer: [twice, "Done."] } });
  expect(new Set((await start()).effects.map(({ id }) => id)).size).toBe(4);
  expect(sent).toHaveLength(4);
});

describe("a replan", () => {
  const replanned = (again) => ({
    communications: [give("mailer", { id: "first" }), give("mailer", { id: "second", task: "Try again." })],
    mailer: [
      call("post.send", { text: "Hello" }),
      call("decline", { reason: "Lost." }),
      call("post.send", again),
      "Done.",
    ],
  });
  const job = { agent: "communications", request: "Greet." };

  test("repeats no write, though its step has another name", async () => {
    const { cadre, sent, prompts } = await office({ config: ALLOW, script: replanned({ text: "Hello" }) });
    expect((await cadre.run(job)).status).toBe("succeeded");
    expect(sent).toHaveLength(1);
    expect(prompts("communications")[1]).toContain("do not repeat: post.send");
  });

  test("asks before a reworded write", async () => {
    const { cadre, sent, decide } = await office({ config: ALLOW, script: replanned({ text: "Hi" }) });
    const waiting = await cadre.run(job);
    expect(sent).toHaveLength(1);
    expect((await decide(waiting)).status).toBe("succeeded");
    expect(sent).toEqual([{ text: "Hello" }, { text: "Hi" }]);
  });

  test("keeps the steps that had finished", async () => {
    const steps = [
      { agent: "operations", task: "Count." },
      { agent: "communications", task: "Mail." },
    ];
    const answer = (output, next = "finish") => plan([], { output, next });
    const { cadre, model } = await office({
      script: {
        director: [plan(steps), plan([steps[0], { ...steps[1], task: "Mail, please." }])],
        operations: [answer("Counted.")],
        communications: [answer("No.", "decline"), answer("Mailed.")],
      },
    });
    expect((await cadre.run("Go.")).output).toEqual({ operations: "Counted.", communications: "Mailed." });
    model.assertDone();
  });
});

test("an employee that redoes a failed skill by hand does not repeat the skill's write", async () => {
  const { cadre, sent, prompts } = await office({
    config: ALLOW,
    agents: { mailer: { skills: ["greet"] } },
    files: skillFiles("greet", {
      "steps.yaml": JSON.stringify({ steps: { send: send({ to: "a" }), check } }),
    }),
    tools: checksOnce(),
    script: { mailer: [call("use_skill", { name: "greet" }), call("post.send", { to: "a" }), "Done."] },
  });
  await cadre.run({ agent: "mailer", request: "Greet." });
  expect(sent).toHaveLength(1);
  expect(prompts("mailer")[1]).toContain("do not repeat: post.send");
});

describe("a script", () => {
  const scripted = (body: string, { step = {}, ...rest }: any) =>
    office({
      agents: { mailer: { skills: ["post"] } },
      files: scriptSkill("post", body),
      steps: { post: { agent: MAILER, skill: "post", ...step } },
      ...rest,
    });
  const config = { ...TRUST, permissions: { allow: [{ tool: "post.send", with: { to: "a" } }] } };

  test("replays its writes and model calls after an approval", async () => {
    const body = `const text = await cadre.prompt("Greet.");
      return [await cadre.tool("post.send", { to: "a", text }), await cadre.tool("post.send", { to: "b", text })];`;
    const { start, decide, sent } = await scripted(body, { config, script: { mailer: ["Hello"] } });
    expect(await decide(await start())).toMatchObject({
      output: ["Sent mail 1.", "Sent mail 2."],
      usage: { modelCalls: 1 },
    });
    expect(sent.map(({ to }) => to)).toEqual(["a", "b"]);
  });

  test("fails, and writes nothing more, if it takes another path", async () => {
    const body = `await cadre.tool("post.send", { to: "a", n: Math.random() }); await cadre.tool("post.send", { to: "b" });`;
    const { start, decide, sent } = await scripted(body, { config });
    expect((await decide(await start())).error.code).toBe("script_diverged");
    expect(sent).toHaveLength(1);
  });

  test("whose write never answers leaves it for a person, not for its retry", async () => {
    let calls = 0;
    const tools = [writer("post.send", () => new Promise(() => calls++))];
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const { start } = await scripted(`await cadre.tool("post.send", {});`, {
      config: TRUST,
      tools,
      step: { retries: 1 },
    });
    const onEvent = ({ type }) =>
      type === "tool.started" && setImmediate(() => vi.advanceTimersByTime(11 * 60_000));
    expect((await start({}, { onEvent })).pending).toMatchObject([{ kind: "unknown_outcome" }]);
    expect(calls).toBe(1);
  });

  test("repeats no write when its step is retried", async () => {
    const body = `await cadre.tool("post.send", { to: "a" }); return cadre.tool("post.check", {});`;
    const { start, sent } = await scripted(body, { config, tools: checksOnce(), step: { retries: 1 } });
    expect((await start()).output).toBe("Fine.");
    expect(sent).toHaveLength(1);
  });
});

describe("a write whose server dies before it answers", () => {
  const shipping = (tool: string) =>
    office({
      server: {},
      config: { permissions: { allow: ["depot.*"] } },
      steps: { ship: use(tool, { retries: 3 }) },
    });

  test.each([
    ["done", { status: "succeeded", effects: [{ status: "done" }] }, 1],
    ["retry", { status: "succeeded", output: "Shipped." }, 2],
    ["failed", { status: "failed", error: { code: "settled_failed" } }, 1],
  ])("waits for a person, who settles it as %s", async (outcome, ending, sends) => {
    const { cadre, start, decide, served } = await shipping("depot.ship");
    const waiting = await cadre.resume((await start()).id, { yes: true });
    expect(waiting).toMatchObject({
      pending: [{ kind: "unknown_outcome", tool: "depot.ship" }],
      effects: [{ status: "unknown" }],
    });
    expect(await decide(waiting, { action: "settle", outcome })).toMatchObject(ending);
    expect(served()).toEqual(Array(sends).fill(waiting.effects[0].id));
  });

  test("is sent again under its key if it is idempotent", async () => {
    const { start, served } = await shipping("depot.restock");
    const { output, effects } = await start();
    expect(output).toBe("Shipped.");
    expect(served()).toEqual([effects[0].id, effects[0].id]);
  });
});

test("a write that outlasts its step's timeout is held, not retried", async () => {
  let calls = 0;
  const tools = [writer("post.send", () => new Promise(() => calls++))];
  const steps = {
    send: {
      agent: "communications",
      steps: { it: { agent: "mailer", ...send({}), timeout: "300ms", retries: 2 } },
    },
  };
  const { start } = await office({ config: ALLOW, tools, steps });
  expect((await start()).pending).toMatchObject([{ kind: "unknown_outcome" }]);
  expect(calls).toBe(1);
});

test("a run that a limit stopped cannot be resumed once it has been rerun", async () => {
  const steps = {
    first: { template: "1" },
    mail: { agent: "communications/mailer", tool: "post.send", needs: "first" },
  };
  const { cadre, start } = await office({ steps });
  const stopped = await start({ yes: true, limits: { steps: 2 } });
  const again = await cadre.rerun(stopped.id);
  await expect(cadre.resume(stopped.id, { limits: { steps: 99 } })).rejects.toThrow(`rerun as ${again.id}`);
});

test("prune keeps what was written under a once key, though the run that took the key over wrote nothing", async () => {
  const mail = { agent: "communications/mailer", tool: "post.send" };
  const steps = {
    both: {
      agent: "director",
      once: "key",
      steps: { mail, fail: { needs: "mail", template: "${{ steps.mail.output.no }}" } },
    },
  };
  const { cadre, start, sent } = await office({ steps });
  expect((await start({ yes: true })).status).toBe("failed");
  await cadre.cancel((await start({ yes: true })).id);
  await cadre.prune({ olderThan: "1ms" });
  expect((await start({ yes: true })).status).toBe("waiting");
  expect(sent).toHaveLength(1);
});
