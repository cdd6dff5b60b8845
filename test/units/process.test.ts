import { describe, expect, test, vi } from "vitest";
import { company, plan } from "../company.js";

const send = (args: object, rest: object = {}) => ({
  agent: "communications/mailer",
  tool: "post.send",
  with: args,
  ...rest,
});
const allowing = { allow: ["post.send"] };
const greet = {
  name: "greet",
  inputs: { to: {}, times: { default: 2 } },
  permissions: allowing,
  steps: { send: send({ to: "${{ inputs.to }}" }) },
  output: { sent: "${{ steps.send.output }}", times: "${{ inputs.times }}" },
};
const open = (graphs: any[], script = {}, options = {}) => company(script, { graphs, ...options });

describe("a graph step", () => {
  test("runs a graph with its own inputs and rules, and gives its output", async () => {
    const steps = { hello: { graph: "greet", forEach: ["ann", "bo"], with: { to: "${{ item }}" } } };
    const { cadre, sent } = await open([greet, { name: "all", steps }]);
    const run = await cadre.run({ graph: "all" });
    expect(run).toMatchObject({ status: "succeeded", output: [{ times: 2 }, { times: 2 }] });
    expect(run.effects.map(({ step }) => step).sort()).toEqual([
      "hello[0]/send/mailer",
      "hello[1]/send/mailer",
    ]);
    expect(sent.map(({ to }) => to).sort()).toEqual(["ann", "bo"]);
  });

  test("lends its rules to none of its caller's steps, and lifts none of the caller's denials", async () => {
    const hello = { graph: "greet", with: { to: "ann" } };
    const { cadre, sent } = await open([
      greet,
      { name: "after", steps: { hello, own: send({ to: "bo" }, { needs: "hello" }) } },
      { name: "strict", permissions: { deny: ["post.*"] }, steps: { hello } },
    ]);
    expect((await cadre.run({ graph: "after" })).pending).toMatchObject([{ args: { to: "bo" } }]);
    expect((await cadre.run({ graph: "strict" })).error?.code).toBe("denied");
    expect(sent).toEqual([{ to: "ann" }]);
  });

  test("that a model plans gains no permission, at any depth, and keeps the graph's denials", async () => {
    const outer = {
      name: "outer",
      permissions: allowing,
      steps: { a: { graph: "greet", with: { to: "ann" } } },
    };
    const { cadre, sent } = await open([greet, outer], { director: [plan([{ graph: "outer" }])] });
    const run = await cadre.run("Greet Ann.");
    expect(run.pending).toMatchObject([{ kind: "approval", args: { to: "ann" } }]);
    await cadre.decide(run.pending[0].id, { action: "approve" });
    expect((await cadre.resume(run.id)).status).toBe("succeeded");
    expect(sent).toEqual([{ to: "ann" }]);

    const never = { ...greet, permissions: { deny: ["post.send"] } };
    const other = await open([never], { director: [plan([{ graph: "greet", with: { to: "ann" } }])] });
    expect((await other.cadre.run({ request: "Greet Ann.", yes: true })).error?.code).toBe("denied");
  });

  test("is the director's alone, since a graph reaches every team", async () => {
    const step = plan([{ graph: "greet", with: { to: "ann" } }]);
    const { cadre, sent } = await open([greet], { operations: [step, step, step] });
    const run = await cadre.run({ request: "Greet Ann.", agent: "operations", yes: true });
    expect(run.error?.message).toContain("Only the director can run a graph");
    expect(sent).toEqual([]);
  });

  test("reads the called graph's own last success as `previous`", async () => {
    const count = {
      name: "count",
      steps: { n: { template: "${{ previous.output | default: 0 | plus: 1 }}" } },
    };
    const steps = { a: { graph: "count" }, b: { template: "n=${{ steps.a.output }}" } };
    const { cadre } = await open([count, { name: "outer", steps }]);
    await cadre.run({ graph: "count" });
    await cadre.run({ graph: "outer" });
    expect((await cadre.run({ graph: "outer" })).output).toBe("n=2");
  });

  test.each([
    [{ graph: "gret" }, 'There is no graph "gret". Did you mean "greet"?'],
    [{ graph: "greet" }, 'The graph greet needs the input "to" under with.'],
    [{ graph: "greet", with: { to: "a", tims: 1 } }, 'has no input "tims"'],
    [{ graph: "wrong" }, "These graphs call each other: wrong → wrong."],
    [{ agent: "operations", graph: "greet" }, "cannot have both agent and graph"],
  ])("is checked with the files: %j", async (step, message) => {
    await expect(open([greet, { name: "wrong", steps: { step } }])).rejects.toThrow(message);
  });
});

