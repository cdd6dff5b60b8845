import { describe, expect, test } from "vitest";
import {
  ALLOW,
  CLERK,
  call,
  failing,
  give,
  MAILER,
  mail,
  office,
  plan,
  reader,
  textOf,
  toClerk,
  toMailer,
  use,
  writer,
} from "./setup.js";

const failed = (code: string) => ({ status: "failed", error: { code } });
const calls = (...args: object[]) => ({ calls: args.map((each) => ({ tool: "post.send", args: each })) });

describe("a required effect", () => {
  const claims = {
    director: () => give("communications", { effects: "required" }),
    communications: () => give("mailer"),
    mailer: () => "I sent it.",
  };

  test("fails a task whose employee only says that it mailed", async () => {
    const { cadre } = await office({ script: claims });
    expect(await cadre.run("Mail it.")).toMatchObject({ ...failed("effect_missing"), effects: [] });
  });

  test("can be an agent's default, and the agent gets one chance to put it right", async () => {
    const script = toMailer(["I sent it.", call("post.send"), "Now I have."]);
    const { cadre, sent, prompts } = await office({
      config: ALLOW,
      script,
      agents: { mailer: { effects: "required" } },
    });
    expect((await cadre.run("Mail it.")).output).toBe("Now I have.");
    expect(prompts("mailer")[1]).toContain("no such call succeeded");
    expect(sent).toHaveLength(1);
  });

  test("that names a tool is not met by another write", async () => {
    const { start } = await office({
      config: ALLOW,
      steps: { send: { agent: MAILER, task: "Mail.", effects: { required: ["post.send"] } } },
      tools: [writer("post.draft", () => "Drafted.")],
      script: { mailer: [call("post.draft"), "Sent.", "Really."] },
    });
    expect((await start()).error).toMatchObject({
      code: "effect_missing",
      message: expect.stringContaining("post.send"),
    });
  });

  test("is not met by what a finished step of an earlier plan did", async () => {
    const second = give("mailer", { task: "Mail Bo.", effects: "required" });
    const { cadre, sent } = await office({
      config: ALLOW,
      script: {
        communications: [give("mailer", { task: "Mail Al." }, { next: "look" }), second, second],
        mailer: [call("post.send", { to: "al" }), ...Array(5).fill("Sent.")],
      },
    });
    expect(await cadre.run({ agent: "communications", request: "Mail both." })).toMatchObject(
      failed("effect_missing"),
    );
    expect(sent).toHaveLength(1);
  });

  test("is not met by what another step did in an earlier attempt", async () => {
    const both = plan([
      { id: "draft", agent: "mailer", task: "Draft." },
      { id: "send", agent: "mailer", task: "Send.", needs: ["draft"], effects: "required" },
    ]);
    const mailer = (request) =>
      textOf(request).includes("task: Draft.") && request.messages.length === 2
        ? call("post.draft")
        : "Done.";
    const { start } = await office({
      config: ALLOW,
      steps: { all: { agent: "communications", task: "Draft and send.", retries: 1 } },
      tools: [writer("post.draft", () => "Drafted.")],
      script: { communications: () => both, mailer },
    });
    expect(await start()).toMatchObject(failed("effect_missing"));
  });

  test("is met by the same step's write in an earlier plan", async () => {
    const { cadre, sent } = await office({
      config: ALLOW,
      script: {
        communications: ["Mail.", "Finish."].map((task) => give("mailer", { task, effects: "required" })),
        mailer: [call("post.send"), call("decline", { reason: "Lost." }), "It had been sent."],
      },
    });
    expect((await cadre.run({ agent: "communications", request: "Mail." })).status).toBe("succeeded");
    expect(sent).toHaveLength(1);
  });

  test.each([
    ["its plan", { effects: "required" }, {}],
    ["its agent's file", {}, { communications: { effects: "required" } }],
  ])("that %s called for cannot be dropped by a replan", async (_where, step, agents) => {
    const { cadre } = await office({
      agents,
      script: {
        director: [
          plan([
            { agent: "operations", task: "Count." },
            { agent: "communications", task: "Mail.", needs: ["operations"], ...step },
          ]),
          give("operations", { task: "Count again." }),
        ],
        operations: [plan([], { next: "decline", output: "Busy." }), plan([], { output: "Counted." })],
      },
    });
    expect((await cadre.run("Count and mail.")).status).toBe("failed");
  });
});

