import { describe, expect, test } from "vitest";
import { bundledServers } from "../../src/servers/catalog.js";
import {
  ALLOW,
  CLERK,
  call,
  failing,
  give,
  MAILER,
  office,
  plan,
  reader,
  STOCK,
  skillFiles,
  writer,
} from "./setup.js";

const outline = (...steps: object[]) => ({ json: { steps } as any });
const find = (task = "List the stock.", rest = {}) => ({ find: task, agent: "clerk", ...rest });
const send = (task = "Mail it.") => ({ do: task, agent: "mailer" });
/** A turn of one call that is marked as the last. */
const last = (tool: string, args = {}) => ({ calls: [{ tool, args }, { tool: "finish" }] });
const verdict = (answer: string, finding = "There are 3 bolts.") => ({ json: { finding, answer } });
const failed = (code: string) => ({ status: "failed", error: { code } });
const people = (count: number) =>
  Array.from({ length: count }, (_, n) => ({
    name: `Person ${n}`,
    email: `p${n}@example.com`,
    owes: 100 + n,
  }));
const table = (rows: object[], rest = {}) => reader("shop.stock", () => ({ rows, ...rest }));

describe("reach", () => {
  test("answers a question for one employee in three calls, and in two if its turn is marked as the last", async () => {
    const clerk = [call("shop.stock"), "We hold 3 bolts.", last("shop.stock")];
    const { cadre, model } = await office({ script: { director: () => outline(find()), clerk } });
    expect(await cadre.run("Bolts?")).toMatchObject({
      output: "We hold 3 bolts.",
      outcome: "done",
      usage: { modelCalls: 3 },
    });
    expect(await cadre.run("All?")).toMatchObject({ output: STOCK, usage: { modelCalls: 2 } });
    expect(model.requests.map(({ agent }) => agent)).not.toContain("operations");
  });

  const counting = {
    agents: { clerk: { skills: ["count"] } },
    files: skillFiles("count", {
      "steps.yaml":
        "{ inputs: { kind: { type: string, default: all } }, steps: { read: { tool: shop.stock } } }",
    }),
  };

  test("takes one call with a fixed skill", async () => {
    const { cadre } = await office({
      ...counting,
      script: { director: [outline(find("Count.", { skill: "count" }))] },
    });
    expect(await cadre.run("Count.")).toMatchObject({ output: STOCK, usage: { modelCalls: 1 } });
  });

  test.each([{ colour: "red" }, { kind: true }])(
    "hands on the words alone when the skill is given %j",
    async (given) => {
      const director = [outline(find("Count.", { skill: "count", with: given }))];
      const { cadre, model } = await office({
        ...counting,
        script: { director, clerk: [last("shop.stock")] },
      });
      expect((await cadre.run("Count.")).output).toEqual(STOCK);
      model.assertDone();
    },
  );

  test("tells the employee the shared instructions and its manager's", async () => {
    const { cadre, prompts } = await office({
      config: { instructions: "Money is in euros." },
      agents: { operations: { instructions: "Count in dozens." } },
      script: { director: [outline(find())], clerk: [last("shop.stock")] },
    });
    await cadre.run("Count.");
    expect(prompts("director")[0]).toContain("Money is in euros.");
    expect(prompts("clerk")[0]).toMatch(/Money is in euros.*Count in dozens/s);
  });

  test("lets the manager plan anew when its member fails, and says what was not done", async () => {
    const { cadre, model } = await office({
      agents: { operations: { team: ["clerk", "deputy"] }, deputy: { tools: ["shop.*"] } },
      script: {
        director: [outline(find())],
        clerk: [call("decline", { reason: "Not today." })],
        operations: [outline({ find: "Estimate the stock.", agent: "deputy" })],
        deputy: [last("shop.stock")],
      },
    });
    expect(await cadre.run("Count.")).toMatchObject({
      output: STOCK,
      warnings: [expect.stringContaining('clerk did not do "List the stock."')],
    });
    model.assertDone();
  });

  test("has the manager's review judge the work, and the manager plan the rework", async () => {
    const { cadre, model } = await office({
      agents: { operations: { review: "Give a count." } },
      script: {
        director: [outline(find())],
        clerk: [call("shop.stock"), "Some.", call("shop.stock"), "Two products."],
        operations: [
          { json: { problems: ["No count."] } },
          outline(find("Count them.")),
          { json: { problems: [] } },
        ],
      },
    });
    expect((await cadre.run("Count.")).output).toBe("Two products.");
    model.assertDone();
  });

  test.each([
    ["an outline", outline(find())],
    ["a path", give(CLERK)],
  ])("never passes a sealed manager, by %s", async (_form, reply) => {
    const { cadre, prompts } = await office({
      agents: { operations: { sealed: true } },
      script: { director: () => reply },
    });
    expect(await cadre.run("Count.")).toMatchObject(failed("invalid_plan"));
    expect(prompts("director")[0]).not.toContain("clerk");
    expect(prompts("director")[0]).toContain("mailer");
  });

  test("shows only as much of a large organisation as fits its budget", async () => {
    const many = Array.from({ length: 300 }, (_, n) => `hand-${n}`);
    const agents = Object.fromEntries(many.map((name) => [name, { description: "Helps out. ".repeat(8) }]));
    const { cadre, prompts } = await office({
      agents: { ...agents, operations: { team: ["clerk", ...many] } },
      script: { director: [plan([], { output: "Hello." })] },
    });
    await cadre.run("Hi");
    expect(prompts("director")[0]).not.toContain("hand-0");
    expect(prompts("director")[0]).toContain("mailer");
  });

  test("knows which bundled tools write, as their servers declare", async () => {
    const set = ["GITHUB_TOKEN", "SERPER_API_KEY", "WEATHERAPI_KEY", "SLACK_WEBHOOK_URL"];
    const { cadre } = await office({
      env: Object.fromEntries(set.map((name) => [name, "http://127.0.0.1:0/unused"])),
    });
    const writing = (await cadre.tools(["*"])).filter(
      ({ name, readOnly }) => !readOnly && name !== "post.send",
    );
    const listed = Object.entries(bundledServers).flatMap(([name, { writes = [] }]) =>
      writes.map((tool) => `${name}.${tool}`),
    );
    expect(
      writing
        .map(({ name }) => name)
        .filter((name) => !/^(memory|routine)\./.test(name))
        .sort(),
    ).toEqual(listed.sort());
  }, 120_000);
});

