import { describe, expect, onTestFinished, test } from "vitest";
import { refusal, startModelServer } from "../stand-ins/model.js";
import {
  call,
  eventsOf,
  give,
  latch,
  office,
  plan,
  reader,
  STOCK,
  skillFiles,
  textOf,
  toClerk,
} from "./setup.js";

const counts = () => toClerk([call("shop.stock"), "${{ results.r1 }}"]);
const both = (rest = {}) =>
  plan(
    ["operations", "communications"].map((agent) => ({ agent, task: "Go." })),
    rest,
  );

describe("a manager", () => {
  test("that tries an employee's tool is refused, and told who holds it", async () => {
    const script = {
      ...counts(),
      operations: [plan([{ tool: "shop.stock" }]), call("shop.stock"), give("clerk")],
    };
    const { cadre, prompts } = await office({ script });
    const run = await cadre.run("Count.");
    expect(run.output).toEqual(STOCK);
    expect(prompts("operations")[1]).toContain("It belongs to clerk");
    const callers = (await eventsOf(cadre, run.id)).filter(({ type }) => type === "tool.started");
    expect(callers).toMatchObject([{ agent: "clerk" }]);
  });

  test("may spell a name loosely, and is given the valid names for an unknown one, three times at most", async () => {
    const agents = { operations: { team: ["clerk", "data-analyst"] }, "data-analyst": {} };
    const script = {
      operations: [give("Data Analyst "), ...Array(3).fill(give("Wizard"))],
      "data-analyst": ["Analysed."],
    };
    const { cadre, prompts, model } = await office({ agents, script });
    const job = { agent: "operations", request: "Analyse." };
    expect((await cadre.run(job)).output).toBe("Analysed.");
    expect((await cadre.run(job)).error.code).toBe("invalid_plan");
    expect(prompts("operations")[2]).toContain("Choose from: clerk, data-analyst");
    model.assertDone();
  });
});

describe("the director", () => {
  test("sees, later in a thread, the earlier answer and none of the calls behind it", async () => {
    const { cadre, model } = await office({
      script: { ...counts(), director: [give("operations"), plan([], { output: "Anvils." })] },
    });
    await cadre.run({ request: "Count.", thread: "t" });
    await cadre.run({ request: "Of which most?", thread: "t" });
    const second = model.requests.at(-1);
    expect(textOf(second)).toContain("Anvil");
    expect(JSON.stringify(second)).not.toMatch(/shop\.stock|results\.r1/);
  });

  test("answers a question about the team in one call", async () => {
    const { cadre } = await office({ script: { director: [plan([], { output: "We count and mail." })] } });
    expect(await cadre.run("What can you do?")).toMatchObject({
      output: "We count and mail.",
      usage: { modelCalls: 1 },
    });
  });
});

describe("a result", () => {
  const rows = Array.from(
    { length: 20 },
    (_, n) => `| Ünit ${n}\t| https://shop.example/p?id=${n}&x=%20 |`,
  ).join("\r\n");

  test.each([
    ["before it has seen it", [give("operations", {}, { output: "done" })], (run) => run.output],
    [
      "after it has seen it",
      [give("operations", {}, { next: "look" }), plan([], { output: "done" })],
      (run) => run.results[0].output,
    ],
  ])(
    "reaches the caller byte for byte, though the director says only 'done' %s",
    async (_when, director, found) => {
      const { cadre } = await office({
        script: { ...counts(), director },
        tools: [reader("shop.stock", () => rows)],
      });
      expect(found(await cadre.run("List."))).toBe(rows);
    },
  );

  test("goes from one department to the next with no model call to hand it over", async () => {
    const { cadre, model } = await office({
      script: {
        ...counts(),
        director: [
          plan([
            { agent: "operations", task: "Count." },
            { agent: "communications", task: "Pass on.", needs: ["operations"] },
          ]),
        ],
        communications: [give("mailer")],
        mailer: ["${{ inputs.operations }}"],
      },
    });
    expect((await cadre.run("Go.")).output).toEqual(STOCK);
    expect(model.requests.map(({ agent }) => agent)).toEqual([
      "director",
      "operations",
      "clerk",
      "clerk",
      "communications",
      "mailer",
    ]);
  });

  test("that arrives while a model call about its sibling is under way is kept", async () => {
    const [thinking, arrived] = [latch(), latch()];
    const slowly = () => {
      thinking.open(plan([], { output: "From B." }));
      return arrived.opened;
    };
    const { cadre } = await office({
      script: {
        ...counts(),
        director: [both()],
        operations: [give("clerk", {}, { next: "look" }), slowly],
        communications: [() => thinking.opened],
      },
    });
    const onEvent = ({ type, step }) =>
      type === "step.finished" && step === "communications" && arrived.open(plan([], { output: "From A." }));
    expect((await cadre.run("Go.", { onEvent })).output).toEqual({
      operations: "From A.",
      communications: "From B.",
    });
  });
});