describe("a write that failed", () => {
  test("fails the task, whatever the employee says", async () => {
    const tools = [writer("post.send", failing(1))];
    const { cadre } = await office({
      config: ALLOW,
      tools,
      script: { mailer: [call("post.send"), "Sent."] },
    });
    expect(await cadre.run({ agent: "mailer", request: "Mail." })).toMatchObject({
      ...failed("tool_failed"),
      effects: [{ status: "failed" }],
    });
  });

  test("is not made good by a lead that answers without it", async () => {
    const script = {
      communications: [give("mailer"), plan([], { output: "All sent." }), plan([], { output: "Yes." })],
      mailer: [call("post.send"), "Sent."],
    };
    const { cadre } = await office({ config: ALLOW, tools: [writer("post.send", failing(1))], script });
    expect(await cadre.run({ agent: "communications", request: "Mail." })).toMatchObject(
      failed("tool_failed"),
    );
  });

  test("is not made good by its sibling's success and a replan that writes nothing", async () => {
    const { cadre } = await office({
      config: ALLOW,
      tools: [writer("post.send", failing(1))],
      script: {
        communications: [
          give("mailer", { effects: "required" }),
          give("mailer", { task: "Finish.", effects: "required" }),
        ],
        mailer: [calls({ to: "a" }, { to: "b" }), "Sent both.", "Sent both."],
      },
    });
    expect(await cadre.run({ agent: "communications", request: "Mail both." })).toMatchObject(
      failed("tool_failed"),
    );
  });

  test("is not made good by sending one of two again", async () => {
    const { cadre } = await office({
      config: ALLOW,
      tools: [writer("post.send", failing(2))],
      script: { mailer: [calls({ to: "a" }, { to: "b" }), calls({ to: "a" }), "Sent both."] },
    });
    expect(await cadre.run({ agent: "mailer", request: "Mail both." })).toMatchObject(failed("tool_failed"));
  });

  test("is made good by a corrected call", async () => {
    const script = { mailer: [calls({ to: "a" }), calls({ to: "b" }), calls({ to: "c" }), "Sent."] };
    const { cadre } = await office({ config: ALLOW, tools: [writer("post.send", failing(2))], script });
    expect(await cadre.run({ agent: "mailer", request: "Mail." })).toMatchObject({
      status: "succeeded",
      warnings: [],
    });
  });

  test("is recognised in ordinary text by failsWhen", async () => {
    const config = { ...ALLOW, tools: { "post.send": { failsWhen: "^❌" } } };
    const { start } = await office({
      config,
      steps: { send: mail() },
      tools: [writer("post.send", () => "❌ No such box")],
    });
    expect(await start()).toMatchObject({ ...failed("tool_failed"), effects: [{ status: "failed" }] });
  });
});

describe("effects: none", () => {
  test("withholds writing tools two levels down, even with yes", async () => {
    const script = {
      ...toMailer([call("post.send")]),
      director: [give("communications", { effects: "none" })],
    };
    const { cadre, model, sent } = await office({ config: ALLOW, script });
    expect(await cadre.run({ request: "Look only.", yes: true })).toMatchObject(failed("denied"));
    expect(model.requests.at(-1).tools.map(({ name }) => name)).not.toContain("post.send");
    expect(sent).toEqual([]);
  });

  test("lets reads run, and asks before a tool that does not say what it does", async () => {
    const { start } = await office({
      config: { permissions: { allow: ["shop.*"] } },
      tools: [{ name: "shop.poke", description: "Pokes.", run: () => "Poked." }],
      steps: {
        read: use("shop.stock", { effects: "none" }),
        poke: use("shop.poke", { effects: "none", needs: ["read"] }),
      },
    });
    expect((await start({ yes: true })).pending).toMatchObject([{ tool: "shop.poke" }]);
  });
});