describe("a condition", () => {
  const branches = { then: [send("Mail the buyer.")], otherwise: [] as object[] };
  const script = (answer: string, rest = {}) => ({
    director: [outline({ if: "Are bolts low?", agent: "clerk", ...branches, ...rest }), verdict(answer)],
    clerk: [last("shop.stock")],
    mailer: [last("post.send", { to: "buyer" })],
  });

  test("that holds lets the write start, with the finding", async () => {
    const { cadre, sent, prompts } = await office({ config: ALLOW, script: script("yes") });
    expect(await cadre.run("Go.")).toMatchObject({
      outcome: "done",
      output: "There are 3 bolts.\n\nSent mail 1.",
    });
    expect(sent).toHaveLength(1);
    expect(prompts("mailer")[0]).toContain("Anvil");
  });

  test("that does not hold is a success in which nothing was needed, and says why", async () => {
    const { cadre, prompts } = await office({
      config: ALLOW,
      script: script("no"),
      agents: { mailer: { effects: "required" } },
    });
    expect(await cadre.run("Go.")).toMatchObject({
      status: "succeeded",
      outcome: "not_needed",
      reason: "There are 3 bolts.",
      output: "There are 3 bolts.",
      effects: [],
    });
    expect(prompts("mailer")).toEqual([]);
  });

  test("that does not hold takes the other branch", async () => {
    const { cadre, prompts } = await office({
      config: ALLOW,
      script: script("no", { otherwise: [send("Mail the seller.")] }),
    });
    expect((await cadre.run("Go.")).outcome).toBe("done");
    expect(prompts("mailer")).toEqual([expect.stringContaining("Your task: Mail the seller.")]);
  });

  test("that cannot be decided takes neither branch, and fails", async () => {
    const undecided = script("unknown", { otherwise: [send("Other.")] });
    const { cadre, sent } = await office({
      config: ALLOW,
      script: { ...undecided, director: [...undecided.director, plan([], { output: "Unclear." })] },
    });
    expect(await cadre.run("Go.")).toMatchObject(failed("declined"));
    expect(sent).toEqual([]);
  });

  test.each([
    ["steps.read.output[1].stock < 5", 1],
    ["${{ steps.read.output[1].stock > 5 }}", 0],
    ["steps.read.output | where: 'name', 'Nut'", 0],
  ])("as a graph writes it, %s, is enforced by code", async (condition, mails) => {
    const steps = [
      { id: "read", agent: CLERK, tool: "shop.stock" },
      { agent: MAILER, tool: "post.send", with: { to: "a" }, if: condition },
    ];
    const { cadre, sent } = await office({ config: ALLOW, script: { director: [plan(steps)] } });
    expect((await cadre.run("Go.")).outcome).toBe(mails ? "done" : "not_needed");
    expect(sent).toHaveLength(mails);
  });

  test.each([
    ["a key that is not known", { unless: "steps.read.output" }, "unless"],
    ["a filter that makes text", { forEach: "steps.read.output | json | split: ','" }, "Its filters can be"],
    ["a row outside a loop", { with: { to: "${{ item.email }}" } }, "forEach"],
  ])("with %s sends the plan back", async (_what, fields, message) => {
    const steps = [
      { id: "read", tool: "shop.stock" },
      { id: "send", tool: "post.send", ...fields },
    ];
    const { cadre, sent, prompts } = await office({
      config: ALLOW,
      agents: { clerk: { mode: "plan", tools: ["shop.*", "post.*"] } },
      script: { clerk: () => plan(steps) },
    });
    expect(await cadre.run({ agent: "clerk", request: "Go." })).toMatchObject(failed("invalid_plan"));
    expect(prompts("clerk")[1].split("cannot run")[1]).toContain(message);
    expect(new Set(prompts("clerk")).size).toBe(3);
    expect(sent).toEqual([]);
  });
});