describe("repeat", () => {
  const tally = (repeat: object) => ({
    name: "tally",
    permissions: allowing,
    steps: {
      loop: {
        repeat,
        steps: {
          ping: send({ to: "ann" }),
          sum: { needs: "ping", template: "${{ round.previous | default: 0 | plus: round.number }}" },
        },
      },
    },
  });

  test("does a list again until its condition holds, and each round makes its own write", async () => {
    const { cadre, sent } = await open([tally({ until: "round.output >= 6", max: 5 })]);
    expect(await cadre.run({ graph: "tally" })).toMatchObject({ status: "succeeded", output: 6 });
    expect(sent).toHaveLength(3);
  });

  test("fails at its bound", async () => {
    const { cadre, sent } = await open([tally({ until: "round.output > 99", max: 2 })]);
    expect((await cadre.run({ graph: "tally" })).error?.message).toContain("After 2 rounds");
    expect(sent).toHaveLength(2);
  });

  test("holds no process between rounds, and does no round twice", async () => {
    const { cadre, sent } = await open([tally({ until: "round.number == 2", max: 2, every: "1d" })]);
    const { id, status } = await cadre.run({ graph: "tally" });
    expect([status, (await cadre.resume(id)).status, sent.length]).toEqual(["waiting", "waiting", 1]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_001 });
    const run = await cadre.resume(id).finally(() => vi.useRealTimers());
    expect([run.output, sent.length]).toEqual([3, 2]);
  });

  test.each([
    [{ template: "${{ round.number }}" }, "`round` exists only in a step with repeat"],
    [
      { template: "${{ round.output }}", repeat: { until: "true", max: 2 } },
      "Only `until` reads round.output",
    ],
    [{ template: "x", repeat: { until: "steps.step.output", max: 2 } }, "as round.output"],
    [{ template: "x", repeat: { until: "${{ round.number }} > 2", max: 2 } }, "always true"],
    [{ template: "x", repeat: { until: "true" } }, '"max" is missing'],
  ])("is checked with the files: %j", async (step, message) => {
    await expect(open([{ name: "wrong", steps: { step } }])).rejects.toThrow(message);
  });
});

test("one `if` skips a whole branch", async () => {
  const branch = {
    if: "inputs.go",
    steps: { a: send({ to: "ann" }), b: send({ to: "bo" }, { needs: "a" }) },
  };
  const steps = { branch, end: { template: "${{ steps.branch.status }}" } };
  const { cadre, sent } = await open([{ name: "g", inputs: { go: { default: false } }, steps }]);
  expect([(await cadre.run({ graph: "g", yes: true })).output, sent.length]).toEqual(["skipped", 0]);
  const run = await cadre.run({ graph: "g", yes: true, inputs: { go: true } });
  expect([run.output, sent.length]).toEqual(["succeeded", 2]);
});

test("`fail` ends the run: nothing that is ready with it starts, and nothing goes on waiting", async () => {
  const steps = {
    slow: { wait: "5d" },
    inner: {
      steps: {
        sign: { ask: "Sign?", choices: ["sign", "refuse"] },
        mail: send({ to: "board" }, { needs: "sign" }),
        stop: { if: 'steps.sign.output == "refuse"', fail: "It was refused." },
      },
    },
  };
  const { cadre, sent } = await open([{ name: "g", permissions: allowing, steps }]);
  const answered = async (answer: string) => {
    const { id, pending } = await cadre.run({ graph: "g" });
    await cadre.decide(pending[0].id, { action: "answer", answer });
    return cadre.resume(id);
  };
  expect(await answered("refuse")).toMatchObject({
    status: "failed",
    error: { message: "In step inner/stop: It was refused." },
  });
  expect(sent).toEqual([]);
  expect([(await answered("sign")).status, sent.length]).toEqual(["waiting", 1]);
});

test("`wait` takes a reference to a duration or a date", async () => {
  const { cadre } = await open([{ name: "g", inputs: { t: {} }, steps: { w: { wait: "${{ inputs.t }}" } } }]);
  const run = (t: string) => cadre.run({ graph: "g", inputs: { t } });
  const { wakeAt, createdAt } = await run("3d");
  expect(Math.round((Date.parse(wakeAt) - Date.parse(createdAt)) / 86_400_000)).toBe(3);
  expect((await run("2099-01-31T09:00:00Z")).wakeAt).toBe("2099-01-31T09:00:00.000Z");
  expect((await run("soon")).error?.message).toContain('"soon" is neither');
});
