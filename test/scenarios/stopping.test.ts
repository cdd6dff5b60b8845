import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { alive } from "../tools/setup.js";
import {
  ALLOW,
  call,
  eventsOf,
  latch,
  mail,
  office,
  plan,
  reader,
  STOCK,
  toClerk,
  toMailer,
  use,
  writer,
} from "./setup.js";

/** Starts a run, and resolves once its call to the server is in flight. */
async function inFlight(cadre, job, options = {}) {
  const begun = latch();
  const ended = cadre.run(job, {
    ...options,
    onEvent: (event) => event.type === "tool.progressed" && begun.open(event.runId),
  });
  return { id: await begun.opened, ended };
}

describe("cancel", () => {
  test("from another Cadre reaches a server's call three levels down, and leaves other runs alone", async () => {
    const other = latch();
    const script = { ...toClerk([call("depot.watch")]), mailer: [() => other.opened] };
    const { cadre, reopen, served } = await office({ server: {}, script });
    const beside = cadre.run({ agent: "mailer", request: "Think." });
    const { id, ended } = await inFlight(cadre, "Watch.");
    expect((await (await reopen()).cancel(id)).status).toBe("cancelled");
    expect((await ended).status).toBe("cancelled");
    await expect.poll(served, { timeout: 10_000 }).toEqual(["holding", "cancelled"]);
    const stopped = (await eventsOf(cadre, id)).filter(({ status }) => status === "interrupted");
    expect(stopped.map(({ agent }) => agent)).toEqual(["clerk", "clerk", "operations", "director"]);
    other.open("Thought.");
    expect((await beside).output).toBe("Thought.");
  });

  test("by a signal leaves a write in flight as unknown, which a rerun asks about", async () => {
    const config = { permissions: { allow: ["depot.*"] } };
    const { cadre, rerun } = await office({ server: {}, config, steps: { load: use("depot.load") } });
    const stop = new AbortController();
    const { ended } = await inFlight(cadre, { graph: "job" }, { signal: stop.signal });
    stop.abort();
    expect(await ended).toMatchObject({ status: "cancelled", effects: [{ status: "unknown" }] });
    expect((await rerun(await ended)).pending).toMatchObject([{ kind: "approval" }]);
  });

  test("stops a model call in flight, and the steps after it", async () => {
    const stop = new AbortController();
    const steps = { write: { prompt: "Write." }, send: mail({}, { needs: ["write"] }) };
    const { start, sent } = await office({
      config: ALLOW,
      steps,
      script: { director: () => new Promise(() => stop.abort()) },
    });
    expect((await start({}, { signal: stop.signal })).status).toBe("cancelled");
    expect(sent).toEqual([]);
  });

  test("ends a waiting run for good, even one that has just been approved", async () => {
    const { cadre, start, sent } = await office({ steps: { a: mail({ to: "a" }), b: mail({ to: "b" }) } });
    const { id, pending } = await start();
    await cadre.decide(pending[0].id, { action: "approve" });
    expect(await cadre.cancel(id)).toMatchObject({ status: "cancelled", pending: [] });
    await expect(cadre.decide(pending[1].id, { action: "approve" })).rejects.toMatchObject({
      code: "conflict",
    });
    expect((await cadre.resume(id, { yes: true })).status).toBe("cancelled");
    expect(sent).toEqual([]);
  });
});