test.each([
  ["If bolts are low, mail the buyer.", send(), "seems to have a condition"],
  ["Count the bolts and mail al@example.com.", find(), "No step names al@example.com"],
])(
  "an outline that seems to leave out a part of %j is sent back, but only once",
  async (request, step, doubt) => {
    const script = {
      director: () => outline(step),
      clerk: [last("shop.stock")],
      mailer: [last("post.send")],
    };
    const { cadre, prompts } = await office({ config: ALLOW, script });
    expect((await cadre.run(request)).status).toBe("succeeded");
    expect(prompts("director").map((prompt) => prompt.includes(doubt))).toEqual([false, true]);
  },
);

test.each([
  ["the shop is shut", [], "succeeded", 2],
  ["the shop is shut", undefined, "failed", 3],
  ["Our opening hours", [], "failed", 1],
])(
  "a change for which nobody can first find %j, and then %j, has %s",
  async (words, mended, status, calls) => {
    const first = [{ find: words, agent: "nobody" }];
    const script = {
      director: [first, mended ?? first, first].map((each) => outline({ ...send(), first: each })),
      mailer: [last("post.send")],
    };
    const { cadre, prompts, sent } = await office({ config: ALLOW, script });
    expect((await cadre.run("Tell the buyer that the shop is shut.")).status).toBe(status);
    expect([prompts("director").length, sent.length]).toEqual([calls, status === "succeeded" ? 1 : 0]);
  },
);

test("a change waits for what it has to find first, and is given it", async () => {
  const script = {
    director: [outline({ ...send(), first: [find()] })],
    clerk: [last("shop.stock")],
    mailer: [last("post.send", { body: "${{ inputs.operations }}" })],
  };
  const { cadre, sent } = await office({ script });
  expect((await cadre.run({ request: "Mail the stock.", yes: true })).output).toBe("Sent mail 1.");
  expect(sent).toEqual([{ body: STOCK }]);
});

test("a finder that describes its corrected call in words is asked, once, to make it", async () => {
  const stock = reader("shop.stock", ({ kind }) => {
    if (kind !== "bolt") throw new Error("No such kind.");
    return "3 bolts";
  });
  const clerk = [
    call("shop.stock", { kind: "bolts" }),
    "It should be bolt.",
    last("shop.stock", { kind: "bolt" }),
  ];
  const { cadre, model } = await office({ tools: [stock], script: { director: [outline(find())], clerk } });
  expect(await cadre.run("Bolts?")).toMatchObject({ status: "succeeded", output: "3 bolts" });
  model.assertDone();
});

