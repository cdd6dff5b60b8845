import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  ALLOW,
  call,
  eventsOf,
  give,
  latch,
  MAILER,
  mail,
  office,
  plan,
  reader,
  toClerk,
  toMailer,
  use,
  writer,
} from "./setup.js";

const DAY_MS = 86_400_000;
const answer = (value: unknown) => ({ action: "answer", answer: value });

function daysPass(days: number) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY_MS, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe("an employee's write, three levels down,", () => {
  const script = toMailer([call("post.send", { cents: 500 }), "${{ results.r1 }}"]);

  test("is one approval at the top that shows the tool, the arguments and who asks", async () => {
    const { cadre, sent } = await office({ script });
    expect(await cadre.run("Charge.")).toMatchObject({
      status: "waiting",
      output: null,
      effects: [],
      pending: [{ kind: "approval", agent: "mailer", step: MAILER, tool: "post.send", args: { cents: 500 } }],
    });
    expect(sent).toEqual([]);
  });

  test.each([
    ["approved", { action: "approve" }, [{ cents: 500 }], { status: "succeeded", output: "Sent mail 1." }],
    [
      "edited",
      { action: "approve", args: { cents: 5 } },
      [{ cents: 5 }],
      { effects: [{ args: { cents: 5 }, status: "done" }] },
    ],
    [
      "rejected",
      { action: "reject", reason: "Too much" },
      [],
      { error: { code: "rejected", message: expect.stringContaining("Too much") } },
    ],
  ])(
    "is %s days later from another Cadre, which records by whom",
    async (_how, decision, expected, ending) => {
      const { cadre, reopen, sent, prompts } = await office({ script });
      const { id, pending } = await cadre.run("Charge.");
      await cadre.close();
      daysPass(3);
      const later = await reopen();
      await later.decide(pending[0].id, decision, "ada");
      expect(await later.resume(id)).toMatchObject({
        ...ending,
        decisions: [{ by: "ada", action: decision.action }],
      });
      expect(sent).toEqual(expected);
      expect([prompts("director").length, prompts("communications").length]).toEqual([1, 1]);
    },
  );

  test("runs once, though two Cadres decide and resume it at the same time", async () => {
    const { cadre, reopen, sent } = await office({ script });
    const { id, pending } = await cadre.run("Charge.");
    const both = [cadre, await reopen()];
    const decided = await Promise.allSettled(
      both.map((each) => each.decide(pending[0].id, { action: "approve" })),
    );
    expect(decided.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const runs = await Promise.all(both.map((each) => each.resume(id)));
    expect(runs.map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
    expect(sent).toHaveLength(1);
  });
});

test("two employees that wait are decided one by one, and only by id", async () => {
  const { cadre, sent, model } = await office({
    agents: { communications: { team: ["mailer", "courier"] }, courier: { tools: ["post.*"] } },
    script: {
      communications: [plan(["mailer", "courier"].map((agent) => ({ agent, task: "Send." })))],
      mailer: [call("post.send", { by: "mailer" }), "Sent."],
      courier: [call("post.send", { by: "courier" })],
    },
  });
  const { id, pending } = await cadre.run({ agent: "communications", request: "Send both." });
  for (const vague of ["", id])
    await expect(cadre.decide(vague, { action: "approve" })).rejects.toMatchObject({ code: "not_found" });
  await cadre.decide(pending.find(({ agent }) => agent === "mailer").id, { action: "approve" });
  expect(await cadre.resume(id)).toMatchObject({ status: "waiting", pending: [{ agent: "courier" }] });
  expect(sent).toEqual([{ by: "mailer" }]);
  model.assertDone();
});

test("an approval reaches its own call among a turn's parallel calls", async () => {
  const calls = ["a", "b"].map((to) => ({ tool: "post.send", args: { to } }));
  const { cadre, sent, decide } = await office({ script: { mailer: [{ calls }, "Sent."] } });
  const { id, pending } = await cadre.run({ agent: "mailer", request: "Send both." });
  await cadre.decide(pending.find(({ args }) => args.to === "b").id, { action: "approve" });
  expect((await decide(await cadre.resume(id), { action: "reject" })).error.code).toBe("rejected");
  expect(sent).toEqual([{ to: "b" }]);
});

test("a finished write and a finished branch are not done again after a pause", async () => {
  const { cadre, decide, sent, model } = await office({
    config: { permissions: { allow: [{ tool: "post.send", with: { to: "a" } }] } },
    script: {
      ...toClerk([call("shop.stock"), "Counted."]),
      ...toMailer([call("post.send", { to: "a" }), call("post.send", { to: "b" }), "Sent."]),
      director: [plan(["operations", "communications"].map((agent) => ({ agent, task: "Go." })))],
    },
  });
  expect(await decide(await cadre.run("Go."))).toMatchObject({
    status: "succeeded",
    usage: { modelCalls: 8 },
  });
  expect(sent).toEqual([{ to: "a" }, { to: "b" }]);
  model.assertDone();
});

test("a finished write is not made again when the pause is in somebody else's graph", async () => {
  const { cadre, sent } = await office({
    config: { permissions: { allow: [{ tool: "post.send", with: { to: "a" } }] } },
    script: toMailer([call("post.send", { to: "a" }), call("post.send", { to: "b" }), "Sent."]),
  });
  const around = (node) => new StateGraph(MessagesAnnotation).addNode("inner", node).addEdge(START, "inner");
  const host = around(around(cadre.director.asNode()).compile()).compile({ checkpointer: new MemorySaver() });
  const thread = { configurable: { thread_id: "t" } };
  const paused = await host.invoke({ messages: [{ role: "user", content: "Mail both." }] }, thread);
  expect(sent).toEqual([{ to: "a" }]);
  const decisions = { [paused.__interrupt__[0].value.pending[0].id]: { action: "approve" } };
  const { messages } = await host.invoke(new Command({ resume: { decisions } }), thread);
  expect(messages.at(-1).text).toBe("Sent.");
  expect(sent).toEqual([{ to: "a" }, { to: "b" }]);
});

test("an approved step goes on while its sibling is still at work", async () => {
  const mailed = latch();
  const tools = [reader("shop.slow", () => mailed.opened), writer("post.send", () => mailed.open("After."))];
  const { start, reopen } = await office({ tools, steps: { send: mail(), slow: use("shop.slow") } });
  const other = await reopen();
  const onEvent = ({ type, id }) => type === "pending.raised" && other.decide(id, { action: "approve" });
  expect((await start({}, { onEvent })).output).toBe("After.");
});

test("an edit that is invalid or denied is refused, and the item stays pending", async () => {
  const input = { type: "object", properties: { to: { type: "string" } }, required: ["to"] };
  const { cadre, start, decide } = await office({
    config: { permissions: { deny: [{ tool: "post.send", with: { to: "*@rival.example" } }] } },
    tools: [writer("post.send", ({ to }) => to, { input })],
    steps: { send: mail() },
  });
  const waiting = await start();
  const edit = (args) => cadre.decide(waiting.pending[0].id, { action: "approve", args });
  await expect(edit({})).rejects.toThrow("arguments of post.send are wrong");
  await expect(edit({ to: "x@rival.example" })).rejects.toThrow("deny rule");
  expect((await decide(waiting, { action: "approve", args: { to: "b" } })).output).toBe("b");
});

test("a deny rule that is added during a pause outranks the approval", async () => {
  const { start, reopen, dir, sent } = await office({ steps: { send: mail({}, { retries: 2 }) } });
  const { id, pending } = await start();
  writeFileSync(join(dir, "cadre.yaml"), "permissions: { deny: [post.send] }");
  const later = await reopen();
  await later.decide(pending[0].id, { action: "approve" });
  expect((await later.resume(id)).error.code).toBe("denied");
  expect(sent).toEqual([]);
});

describe("a batch", () => {
  const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
  const reminding = (count: number) => {
    const each = { tool: "post.send", with: { n: "${{ item }}" }, forEach: upTo(count) };
    return office({ steps: { remind: { agent: MAILER, steps: { each } } } });
  };

  test("of 800 is one table, in order, that is approved with exceptions", async () => {
    const { start, decide, sent } = await reminding(800);
    const waiting = await start();
    const all = upTo(800);
    expect(waiting.pending[0].items.map(({ args }) => args.n)).toEqual(all);
    expect((await decide(waiting, { action: "approve", except: [2, 800] })).status).toBe("succeeded");
    expect(sent.map(({ n }) => n).sort((a, b) => a - b)).toEqual(all.filter((n) => n !== 2 && n !== 800));
  });

  test("can have a row edited, after which its old id no longer stands", async () => {
    const { cadre, start, decide, sent } = await reminding(3);
    const { id, pending } = await start();
    await cadre.decide(pending[0].items[1].id, { action: "approve", args: { n: 20 } });
    await expect(cadre.decide(pending[0].id, { action: "approve" })).rejects.toMatchObject({
      code: "conflict",
    });
    await decide(await cadre.resume(id));
    expect(sent.map(({ n }) => n)).toEqual([20, 1, 3]);
  });

  test("is rejected whole", async () => {
    const { start, decide, sent } = await reminding(3);
    expect((await decide(await start(), { action: "reject" })).error.code).toBe("rejected");
    expect(sent).toEqual([]);
  });

  test("of reads that a rule asks about is one table too", async () => {
    const steps = { each: use("shop.stock", { forEach: [1, 2] }) };
    const { start, decide } = await office({ steps, config: { permissions: { ask: ["shop.stock"] } } });
    expect((await decide(await start())).status).toBe("succeeded");
  });
});

describe("a question", () => {
  test("from an ask step takes one of its choices, in any letter case", async () => {
    const { start, decide } = await office({
      steps: { size: { ask: "Which size?", choices: ["Small", "Large"] } },
    });
    const waiting = await start();
    expect(waiting.pending).toMatchObject([
      { kind: "question", question: "Which size?", choices: ["Small", "Large"] },
    ]);
    await expect(decide(waiting, answer("Huge"))).rejects.toThrow("not one of the choices");
    await expect(decide(waiting, { action: "approve" })).rejects.toThrow("answer or reject");
    expect((await decide(waiting, answer(" large"))).output).toBe("Large");
  });

  test.each([
    [{ default: "Small" }, { status: "succeeded", output: "Small" }],
    [{}, { status: "failed", error: { code: "unanswered" } }],
  ])("whose time runs out with %j ends as %j", async (rest, ending) => {
    const { cadre, start } = await office({
      steps: { size: { ask: "Which size?", timeout: "1d", ...rest } },
    });
    const { id, wakeAt, pending } = await start();
    expect(wakeAt).toBe(pending[0].dueAt);
    daysPass(2);
    expect(await cadre.resume(id)).toMatchObject({ ...ending, pending: [] });
  });

  test("from an employee that holds user.ask is answered into its loop", async () => {
    const script = toClerk([call("user.ask", { question: "Which depot?" }), "${{ results.r1 }}"]);
    const { cadre, decide } = await office({ script, agents: { clerk: { tools: ["user.ask"] } } });
    const waiting = await cadre.run("Count.");
    expect(waiting.pending).toMatchObject([{ kind: "question", agent: "clerk", question: "Which depot?" }]);
    expect((await decide(waiting, answer("Oslo"))).output).toBe("Oslo");
  });

  test("from a manager is answered into its next plan", async () => {
    const operations = [plan([], { next: "ask", output: "Which depot?" }), plan([], { output: "Done." })];
    const { cadre, decide, prompts } = await office({
      script: { director: [give("operations")], operations },
    });
    expect((await decide(await cadre.run("Count."), answer("Oslo"))).output).toBe("Done.");
    expect(prompts("operations")[1]).toContain("Oslo");
  });

  describe("from an MCP server", () => {
    const ordering = () =>
      office({
        server: {},
        config: { permissions: { allow: ["depot.*"] } },
        steps: { order: use("depot.order") },
      });

    test("is answered from another Cadre, and the write is made once", async () => {
      const { cadre, start, reopen, served } = await ordering();
      const { id, pending } = await start();
      expect(pending).toMatchObject([
        { kind: "question", tool: "depot.order", question: "How many crates?" },
      ]);
      await cadre.close();
      const later = await reopen();
      await later.decide(pending[0].id, answer("12"));
      expect(await later.resume(id)).toMatchObject({ output: "Ordered 12.", effects: [{ status: "done" }] });
      expect(served()).toEqual(["ordered 12"]);
    });

    test("stays pending after an answer that does not fit its form, and can be declined", async () => {
      const { start, decide } = await ordering();
      const waiting = await start();
      await expect(decide(waiting, answer("a dozen"))).rejects.toThrow("crates");
      expect((await decide(waiting, { action: "reject" })).output).toBe("Nothing ordered.");
    });
  });
});

test("a wait holds no process, keeps its time, and does not count as working time", async () => {
  const steps = { pause: { wait: "2d" }, send: mail({}, { needs: ["pause"] }) };
  const { cadre, start, reopen, sent } = await office({ config: ALLOW, steps });
  const { id, wakeAt } = await start();
  await cadre.close();
  const later = await reopen();
  daysPass(1);
  expect(await later.resume(id)).toMatchObject({ status: "waiting", wakeAt, pending: [] });
  expect(sent).toEqual([]);
  vi.setSystemTime(Date.now() + DAY_MS);
  expect((await later.resume(id)).status).toBe("succeeded");
  const types = (await eventsOf(later, id)).map(({ type }) => type.split(".")[1]);
  expect(types.filter((type) => type === "started")).toHaveLength(
    types.filter((type) => type === "finished").length,
  );
});
