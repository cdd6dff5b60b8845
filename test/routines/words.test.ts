import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, company } from "../company.js";

const outline = (...steps) => ({ json: { steps } });
const MAIL = {
  do: "Mail the stock to me@example.com.",
  agent: "mailer",
  first: [{ find: "The stock", agent: "clerk" }],
};
const routine = (changes = {}) =>
  outline({
    routine: "monday-stock",
    cron: "0 8 * * 1",
    timezone: "Europe/Berlin",
    then: [MAIL],
    ...changes,
  });
const WEEKLY = "Every Monday at 8, mail the stock to me@example.com.";
const once =
  (reply) =>
  ({ messages }) =>
    messages.at(-1).role === "tool" ? "Done." : reply;
const staff = (to = "me@example.com") => ({
  clerk: once(call("shop.stock")),
  mailer: once(call("post.send", { to })),
});
const GREETING = `# Mine.
description: Greets somebody.
on:
  schedule:
    - { cron: "0 9 * * *", timezone: Asia/Shanghai } # mornings
inputs:
  to: { default: ann@example.com }
permissions: { allow: [post.send] }
steps:
  send: { agent: communications/mailer, tool: post.send, with: { to: "\${{ inputs.to }}" } }
`;
const files = { "graphs/greeting.yaml": GREETING };

async function approved(cadre, run) {
  expect(run).toMatchObject({ status: "waiting", pending: [{ kind: "approval" }] });
  await cadre.decide(run.pending[0].id, { action: "approve" });
  return cadre.resume(run.id);
}

test("a recurring request becomes a routine with its permissions, which only a person can approve", async () => {
  let to = "me@example.com";
  const sent = [];
  const input = { type: "object", properties: { to: { type: "string" } } };
  const tools = [
    { name: "post.send", description: "Sends.", input, readOnly: false, run: (args) => sent.push(args) },
  ];
  const script = {
    ...staff(),
    director: [routine()],
    mailer: (request) => once(call("post.send", { to }))(request),
  };
  const { cadre, dir } = await company(script, { tools });
  const { id } = await cadre.run({ request: WEEKLY, yes: true });
  const waiting = await cadre.resume(id, { yes: true });
  expect(waiting.pending[0]).toMatchObject({
    tool: "routine.create",
    args: {
      cron: "0 8 * * 1",
      allow: [{ tool: "post.send", with: { to } }],
      plan: expect.stringContaining("Mail the stock"),
    },
  });
  expect(existsSync(join(dir, "graphs"))).toBe(false);
  const run = await approved(cadre, waiting);
  expect([run.text, run.warnings, sent]).toEqual([
    expect.stringMatching(/^monday-stock \(0 8 \* \* 1, Europe\/Berlin\).* Next: .* 08:00\.$/),
    [],
    [],
  ]);
  expect((await cadre.run({ graph: "monday-stock" })).status).toBe("succeeded");
  to = "else@example.com";
  expect([(await cadre.run({ graph: "monday-stock" })).status, sent]).toEqual([
    "waiting",
    [{ to: "me@example.com" }],
  ]);
});

test("no rule approves a routine, a routine lifts no `ask` rule, and one that is rejected is not written", async () => {
  const config = { permissions: { allow: ["*", "routine.create"], ask: ["post.*"] } };
  const { cadre, dir } = await company({ director: [routine()] }, { config });
  const { id, pending } = await cadre.run(WEEKLY);
  expect(pending[0].args.allow).toEqual([]);
  await cadre.decide(pending[0].id, { action: "reject" });
  expect([(await cadre.resume(id)).error.code, existsSync(join(dir, "graphs"))]).toEqual(["rejected", false]);
});

test.each([
  ["Write a cron such as", routine({ cron: "mondays" })],
  [
    "write no date such as 2026-11",
    routine({ then: [{ ...MAIL, do: "Mail me@example.com the stock of 2026-11." }] }),
  ],
  ['has no "routine" step', outline(MAIL)],
  ["There is no graph", outline({ schedule: "stock", cron: "0 8 * * 1" })],
])("a proposal is sent back with: %s", async (fault, wrong) => {
  const { cadre, model } = await company({ director: [wrong, routine()] });
  expect((await cadre.run(WEEKLY)).pending[0].tool).toBe("routine.create");
  expect(model.requests[1].messages.at(-1).text).toContain(fault);
});

test("a recurring request that was done only once says so", async () => {
  const { cadre } = await company({ ...staff(), director: () => outline(MAIL) });
  expect((await cadre.run({ request: WEEKLY, yes: true })).warnings).toEqual([
    expect.stringContaining("nothing was scheduled"),
  ]);
});

test.each([
  ["Every two weeks, mail the stock.", "routine"],
  ["Mail the stock on every first Monday of the month.", "routine"],
  ["Twice a day, mail the stock.", "routine"],
  ["Mondays at 8, mail the stock.", "routine"],
  ["每两周把库存发给我。", "routine"],
  ["Stop the greeting.", "pause"],
  ["Turn the greeting off.", "pause"],
  ["Move the greeting to 7:30.", "pause"],
  ["Cancel my meeting.", undefined],
])("%s lets the director plan: %s", async (request, kind) => {
  const { cadre, model } = await company(
    { director: () => ({ json: { steps: [], output: "Yes." } }) },
    { files },
  );
  await cadre.run(request);
  const schema = JSON.stringify(model.requests[0].schema);
  expect(["routine", "pause"].find((each) => schema.includes(`"${each}"`))).toBe(kind);
});