test("four employees work at the same time, each heard live under its path, and their usage adds up", async () => {
  const names = ["ann", "bob", "cy", "di"];
  const allHeard = latch();
  const { cadre } = await office({
    agents: {
      operations: { team: ["clerk", ...names] },
      ...Object.fromEntries(
        names.map((name) => [name, { tools: ["shop.*"], skills: ["meet"], maxTurns: 5 }]),
      ),
    },
    files: skillFiles("meet", {}),
    tools: [reader("shop.meet", () => allHeard.opened)],
    script: {
      director: [give("operations")],
      operations: [plan(names.map((agent) => ({ agent, task: "Meet." })))],
      ...Object.fromEntries(
        names.map((name) => [name, [call("use_skill", { name: "meet" }), call("shop.meet"), name]]),
      ),
    },
  });
  const heard: string[] = [];
  const run = await cadre.run("Meet.", {
    onEvent: ({ type, step }) => type === "tool.started" && heard.push(step) === 4 && allHeard.open("Met."),
  });
  expect(heard.sort()).toEqual(names.map((name) => `operations/${name}`));
  expect(Object.values(run.output)).toEqual(names);
  const used = (await eventsOf(cadre, run.id))
    .filter(({ type }) => type === "model.finished")
    .map(({ usage }) => usage);
  const sum = (field: string) => used.reduce((total, usage) => total + usage[field], 0);
  expect(run.usage).toMatchObject({
    modelCalls: 14,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
  });
});

describe("a small model", () => {
  const good = JSON.stringify({ steps: [{ agent: "operations", task: "Count." }], next: "finish" });

  test.each([
    ["in a code fence", [["```json", good, "```"].join("\n")]],
    ["after prose", [`Sure! Here is {my} plan:\n${good}\nGood luck.`]],
    ["without `next`", [JSON.stringify({ steps: [{ agent: "operations", task: "Count." }] })]],
    ["without an agent, at first", [JSON.stringify({ steps: [{ task: "Count." }] }), good]],
    ["as a bare list, at first", ["[1, 2]", good]],
    ["as no JSON, at first", ["I will ask operations.", "", good]],
  ])("may give its plan %s", async (_how, director) => {
    const { cadre, model } = await office({ script: { ...counts(), director } });
    expect((await cadre.run("Count.")).output).toEqual(STOCK);
    model.assertDone();
  });

  test("on a loopback endpoint gets the calls of every level, and a 429 or a 500 is retried", async () => {
    const answers = [
      give("operations"),
      refusal(429, "Slow down."),
      give("clerk"),
      refusal(500, "Oops."),
      "Counted.",
    ];
    const endpoint = await startModelServer(() => answers.shift());
    onTestFinished(endpoint.close);
    const { cadre } = await office({ models: {}, env: endpoint.env });
    expect(await cadre.run("Count.")).toMatchObject({ output: "Counted.", usage: { modelCalls: 3 } });
    const askers = endpoint.requests.map(({ body }) => /You are (\w+)/.exec(JSON.stringify(body))[1]);
    expect(askers).toEqual(["director", "operations", "operations", "clerk", "clerk"]);
  });
});
