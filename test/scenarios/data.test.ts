import { describe, expect, test } from "vitest";
import { z } from "zod";
import { unsourcedFigures } from "../../src/units/figures.js";
import { ALLOW, CLERK, call, give, MAILER, office, plan, reader, textOf, writer } from "./setup.js";

const SCANS = Array.from({ length: 2000 }, (_, n) => ({ parcel: `P-${n}`, depot: "North" }));
const scans = reader("shop.stock", () => SCANS);
const chain = plan([
  { id: "operations", agent: CLERK, task: "List." },
  { agent: "communications", task: "File it.", needs: ["operations"], effects: "required" },
]);

/** One employee that reads `text`, and then sends `args` to a tool that takes `input`. */
async function handOver(text: string, input: object, args: object) {
  const got: unknown[] = [];
  const { cadre } = await office({
    config: ALLOW,
    agents: { clerk: { tools: ["shop.*", "post.*"] } },
    tools: [
      reader("shop.stock", () => text),
      writer("post.send", (sent) => got.push(sent), { input: z.object(input as any), openWorld: false }),
    ],
    script: { clerk: [call("shop.stock"), call("post.send", args), "Done."] },
  });
  return { got, run: await cadre.run({ agent: "clerk", request: "Go." }) };
}

describe("a report", () => {
  test("with words around a table hands on that table, also after a pause", async () => {
    const got: any[] = [];
    const input = z.object({ sections: z.array(z.object({ table: z.array(z.any()), body: z.string() })) });
    const section = {
      table: "${{ inputs.operations }}",
      body: "From ${{ inputs.operations[1].parcel }} on.",
    };
    const { cadre, decide, prompts } = await office({
      tools: [scans, writer("post.send", (args) => got.push(args), { input })],
      script: {
        director: [chain],
        clerk: [call("shop.stock"), "All 2000 scans:\n\n${{ results.r1 }}\n\nNone is late."],
        communications: [give("mailer")],
        mailer: [call("post.send", { sections: [section] }), "Filed."],
      },
    });
    expect((await decide(await cadre.run("File the scans."))).status).toBe("succeeded");
    expect(got).toEqual([{ sections: [{ table: SCANS, body: "From P-1 on." }] }]);
    for (const agent of ["communications", "mailer"]) {
      expect(prompts(agent)[0]).toMatch(
        /All 2000 scans.*2000 rows, with the columns parcel, depot.*None is late/s,
      );
      expect(prompts(agent)[0]).not.toContain("P-100");
    }
  });

  test("in plain words shows a planner its last line", async () => {
    const { cadre, prompts } = await office({ script: { director: [plan([], { output: "Fine." })] } });
    await cadre.run({
      request: "Act on it.",
      inputs: { audit: `${"Checked a shelf.\n".repeat(220)}Verdict: recall batch 7.` },
    });
    expect(prompts("director")[0]).toContain("Verdict: recall batch 7.");
  });

  test("that a lead has looked at reaches its next step, which names no need", async () => {
    const director = [give(CLERK, {}, { next: "look" }), give(MAILER)];
    const script = {
      director,
      clerk: [call("shop.stock"), "Bolts are low."],
      mailer: [call("post.send"), "Sent."],
    };
    const { cadre, prompts } = await office({ config: ALLOW, script });
    await cadre.run("If anything is low, mail me.");
    expect(prompts("mailer")[0]).toContain("Bolts are low.");
  });
});

describe("JSON that a tool sent as text", () => {
  const LIST = '["ann@example.com"]';

  test.each([
    [{ to: z.string() }, "${{ results.r1[0] }}", "ann@example.com"],
    [{ to: z.union([z.string(), z.array(z.string())]) }, "${{ results.r1 }}", ["ann@example.com"]],
  ])("can be indexed, and is a list where one is taken (%#)", async (input, to, expected) => {
    expect((await handOver(LIST, input, { to })).got).toEqual([{ to: expected }]);
  });

  test("is refused where one value is wanted", async () => {
    const { got, run } = await handOver(LIST, { to: z.string() }, { to: "${{ results.r1 }}" });
    expect([got, run.error.message]).toEqual([
      [],
      expect.stringContaining('"to" takes one value, and got a list'),
    ]);
  });
});

test.each([
  ["", "Use ${{ steps.build.outputs.tag }} and ${{ secrets.TOKEN }}."],
  ["run: deploy ${{ inputs.version || 'latest' }}", "It deploys ${{ inputs.version || 'latest' }}."],
])("a workflow's references stay text (%#)", async (read, body) => {
  expect((await handOver(read, { body: z.string() }, { body })).got).toEqual([{ body }]);
});

describe("a figure", () => {
  const SOURCE = "| day | sold |\n|---|---|\n| 2023-12-05T15:30:00Z | 2069 |\n| Dec 6 | 400.5 |";

  test.each([
    "It was on 2023-12-05 at 15:30, or 5 December 2023 at 3:30 pm.",
    "2023年12月5日售出 2069 件。",
    "That is 83.8% of the 2,469.5 in all, over 2 days.",
    "From 2069 to 400.5 is a fall of 1668.5.",
  ])("that follows from the sources raises no warning: %s", (text) => {
    expect(unsourcedFigures(text, [SOURCE])).toEqual([]);
  });

  test("that is mistyped in the arguments of a write raises one", async () => {
    const { run } = await handOver(SOURCE, { amount: z.number() }, { amount: 2096 });
    expect(run.warnings).toEqual([expect.stringContaining("clerk wrote 2096")]);
  });
});

describe("a prompt", () => {
  test("gives the weekday, the time and the zone of `now`", async () => {
    const { cadre, prompts } = await office({ script: { director: [plan([], { output: "Hello." })] } });
    await cadre.run({ request: "Hi", now: "2027-03-05T23:30:00+08:00" });
    expect(prompts("director")[0]).toContain("2027-03-05, a Friday. The time is 23:30 (UTC+08:00).");
  });

  test("holds the last answer of a chat once", async () => {
    const { cadre, model } = await office({
      script: { director: () => plan([], { output: "Anvils are heavy, and cold." }) },
    });
    for (const request of ["Anvils?", "Why?"]) await cadre.run({ request, thread: "chat" });
    expect(textOf(model.requests[1]).match(/Anvils are heavy/g)).toHaveLength(1);
  });
});

test("a tool call that is written as text is made, and one that names no granted tool is sent back", async () => {
  const text = (name: string) => JSON.stringify([{ name, arguments: { all: true }, parameters: {} }]);
  const { cadre } = await office({ script: { clerk: [text("post_send"), text("shop_stock"), "Two."] } });
  expect(await cadre.run({ agent: "clerk", request: "Count." })).toMatchObject({
    output: "Two.",
    effects: [],
    warnings: [],
  });
});