describe("work for each row", () => {
  const director = () => outline({ forEach: "Who owes?", agent: "clerk", then: [send("Remind them.")] });
  const clerk = () => last("shop.stock");
  const mailAll = last("post.send", {
    to: "${{ each.operations.email }}",
    body: "You owe ${{ each.operations.owes }}.",
  });
  const mailTo = (...rows: number[]) => ({
    calls: rows.map((n) => ({ tool: "post.send", args: { to: `p${n}@example.com` } })),
  });

  test.each([3, 400])(
    "takes three model calls and one approval for %d rows",
    async (count) => {
      const { cadre, sent, decide, prompts } = await office({
        tools: [table(people(count))],
        script: { director, clerk, mailer: [mailAll] },
      });
      const waiting = await cadre.run("Remind all who owe.");
      expect(waiting.pending[0].items).toHaveLength(count);
      expect(await decide(waiting, { action: "approve", except: [2] })).toMatchObject({
        status: "succeeded",
        text: `post.send succeeded for ${count - 1} of ${count} rows. A person left out 1.`,
        usage: { modelCalls: 3 },
      });
      expect(sent).toHaveLength(count - 1);
      expect(sent).toContainEqual({ to: "p2@example.com", body: "You owe 102." });
      expect(prompts("mailer")[0].length).toBeLessThan(2000);
    },
    60_000,
  );

  test("that leaves a row out is not a success", async () => {
    const mailer = [mailTo(0, 1), "Sent.", "Sent."];
    const communications = [plan([], { next: "decline" })];
    const script = { director: [director(), plan([], { next: "decline" })], clerk, mailer, communications };
    const { cadre } = await office({ config: ALLOW, tools: [table(people(3))], script });
    const { error } = await cadre.run("Remind all.");
    expect(error).toMatchObject({
      code: "effect_missing",
      message: expect.stringMatching(/1 of the 3 rows.*Person 2/),
    });
  });

  test("is written for one row of stand-ins, and the real rows stay out of the prompt", async () => {
    const body = "{{ ROW_NAME }} owes ROW_OWES, by ROW_NUMBER().";
    const mailer = [call("post.send", { to: "ROW_EMAIL@example.com", body }), "Mailed ROW_NAME."];
    const script = { director, clerk, mailer };
    const { cadre, sent, prompts } = await office({ tools: [table(people(2))], script });
    expect((await cadre.run({ request: "Remind all.", yes: true })).text).toBe(
      "post.send succeeded for 2 of 2 rows.",
    );
    expect(sent).toEqual([
      { to: "p0@example.com", body: "Person 0 owes 100, by ROW_NUMBER()." },
      { to: "p1@example.com", body: "Person 1 owes 101, by ROW_NUMBER()." },
    ]);
    expect(prompts("mailer")[0]).toContain("ROW_EMAIL@example.com");
    expect(prompts("mailer")[0]).not.toContain("Person 0");
  });

  test.each([
    [[{ "No.": 1, no: 2, 客户: "青禾" }], "ROW_NO/ROW_NO_2/ROW_客户您好", "1/2/青禾您好"],
    [["ROW_VALUE"], "Hi ROW_VALUE.", "Hi ROW_VALUE."],
  ])("has a stand-in for each column of %j", async (rows, body, filled) => {
    const script = { director, clerk, mailer: [last("post.send", { body })] };
    const { cadre, sent } = await office({ tools: [table(rows)], script });
    await cadre.run({ request: "Remind all.", yes: true });
    expect(sent).toEqual([{ body: filled }]);
  });

  test("can read the rows that it was not shown", async () => {
    const mailer = [call("read_result", { handle: "inputs.operations" }), mailTo(0, 1), "Sent."];
    const { cadre, prompts } = await office({
      tools: [table(people(2))],
      script: { director, clerk, mailer },
    });
    expect((await cadre.run({ request: "Remind all.", yes: true })).text).toBe("Sent.");
    expect(prompts("mailer")[1]).toContain("Person 1");
  });

  test.each(["ROW_PRICE", "NAME_ROW", "{{ price }}"])(
    "sends nothing with the blank %s in it",
    async (body) => {
      const mailer = [call("post.send", { to: "ROW_EMAIL", body }), mailAll];
      const script = { director, clerk, mailer };
      const { cadre, sent, prompts } = await office({ tools: [table(people(1))], script });
      await cadre.run({ request: "Remind all.", yes: true });
      expect(sent).toEqual([{ to: "p0@example.com", body: "You owe 100." }]);
      expect(prompts("mailer")[1]).toContain(`${body} is in no row`);
    },
  );

  test("sends nothing to an address that its model made up", async () => {
    const mailer = [mailTo(0, 7), mailTo(1), "Sent."];
    const script = { director, clerk, mailer };
    const { cadre, sent, prompts } = await office({ config: ALLOW, tools: [table(people(2))], script });
    expect((await cadre.run("Remind all.")).status).toBe("succeeded");
    expect(sent).toEqual([{ to: "p0@example.com" }, { to: "p1@example.com" }]);
    expect(prompts("mailer")[1]).toContain("p7@example.com is in no row");
  });

  test("runs a skill for every row, and gives it no address that its model made up", async () => {
    const remind = (to: string) => call("use_skill", { name: "remind", inputs: { to } });
    const inputs = { to: { type: "string" } };
    const steps = { send: { tool: "post.send", with: { to: "${{ inputs.to }}" } } };
    const mailer = [remind("p7@example.com"), remind("ROW_EMAIL@example.com"), "Sent."];
    const { cadre, sent, prompts } = await office({
      tools: [table(people(2))],
      agents: { mailer: { skills: ["remind"] } },
      skills: [{ name: "remind", description: "Reminds.", inputs, steps }],
      script: { director, clerk, mailer },
    });
    expect((await cadre.run({ request: "Remind all.", yes: true })).status).toBe("succeeded");
    expect(sent).toEqual([{ to: "p0@example.com" }, { to: "p1@example.com" }]);
    expect(prompts("mailer")[1]).toContain("p7@example.com is in no row");
  });

  test("may go to an address that the user gave", async () => {
    const copies = [0, 1].map((n) => ({ tool: "post.send", args: { to: "kim@example.com", body: `${n}` } }));
    const script = { director, clerk, mailer: [{ calls: copies }, "Sent."] };
    const { cadre, sent } = await office({ config: ALLOW, tools: [table(people(2))], script });
    await cadre.run("Tell Kim@example.com of each debt.");
    expect(sent).toHaveLength(2);
  });

  test("sends a finder's words back once if its table has no address to mail", async () => {
    const clerk = [call("shop.stock"), "Anne owes.", "Anne owes."];
    const script = { director, clerk, mailer: [call("post.send", { to: "Anne" })] };
    const { cadre, prompts } = await office({ tools: [table([{ name: "Anne" }])], script });
    expect((await cadre.run("Mail all who owe.")).status).toBe("waiting");
    expect(prompts("clerk")[2]).toMatch(/Anne owes.*hold no email address/s);
  });

  test("with prose of its own for each row is still one batch", async () => {
    const { cadre } = await office({
      tools: [table(people(3))],
      script: { director, clerk, mailer: [mailTo(0, 1, 2)] },
    });
    expect((await cadre.run("Remind all.")).pending).toMatchObject([{ items: [{}, {}, {}] }]);
  });

  test("that is asked for again sends nothing twice, and can name any column", async () => {
    const again = call("post.send", { to: '${{ each.r1["E-mail address"] }}' });
    const { cadre, sent } = await office({
      tools: [table([{ "E-mail address": "a" }, { "E-mail address": "b" }])],
      agents: { clerk: { tools: ["shop.*", "post.*"] } },
      script: { clerk: [call("shop.stock"), again, again, "Done."] },
    });
    await cadre.run({ agent: "clerk", request: "Remind all.", yes: true });
    expect(sent).toEqual([{ to: "a" }, { to: "b" }]);
  });

  test("is not done by a fixed skill that writes once", async () => {
    const gaveUp = plan([], { next: "decline" });
    const each = { forEach: "Who owes?", agent: "clerk", then: [{ ...send(), skill: "remind" }] };
    const { cadre } = await office({
      config: ALLOW,
      tools: [table(people(3))],
      agents: { mailer: { skills: ["remind"] } },
      files: skillFiles("remind", { "steps.yaml": "steps: { mail: { tool: post.send } }" }),
      script: { director: [outline(each), gaveUp], clerk, communications: [gaveUp] },
    });
    expect(await cadre.run("Remind all.")).toMatchObject(failed("effect_missing"));
  });

  test.each([
    ["Person 0, Person 1 and Person 2 owe.", "waiting"],
    ["Only Person 1 owes.", "failed"],
    ["finish\n\nThat is the table.", "waiting"],
    ["finish\n\nOnly Person 1 owes.", "failed"],
    ["I cannot finish.", "failed"],
  ])("takes a finder's words for its table only if they mean all of it: %j", async (words, status) => {
    const gaveUp = plan([], { next: "decline" });
    const script = {
      director: [director(), gaveUp],
      operations: [gaveUp],
      clerk: [call("shop.stock"), words, words, words],
      mailer: [mailAll],
    };
    const { cadre } = await office({ tools: [table(people(3))], script });
    expect((await cadre.run("Remind all.")).status).toBe(status);
  });

  test.each([
    ["Mail all who owe.", [{ name: "Ann" }], true],
    ["Mail all who owe.", people(1), false],
    ["Mail kim@example.com about each debt.", [{ name: "Ann" }], false],
    ["Post each debt.", [{ name: "Ann" }], false],
  ])("tells a finder when a mail would have no address: %s %j", async (request, rows, told) => {
    const script = { director, clerk: [call("shop.stock"), call("finish")], mailer: [mailTo(0)] };
    const { cadre, prompts } = await office({ tools: [table(rows)], script });
    await cadre.run(request);
    expect(prompts("clerk")[1].includes("hold no email address")).toBe(told);
  });

  test("takes a table that its finder fetches twice over", async () => {
    const script = { director, clerk: [call("shop.stock"), call("shop.stock")], mailer: [mailAll] };
    const { cadre } = await office({ tools: [table(people(3))], script });
    expect((await cadre.run("Remind all.")).pending).toMatchObject([{ items: [{}, {}, {}] }]);
  });

  test("with no rows is not needed", async () => {
    const { cadre } = await office({ tools: [table([])], script: { director, clerk } });
    expect(await cadre.run("Remind all.")).toMatchObject({
      outcome: "not_needed",
      text: "No rows were found for: Who owes?",
    });
  });

  test.each([
    ["a table that was cut short", table(people(3), { truncated: true }), "cut short"],
    ["a row that lacks a column", table([...people(2), { name: "Al" }]), "There is no item.email"],
  ])("makes no call for %s", async (_what, tool, message) => {
    const clerk = [call("shop.stock"), call("post.send", { to: "${{ each.r1.email }}" }), "Done."];
    const { cadre, sent } = await office({
      config: ALLOW,
      tools: [tool],
      agents: { clerk: { tools: ["shop.*", "post.*"] } },
      script: { clerk },
    });
    expect((await cadre.run({ agent: "clerk", request: "Remind all." })).error.message).toContain(message);
    expect(sent).toEqual([]);
  });

  test("fails, naming the row, when one of its calls fails", async () => {
    const post = writer("post.send", ({ to }) => (to.startsWith("p1") ? failing(1)() : "Sent."));
    const clerk = [call("shop.stock"), call("post.send", { to: "${{ each.r1.email }}" })];
    const { cadre } = await office({
      config: ALLOW,
      tools: [table(people(3)), post],
      agents: { clerk: { tools: ["shop.*", "post.*"] } },
      script: { clerk },
    });
    expect((await cadre.run({ agent: "clerk", request: "Remind all.", yes: true })).error.message).toContain(
      "2 of 3 rows. Row 2 failed",
    );
  });
});