describe("a model's review", () => {
  const verdict = (...problems: string[]) => ({ json: { problems } });
  const reviewed = (mailer) =>
    office({
      config: ALLOW,
      script: { mailer },
      agents: { mailer: { review: { criteria: "Be polite.", maxRework: 1 } } },
    });
  const job = { agent: "mailer", request: "Write." };

  test("sends work back with its findings", async () => {
    const { cadre, prompts } = await reviewed(["Pay.", verdict("Say please."), "Please pay.", verdict()]);
    expect((await cadre.run(job)).output).toBe("Please pay.");
    expect(prompts("mailer")[1]).toContain("Be polite.");
    expect(prompts("mailer")[2]).toContain("Say please.");
  });

  test("gives up after maxRework", async () => {
    const { cadre, model } = await reviewed(["Pay.", verdict("Rude."), "Pay!", verdict("Ruder.")]);
    expect(await cadre.run(job)).toMatchObject(failed("review_failed"));
    model.assertDone();
  });

  test("causes no second mail", async () => {
    const { cadre, sent } = await reviewed([
      calls({ text: "Pay." }),
      "Sent.",
      verdict("Rude."),
      calls({ text: "Please." }),
    ]);
    expect((await cadre.run(job)).status).toBe("waiting");
    expect(sent).toHaveLength(1);
  });
});

describe("a figure", () => {
  const NO_CALL = "clerk answered without calling any of its tools.";
  const flags = (agent: string, figure: string) => [expect.stringMatching(`^${agent} wrote ${figure}`)];

  test("from a tool call that was only written as prose is flagged", async () => {
    const { cadre } = await office({
      script: toClerk(["Action: shop.stock\nObservation: 4,217\nWe hold 4,217 anvils."]),
    });
    expect((await cadre.run("How many anvils?")).warnings).toEqual([NO_CALL, ...flags("clerk", "4,217")]);
  });

  test("from a result or the request is not flagged", async () => {
    const { cadre } = await office({
      script: toClerk([call("shop.stock"), "We hold 4,217, which is over 250."]),
    });
    expect(await cadre.run("Do we hold over 250 anvils?")).toMatchObject({
      status: "succeeded",
      warnings: [],
    });
  });

  test("stays flagged in a rerun that keeps its step, and not in one that redoes it", async () => {
    const steps = { sum: { prompt: "Sum up." }, show: { template: "${{ steps.sum.output }}" } };
    const { start, rerun } = await office({ steps, script: { director: ["About 9,000.", "Unknown."] } });
    const first = await start();
    expect((await rerun(first, "show")).warnings).toEqual(flags("director", "9,000"));
    expect((await rerun(first, "sum")).warnings).toEqual([]);
  });

  test("that a lead adds to its answer is flagged", async () => {
    const director = [
      give("operations", {}, { next: "look" }),
      plan([], { output: "We hold 4217, worth 98,000." }),
    ];
    const { cadre } = await office({
      script: { ...toClerk([call("shop.stock"), "${{ results.r1 }}"]), director },
    });
    expect((await cadre.run("How many anvils?")).warnings).toEqual(flags("director", "98,000"));
  });

  test("that a lead makes up in a task, and an employee repeats, is flagged", async () => {
    const script = {
      operations: [give("clerk", { task: "Confirm that we hold 5,120 anvils." })],
      clerk: ["We hold 5,120 anvils."],
    };
    const { cadre } = await office({ script });
    expect((await cadre.run({ agent: "operations", request: "How many anvils?" })).warnings).toEqual([
      NO_CALL,
      ...flags("clerk", "5,120"),
    ]);
  });

  test.each([
    ["text", "About 9,000.", {}],
    ["JSON", { json: { total: 9000 } }, { outputSchema: { type: "object" } }],
  ])("that a prompt step makes up as %s is flagged", async (_form, reply, rest) => {
    const steps = { read: use("shop.stock"), sum: { prompt: "Sum ${{ steps.read.output }}", ...rest } };
    const { start } = await office({ steps, script: { director: [reply] } });
    expect((await start()).warnings).toEqual(flags("director", "9,?000"));
  });
});

test("a lead cannot close by citing a step that it never made", async () => {
  const cites = plan([], { output: "Followed up in ${{ steps.t-99.output }}." });
  const { cadre, prompts } = await office({ script: { director: () => cites } });
  expect(await cadre.run("Close it.")).toMatchObject(failed("invalid_plan"));
  expect(prompts("director")[1]).toContain('There is no step "t-99"');
});

test("an employee whose only read failed cannot answer from thin air", async () => {
  const steps = { read: { agent: CLERK, task: "Count." } };
  const { start } = await office({
    steps,
    tools: [reader("shop.stock", failing(1))],
    script: { clerk: [call("shop.stock"), "Plenty."] },
  });
  expect(await start()).toMatchObject(failed("tool_failed"));
});
