import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, checksOnce, refusingB, send, shiftingList } from "./mailing.js";
import { ALLOW, failing, give, graphFile, latch, MAILER, mail, office, plan, reader, use } from "./setup.js";

describe("a rerun", () => {
  const steps = { send: mail(), check: use("shop.check", { needs: ["send"] }) };
  const failedOnce = () => office({ config: ALLOW, steps, tools: [reader("shop.check", failing(1))] });
  const asks = { status: "waiting", pending: [{ kind: "approval", tool: "post.send" }] };

  test("is a new, linked run that keeps what had succeeded", async () => {
    const { start, rerun, sent } = await failedOnce();
    const failed = await start();
    expect(await rerun(failed)).toMatchObject({ status: "succeeded", rerunOf: failed.id, effects: [] });
    expect(sent).toHaveLength(1);
  });

  test("asks before it repeats a write, even with yes", async () => {
    const { start, rerun, decide, sent } = await failedOnce();
    const again = await rerun(await start({ yes: true }), "send");
    expect(again).toMatchObject(asks);
    expect(sent).toHaveLength(1);
    expect((await decide(again)).status).toBe("succeeded");
    expect(sent).toHaveLength(2);
  });

  test("of a rerun still knows of the first run's write", async () => {
    const { start, rerun, sent } = await failedOnce();
    expect(await rerun(await rerun(await start()), "send")).toMatchObject(asks);
    expect(sent).toHaveLength(1);
  });

  test("asks before it repeats what another rerun of the same run has done", async () => {
    const steps = { check: use("shop.check"), send: mail({}, { needs: ["check"] }) };
    const { start, rerun, sent } = await office({
      config: ALLOW,
      steps,
      tools: [reader("shop.check", failing(2))],
    });
    const failed = await start();
    expect((await rerun(await rerun(failed))).status).toBe("succeeded");
    expect(await rerun(failed)).toMatchObject(asks);
    expect(sent).toHaveLength(1);
  });

  test("asks although the step has been renamed since", async () => {
    const { cadre, dir, start, rerun, sent } = await failedOnce();
    const failed = await start();
    writeFileSync(join(dir, "graphs/job.yaml"), graphFile({ post: mail() }));
    await cadre.reload();
    expect(await rerun(failed)).toMatchObject(asks);
    expect(sent).toHaveLength(1);
  });

  test("does not mail an item again because it has moved in its list", async () => {
    const { sent, tools, steps } = shiftingList();
    const { start, rerun } = await office({ config: ALLOW, steps: { all: { agent: MAILER, steps } }, tools });
    expect((await rerun(await start(), "all")).status).toBe("waiting");
    expect(sent).toEqual(["a"]);
  });

  test("of a forEach sends only the items that failed, without asking", async () => {
    const { sent, tool } = refusingB();
    const each = mail({ to: "${{ item }}" }, { forEach: ["a", "b", "c"] });
    const { start, rerun } = await office({ config: ALLOW, steps: { each }, tools: [tool] });
    expect((await rerun(await start())).status).toBe("succeeded");
    expect(sent).toEqual(["a", "c", "b"]);
  });

  test("of a request keeps the plans, and the work that had succeeded", async () => {
    const both = [
      { agent: "operations", task: "Count." },
      { agent: "communications", task: "Mail.", needs: ["operations"] },
    ];
    const { cadre, rerun, model } = await office({
      script: {
        director: [plan(both)],
        operations: [plan([], { output: "Counted." })],
        communications: [give("mailer")],
        mailer: [new Error("The key is refused."), "Mailed."],
      },
    });
    expect(await rerun(await cadre.run("Go."))).toMatchObject({
      output: "Mailed.",
      usage: { modelCalls: 1 },
    });
    model.assertDone();
  });
});

describe("a once key", () => {
  test("lasts across runs and a prune, for each item", async () => {
    const each = mail({ to: "${{ item }}" }, { forEach: "inputs.names", once: "welcome-${{ item }}" });
    const { cadre, start, sent } = await office({
      config: ALLOW,
      steps: { each },
      graph: { inputs: { names: { type: "array" } } },
    });
    await start({ inputs: { names: ["a", "b", "a"] } });
    await start({ inputs: { names: [] } });
    expect(await cadre.prune({ olderThan: "0s" })).toBe(1);
    expect((await start({ inputs: { names: ["b", "c"] } })).output).toEqual([null, "Sent mail 3."]);
    expect(sent.map(({ to }) => to)).toEqual(["a", "b", "c"]);
  });

  test("lets one of two runs at once do the work", async () => {
    const { cadre, start, sent } = await office({ config: ALLOW, steps: { send: mail({}, { once: "k" }) } });
    for (const { id } of await Promise.all([start(), start()]))
      expect((await cadre.resume(id)).status).toBe("succeeded");
    expect(sent).toHaveLength(1);
  });

  test("is not used up by a failure, and the next run asks before it writes again", async () => {
    const steps = { both: { agent: MAILER, once: "k", steps: { send: send({ to: "a" }), check } } };
    const { start, decide, sent } = await office({ config: ALLOW, steps, tools: checksOnce() });
    expect((await start()).status).toBe("failed");
    const second = await start();
    expect(sent).toHaveLength(1);
    expect((await decide(second)).status).toBe("succeeded");
  });

  test("that two steps share lets both end, whichever goes on first after an approval", async () => {
    const raised = latch();
    const steps = {
      gate: use("shop.gate"),
      late: { template: "Late.", once: "k", needs: ["gate"] },
      deep: { agent: "communications", steps: { send: { agent: "mailer", ...send({}), once: "k" } } },
    };
    const { start, decide, sent } = await office({
      steps,
      tools: [reader("shop.gate", () => raised.opened)],
    });
    const waiting = await start(
      {},
      { onEvent: ({ type }) => type === "pending.raised" && raised.open("Open.") },
    );
    expect((await decide(waiting)).status).toBe("succeeded");
    expect(sent).toHaveLength(1);
  });
});