test("the director sees the graphs, and runs one without that graph's permissions", async () => {
  const director = [
    outline({ find: "The stock", agent: "clerk" }, { graph: "greeting", with: { to: "bo@example.com" } }),
  ];
  const { cadre, model, sent } = await company({ ...staff(), director }, { files });
  await approved(cadre, await cadre.run("Look at the stock, and greet bo@example.com."));
  expect(sent).toEqual([{ to: "bo@example.com" }]);
  expect(model.requests[0].messages[0].text).toContain("- greeting(to = ann@example.com): Greets somebody.");
  expect(JSON.stringify(model.requests[0].schema)).not.toMatch(/"routine"|"pause"/);
});

test("a graph that only events start is shown to the director when the request names it", async () => {
  const graphs = [{ name: "bank-file", on: { file: { path: "*.csv" } }, steps: { a: { template: "A" } } }];
  const { cadre, model } = await company(
    { director: () => ({ json: { steps: [], output: "No." } }) },
    { graphs },
  );
  await cadre.run("Which file is the bank's?");
  await cadre.run("Run Bank file again.");
  expect(model.requests.map((request) => JSON.stringify(request).includes("bank-file"))).toEqual([
    false,
    true,
  ]);
});

test("an organisation with no graph is told nothing of them", async () => {
  const { cadre, model } = await company({ director: [{ json: { steps: [], output: "Four." } }] });
  await cadre.run("What did each day of last week bring, in the weekly report?");
  expect(JSON.stringify(model.requests[0])).not.toMatch(/graph|routine/i);
});

test("the director pauses, lists, resumes and changes a schedule, each after approval", async () => {
  const director = [
    outline({ pause: "greeting", until: "2999-01-01" }),
    outline({ resume: "greeting" }),
    outline({ schedule: "greeting", cron: "30 7 * * *" }),
  ];
  const { cadre, model, dir } = await company({ director }, { files });
  const ask = async (request) => approved(cadre, await cadre.run({ request, yes: true }));
  expect((await ask("Pause the greeting.")).text).toContain(
    "is paused until 2999-01-01. Next: 2999-01-01 09:00.",
  );
  await ask("Resume it.");
  expect(model.requests[1].messages[0].text).toContain(
    "[runs at 0 9 * * * Asia/Shanghai, paused until 2999-01-01]",
  );
  await ask("Greet every day at 7:30 from now on.");
  expect(readFileSync(join(dir, "graphs/greeting.yaml"), "utf8")).toMatch(
    /^# Mine\..*"30 7 \* \* \*", timezone: Asia\/Shanghai \} # mornings/s,
  );
  expect((await cadre.schedules())[0].paused).toBeUndefined();
});

test("an employee whose grant covers them still cannot change a routine", async () => {
  const agents = [{ name: "solo", description: "Does all.", tools: ["shop.*", "routine.*"] }];
  const { cadre, model } = await company(
    { solo: [call("routine.pause", { graph: "g" }), call("decline")] },
    { agents, tools: [{ name: "routine.other", description: "Other.", run: () => 1 }] },
  );
  await cadre.run({ request: "Pause it.", yes: true });
  expect(model.requests[0].tools.map(({ name }) => name)).not.toContain("routine.pause");
  expect(model.requests[1].messages.find(({ role }) => role === "tool").text).toContain("does not hold");
});

test("a routine that mails two people at once needs no approval", async () => {
  const to = ["me@example.com", "you@example.com"];
  const input = { type: "object", properties: { to: { type: "array" } } };
  const tools = [{ name: "post.send", description: "Sends.", input, readOnly: false, run: () => "Sent." }];
  const director = [routine({ then: [{ ...MAIL, do: `Mail the stock to ${to.join(" and ")}.` }] })];
  const { cadre } = await company({ ...staff(to), director }, { tools });
  await approved(cadre, await cadre.run(WEEKLY));
  expect((await cadre.run({ graph: "monday-stock" })).status).toBe("succeeded");
});

test("an outline of only a question and a graph keeps its order", async () => {
  const director = [outline({ ask: "Send it?" }, { graph: "greeting" })];
  const { cadre, sent } = await company({ director }, { files });
  const run = await cadre.run({ request: "Ask me, and then run greeting.", yes: true });
  expect([run.pending[0].kind, sent]).toEqual(["question", []]);
});

test("a graph that is saved over itself with a new schedule keeps its triggers", async () => {
  const watching = GREETING.replace("on:\n", "on:\n  file: { path: inbox/*.csv }\n");
  const { cadre } = await company({}, { files: { "graphs/greeting.yaml": watching } });
  const { id } = await cadre.run({ graph: "greeting" });
  const saved = await cadre.save(id, { name: "greeting.yaml", cron: "0 8 * * 1", force: true });
  expect(saved.name).toBe("greeting");
  expect(await cadre.schedules()).toMatchObject([{ cron: "0 8 * * 1" }]);
  expect(await cadre.triggers()).toHaveLength(1);
});