test("a plan can mail, wait days with no process, look again and mail somebody else", async () => {
  const chase = { if: "Is it still unpaid?", agent: "clerk", then: [send("Mail the CFO.")] };
  const { cadre, reopen, sent, prompts } = await office({
    config: ALLOW,
    script: {
      director: [outline(send("Mail Dunmore."), { wait: "3 days" }, chase), verdict("yes")],
      clerk: [last("shop.stock")],
      mailer: [last("post.send", { to: "dunmore" }), last("post.send", { to: "cfo" })],
    },
  });
  const { id, status } = await cadre.run({ request: "Chase.", now: "2027-01-04T01:00:00+08:00" });
  expect([status, sent.length]).toEqual(["waiting", 1]);
  await cadre.close();
  expect((await (await reopen()).resume(id, { now: "2027-01-08T09:00:00Z" })).status).toBe("succeeded");
  expect(sent).toEqual([{ to: "dunmore" }, { to: "cfo" }]);
  expect(prompts("mailer").map((prompt) => /Today is ([\d-]+)/.exec(prompt)[1])).toEqual([
    "2027-01-04",
    "2027-01-07",
  ]);
});

test("a plan can ask the user, and the next step gets the answer", async () => {
  const script = { director: [outline({ ask: "Which address?" }, send())], mailer: [last("post.send")] };
  const { cadre, decide, prompts } = await office({ config: ALLOW, script });
  await decide(await cadre.run("Mail my dentist."), { action: "answer", answer: "doc@example.com" });
  expect(prompts("mailer")[0]).toContain("doc@example.com");
});