describe("closing", () => {
  test("lets a write in flight finish, starts nothing more, and leaves the run for the next Cadre", async () => {
    const [begun, finish] = [latch(), latch()];
    let calls = 0;
    const slow = writer("post.send", () => {
      begun.open(++calls);
      return finish.opened;
    });
    const script = toMailer([call("post.send"), "${{ results.r1 }}"]);
    const { cadre, reopen, model } = await office({ config: ALLOW, tools: [slow], script });
    const running = cadre.run({ request: "Mail.", id: "r" });
    await begun.opened;
    const closed = cadre.close();
    setImmediate(finish.open, "Sent.");
    await closed;
    expect(await running).toMatchObject({
      status: "queued",
      effects: [{ status: "done" }],
      usage: { modelCalls: 3 },
    });
    expect((await (await reopen()).resume("r")).output).toBe("Sent.");
    expect(calls).toBe(1);
    model.assertDone();
  });

  test("as an employee answers loses nothing: its manager reads the answer once, after the restart", async () => {
    const answers = () => {
      opened.cadre.close();
      return "Counted.";
    };
    const operations = [
      plan([{ agent: "clerk", task: "Count." }], { next: "look" }),
      plan([], { output: "${{ steps.clerk.output }}" }),
    ];
    const opened = await office({ script: { ...toClerk([answers]), operations } });
    expect((await opened.cadre.run({ request: "Count.", id: "r" })).status).toBe("queued");
    expect((await (await opened.reopen()).resume("r")).output).toBe("Counted.");
    expect(opened.prompts("operations")[1].match(/Counted\./g)).toHaveLength(1);
    opened.model.assertDone();
  });

  test("leaves no server running", async () => {
    const { cadre, start } = await office({ server: {}, steps: { pid: use("depot.pid") } });
    const pid = Number((await start()).output);
    expect(alive(pid)).toBe(true);
    await cadre.close();
    expect(alive(pid)).toBe(false);
  });
});

describe("a server", () => {
  test("that dies between two reads of one loop is started again", async () => {
    const again = ({ messages }) => {
      process.kill(Number(messages.at(-1).text.split("\n")[1]), "SIGKILL");
      return call("depot.pid");
    };
    const { cadre } = await office({
      server: {},
      script: { clerk: [call("depot.pid"), again, "${{ results.r1 }} ${{ results.r2 }}"] },
    });
    expect((await cadre.run({ agent: "clerk", request: "Twice." })).output).toMatch(/^(\d+) (?!\1$)\d+$/);
  });

  test.each([
    ["100s", { status: "succeeded" }],
    ["50s", { status: "waiting", pending: [{ kind: "unknown_outcome" }] }],
  ])("whose write takes 65 s under a timeout of %s leaves the run %j", async (timeout, ending) => {
    const config = { tools: { "depot.load": { timeout } } };
    const { cadre, dir } = await office({ server: {}, config, steps: { load: use("depot.load") } });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const { ended } = await inFlight(cadre, { graph: "job", yes: true });
    await vi.advanceTimersByTimeAsync(65_000);
    writeFileSync(join(dir, "release"), "");
    expect(await ended).toMatchObject(ending);
  });
});

test("pruning after each round of runs keeps the store's size level, and a waiting run resumable", async () => {
  let count = 0;
  const { cadre, start, decide, dir } = await office({
    tools: [reader("shop.dump", () => `${count++} ${"x".repeat(20_000)}`)],
    steps: { dump: use("shop.dump") },
    script: { ...toMailer([call("post.send", { table: STOCK }), "Sent."]) },
  });
  const waiting = await cadre.run("Mail.");
  const size = () =>
    ["", "-wal"].reduce(
      (sum, end) =>
        sum + (statSync(join(dir, `.cadre/cadre.db${end}`), { throwIfNoEntry: false })?.size ?? 0),
      0,
    );
  const sizes: number[][] = [];
  for (let round = 0; round < 3; round++) {
    for (let run = 0; run < 30; run++) await start();
    const full = size();
    await cadre.prune({ olderThan: "0s" });
    sizes.push([full, size()]);
  }
  expect(sizes[2][1]).toBeLessThan(sizes[0][1] * 1.2);
  expect(sizes[2][1]).toBeLessThan(sizes[2][0] / 3);
  expect(await cadre.runs()).toHaveLength(2);
  expect((await decide(waiting)).output).toBe("Sent.");
});