describe("an ending", () => {
  const both = { clerk: { tools: ["shop.*", "post.*"] } };
  const book = outline({ do: "If any are overdue, mail Dana.", agent: "clerk" });
  const waive = call("not_needed", { reason: "None is overdue.", evidence: "results.r1" });
  const gaveUp = plan([], { next: "decline" });

  test("is not possible, before any work, if a step is nobody's", async () => {
    const { cadre, sent } = await office({
      script: { director: [outline(send(), { do: "Book a flight.", agent: "nobody" })] },
    });
    expect((await cadre.run("Go.")).error).toMatchObject({
      code: "declined",
      message: expect.stringContaining("Book a flight."),
    });
    expect(sent).toEqual([]);
  });

  test("is not needed if the employee cites a read, which is shown", async () => {
    const { cadre } = await office({
      agents: both,
      script: { director: [book], clerk: [call("shop.stock"), waive] },
    });
    expect(await cadre.run("Go.")).toMatchObject({
      outcome: "not_needed",
      text: "None is overdue.",
      reason: expect.stringContaining("Anvil"),
    });
  });

  test.each([
    ["nothing was read", both, [waive, "No.", "No."]],
    [
      "a person demanded the write",
      { clerk: { ...both.clerk, effects: "required" } },
      [call("shop.stock"), waive, "No.", "No."],
    ],
  ])("cannot be not needed if %s", async (_why, agents, clerk) => {
    const { cadre } = await office({
      agents,
      script: { director: [book, gaveUp], operations: [gaveUp], clerk },
    });
    expect(await cadre.run("Go.")).toMatchObject(failed("effect_missing"));
  });

  test("is a success, with one mail, if an earlier step has made the write that a manager was to make", async () => {
    const steps = [
      { agent: CLERK, task: "Analyse." },
      { agent: "communications", task: "Mail the report.", needs: ["clerk"], effects: "required" },
    ];
    const communications = [plan([], { next: "not_needed", output: "It has been mailed." })];
    const script = { director: [plan(steps)], clerk: [last("post.send", { to: "me" })], communications };
    const { cadre, sent, prompts } = await office({ config: ALLOW, agents: both, script });
    expect(await cadre.run("Analyse, and mail me.")).toMatchObject({ status: "succeeded", outcome: "done" });
    expect(sent).toHaveLength(1);
    expect(prompts("clerk")[0]).toContain("another step does it: Mail the report.");
    expect(prompts("communications")[0]).toContain('Already done, do not repeat: post.send {"to":"me"}');
  });

  test.each(["I cancelled your meeting.", "Done! I've sent the mail.", "已为您取消了会议。"])(
    "that only claims a write is no success: %s",
    async (claim) => {
      const script = {
        operations: [plan([{ agent: "clerk" }]), gaveUp],
        clerk: [call("shop.stock"), claim, claim],
      };
      const { cadre } = await office({ script });
      expect(await cadre.run({ agent: "operations", request: "Cancel it." })).toMatchObject(
        failed("effect_missing"),
      );
    },
  );

  test.each(["Dear Al, I have cancelled your order.", "The invoice has been paid."])(
    "may draft or report: %s",
    async (text) => {
      const { cadre } = await office({ script: { clerk: [call("shop.stock"), text] } });
      expect((await cadre.run({ agent: "clerk", request: "Go." })).output).toBe(text);
    },
  );

  test("does not come at a last turn whose call failed", async () => {
    const clerk = [last("shop.stock"), last("shop.stock")];
    const { cadre } = await office({ tools: [reader("shop.stock", failing(1))], script: { clerk } });
    expect(await cadre.run({ agent: "clerk", request: "Go." })).toMatchObject({
      output: "Fine.",
      usage: { modelCalls: 2 },
    });
  });

  test("of a find that read nothing is sent back once", async () => {
    const { cadre } = await office({
      script: { director: [outline(find())], clerk: ["Plenty.", last("shop.stock")] },
    });
    expect((await cadre.run("Count.")).output).toEqual(STOCK);
  });

  test("after a look is the answer, and no table of steps", async () => {
    const two = [1, 2].map((n) => ({ id: `s${n}`, agent: CLERK, task: `Part ${n}.` }));
    const clerk = ({ messages }) => (messages.length > 2 ? "Three." : call("shop.stock"));
    const director = [
      plan(two, { next: "look" }),
      plan(two, { output: "Six." }),
      plan(two, { next: "look" }),
      plan([]),
    ];
    const { cadre } = await office({ script: { director, clerk } });
    expect((await cadre.run("Add.")).output).toBe("Six.");
    expect((await cadre.run("Add.")).output).toBe("Three.\n\nThree.");
  });
});

describe("a replan after a failed read", () => {
  const check = (task: string) => ({ if: task, agent: "clerk", then: [send()] });
  const gaveUp = plan([], { next: "decline" });
  const replanned = (...director: object[]) =>
    office({
      config: ALLOW,
      script: {
        director,
        operations: () => gaveUp,
        clerk: [call("decline", { reason: "Busy." }), last("shop.stock")],
        mailer: () => last("post.send"),
      },
    });

  test("cannot drop the condition of a write", async () => {
    const { cadre, sent } = await replanned(outline(check("Low?")), outline(send()), gaveUp);
    expect((await cadre.run("Go.")).status).toBe("failed");
    expect(sent).toEqual([]);
  });

  test("can find that the write is not needed", async () => {
    const { cadre } = await replanned(outline(check("Low?")), outline(check("Few?")), verdict("no"));
    expect((await cadre.run("Go.")).outcome).toBe("not_needed");
  });

  test("cannot drop one of two writes", async () => {
    const { cadre } = await replanned(
      outline(find(), send("Ann."), send("Bob.")),
      outline(find("Count."), send("Ann.")),
    );
    expect((await cadre.run("Go.")).status).toBe("failed");
  });
});

test("a wait that is no duration is sent back before anything is written", async () => {
  const { cadre, sent } = await office({
    config: ALLOW,
    script: { director: () => outline(send(), { wait: "next Friday" }) },
  });
  expect(await cadre.run("Go.")).toMatchObject(failed("invalid_plan"));
  expect(sent).toEqual([]);
});

describe("a plan gains no write", () => {
  test.each([
    ["an outline", outline(find()), outline(send("Tell management."))],
    ["a list", give(CLERK), give(MAILER, { effects: "required" })],
    ["a list that hides it", give(CLERK), give(MAILER)],
  ])("by replanning a failed read, in %s", async (_form, first, second) => {
    const gaveUp = plan([], { next: "decline" });
    const { cadre, sent } = await office({
      config: ALLOW,
      tools: [reader("shop.stock", failing(9))],
      script: {
        director: [first, second, gaveUp],
        operations: [gaveUp],
        communications: [gaveUp],
        clerk: [call("shop.stock"), "None."],
        mailer: [call("post.send"), "Told."],
      },
    });
    expect((await cadre.run("What is low?")).status).toBe("failed");
    expect(sent).toEqual([]);
  });

  test("by looking twice", async () => {
    const look = (...steps: object[]) => plan(steps, { next: "look" });
    const director = [look(find()), look({ wait: "0s" }), outline(send()), plan([], { output: "Bolts." })];
    const { cadre, sent } = await office({
      config: ALLOW,
      script: { director, clerk: [last("shop.stock")] },
    });
    expect([(await cadre.run("What is low?")).output, sent]).toEqual(["Bolts.", []]);
  });

  test("for an agent whose file says that it changes nothing", async () => {
    const script = { communications: [give("mailer", { effects: "required" })], mailer: [call("post.send")] };
    const { cadre, sent } = await office({ config: ALLOW, agents: { mailer: { effects: "none" } }, script });
    expect(await cadre.run({ agent: "communications", request: "Mail." })).toMatchObject(failed("denied"));
    expect(sent).toEqual([]);
  });

  test("in a find, which still follows an allow rule for a tool that does not say what it does", async () => {
    const { cadre, model } = await office({
      config: { permissions: { allow: ["shop.*", "post.*"] } },
      agents: { clerk: { tools: ["shop.*", "post.*"] } },
      tools: [{ name: "shop.poke", description: "Pokes.", run: () => "Poked." }],
      script: { director: [outline(find())], clerk: [last("shop.poke")] },
    });
    expect((await cadre.run("Look.")).output).toBe("Poked.");
    expect(model.requests.at(-1).tools.map(({ name }) => name)).not.toContain("post.send");
  });

  test.each([
    ["Which products are low on stock?", "Product List", []],
    ["Who has never ordered? List the products.", "Product List", []],
    ["I like my totals in euros.", "The user likes totals in euros.", ["The user likes totals in euros."]],
  ])("in memory, beyond what the user said: %s", async (request, fact, kept) => {
    const script = { director: [outline({ remember: fact }, find())], clerk: [last("shop.stock")] };
    const { cadre } = await office({ agents: { director: { memory: "organisation" } }, script });
    expect((await cadre.run(request)).output).toEqual(STOCK);
    expect((await cadre.memory.list()).map(({ text }) => text)).toEqual(kept);
  });
});

test("a planned condition is still a condition in the saved graph", async () => {
  const script = {
    director: [
      outline({ if: "Are bolts low?", agent: "clerk", then: [send()] }),
      verdict("no"),
      verdict("yes"),
    ],
    clerk: () => last("shop.stock"),
    mailer: [last("post.send", { to: "buyer" })],
  };
  const { cadre, sent } = await office({ config: ALLOW, script });
  await cadre.save((await cadre.run("Mail if low.")).id, { name: "watch" });
  expect(sent).toEqual([]);
  expect((await cadre.run({ graph: "watch" })).status).toBe("succeeded");
  expect(sent).toEqual([{ to: "buyer" }]);
});

test.each([
  ["Stock is low.", "Question: Is it true that Stock is low?"],
  ["库存低吗？", "Question: 库存低吗？"],
])("the condition %j is put to its judge as a question", async (condition, asked) => {
  const director = [outline({ if: condition, agent: "clerk", then: [send()] }), verdict("no")];
  const { cadre, prompts } = await office({ script: { director, clerk: [last("shop.stock")] } });
  await cadre.run("Mail me if so.");
  expect(prompts("director")[1]).toContain(asked);
});

test("a model is not shown an argument that is marked readOnly", async () => {
  const { cadre, model } = await office({
    agents: { mailer: { tools: ["mail.send"] } },
    script: { mailer: [call("decline", { reason: "No." })] },
  });
  await cadre.run({ agent: "mailer", request: "Mail it." });
  const { properties } = model.requests[0].tools.find(({ name }) => name === "mail.send").inputSchema;
  expect(Object.keys(properties)).toEqual(["to", "subject", "body", "cc", "attachments"]);
});

test.each([
  [["Nothing.", "decline"], failed("declined")],
  [[call("shop.stock"), "decline"], { status: "succeeded", output: "decline" }],
])("the word decline gives a task up only where it has just been offered: %j", async (clerk, ending) => {
  const gaveUp = plan([], { next: "decline" });
  const script = { director: [outline(find()), gaveUp], operations: [gaveUp], clerk };
  expect(await (await office({ script })).cadre.run("Do we accept or decline?")).toMatchObject(ending);
});

test("each prompt of a loop reads back whole, though only what it adds is stored", async () => {
  const clerk = [call("shop.stock"), call("shop.stock", { page: 2 }), "Three bolts."];
  const { cadre, model } = await office({ script: { clerk } });
  const calls: string[] = [];
  const { id } = await cadre.run({ agent: "clerk", request: "Bolts?" });
  for await (const event of cadre.events(id)) if (event.type === "model.started") calls.push(event.call);
  const read = await Promise.all(calls.map((call) => cadre.modelCall(id, call)));
  expect(read).toHaveLength(3);
  expect(read.map(({ prompt }) => prompt.map(({ text }) => text))).toEqual(
    model.requests.map(({ messages }) => messages.map(({ text }) => text)),
  );
});

test("a run says so if its plan only reads, and twice leaves out an address of the request", async () => {
  const { cadre } = await office({
    script: { director: () => outline(find()), clerk: [last("shop.stock")] },
  });
  const { warnings } = await cadre.run("Count the bolts and mail al@example.com.");
  expect(warnings).toEqual([expect.stringContaining("names al@example.com and its plan does not")]);
});
