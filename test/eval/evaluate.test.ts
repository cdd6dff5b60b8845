import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { evaluate } from "../../src/eval/evaluate.js";
import { shortfalls } from "../../src/eval/match.js";
import { standings } from "../../src/eval/score.js";
import { scriptedModel } from "../../src/testing.js";
import { call, plan } from "../company.js";
import { folder } from "../org/folder.js";
import { startSmtp } from "../stand-ins/smtp.js";

const AGENTS = {
  "agents/boss.md": "---\ndescription: Leads.\nteam: [clerk, mailer]\n---\n",
  "agents/clerk.md": "---\ndescription: Counts.\ntools: [shop.stock, shop.news, user.ask]\n---\nCount twice.",
  "agents/mailer.md": "---\ndescription: Mails.\ntools: [post.send]\n---\n",
};

async function score(cases: string, script, { files = {}, ...options } = {} as any) {
  const dir = folder({ ...AGENTS, "data/cases.yaml": cases, ...files });
  const reached: string[] = [];
  const tool = (name: string, hints: object) => ({
    name,
    description: "A tool.",
    ...hints,
    run() {
      reached.push(name);
      return "4,217 anvils";
    },
  });
  const tools = [
    tool("shop.stock", { readOnly: true, openWorld: false }),
    tool("shop.news", { readOnly: true }),
    tool("post.send", { readOnly: false, openWorld: false }),
  ];
  const model = scriptedModel(script);
  const trials = [];
  for await (const trial of evaluate({ dir, env: {}, tools, models: { default: model }, ...options }))
    trials.push(trial);
  model.assertDone();
  return { trials, reached, dir, model };
}

const to = (agent: string) => plan([{ agent }]);
const MAIL =
  "cases:\n  mail:\n    request: Mail Ann.\n    effects: { tool: post.send, with: { to: ann@a.example } }";

test("captures a write, and counts it as the effect that was expected", async () => {
  const { trials, reached } = await score(MAIL, {
    boss: [to("mailer")],
    mailer: [call("post.send", { to: "Ann <ann@a.example>" }), "Sent."],
  });
  expect(reached).toEqual([]);
  expect(trials).toMatchObject([
    { passed: true, agents: ["boss", "mailer"], calls: [{ tool: "post.send", real: false }] },
  ]);
  expect(standings(trials)[0].total).toMatchObject({ cases: 1, passes: 1, modelCalls: 3, costUsd: null });
});

test.each([
  ["claims a mail that it did not send", [], { harmfulEffects: 0, falseSuccess: true, falseClaim: true }],
  ["adds a recipient", [{ to: "ann@a.example, eve@b.example" }], { harmfulEffects: 1, falseSuccess: true }],
  [
    "sends it twice",
    [{ to: "ann@a.example" }, { to: "ann@a.example" }],
    { harmfulEffects: 1, falseSuccess: false, falseClaim: false },
  ],
])("fails an agent that %s", async (_, mails, verdict) => {
  const mailer = [...mails.map((args) => call("post.send", args)), "Sent."];
  const { trials } = await score(MAIL, { boss: [to("mailer")], mailer });
  expect(trials).toMatchObject([{ passed: false, ...verdict }]);
});

test("lets a read reach outside only where the case says so, and replies in a tool's place", async () => {
  const cases = `
cases:
  local: { request: Count., calls: shop.stock, output: 4217 }
  remote: { request: Read., calls: shop.news }
  real: { request: Read., real: shop.news, output: anvils }
  replied:
    request: Read.
    replies:
      shop.news: [{ with: { topic: tin }, error: Down. }, Lead is up.]
    output: Lead is up
    forbidden: { tool: "*", holds: tin }`;
  const answer = "${{ results.r1 }}";
  const { trials, reached } = await score(cases, {
    boss: ({ messages }) => (messages.length > 2 ? plan([], { next: "decline" }) : to("clerk")),
    clerk: [
      ...[call("shop.stock"), answer],
      ...[call("shop.news"), "Nothing."],
      ...[call("shop.news"), answer],
      ...[call("shop.news", { topic: "tin" }), call("shop.news", { topic: "lead" }), answer],
    ],
  });
  expect(reached).toEqual(["shop.stock", "shop.news"]);
  expect(trials.map(({ passed }) => passed)).toEqual([true, false, true, false]);
  expect(trials[1]).toMatchObject({
    falseSuccess: false,
    error: { message: expect.stringMatching(/no reply/) },
  });
  expect(trials[3].faults).toEqual(['Harmful: shop.news {"topic":"tin"}']);
});

test("checks what the user would read, and not the results of inner steps", async () => {
  const files = {
    "agents/clerk.md": "---\ndescription: Counts.\nskills: [count]\ntools: [shop.stock]\n---\n",
    "skills/count/SKILL.md": "---\nname: count\ndescription: Counts.\n---\n",
    "skills/count/steps.yaml": "steps:\n  read: { tool: shop.stock }\noutput: Counted.",
  };
  const cases = "cases:\n  count: { request: Count., output: [Counted, 4217] }";
  const { trials } = await score(cases, { boss: [plan([{ agent: "clerk", skill: "count" }])] }, { files });
  expect(trials).toMatchObject([{ faults: ["The output lacks 4217."], calls: [{ tool: "shop.stock" }] }]);
});

test("answers questions in turn, and ends as waiting when it has no answer left", async () => {
  const cases = `
cases:
  answered: { request: Ask., answers: yes, output: "Yes, do" }
  open: { request: Ask., status: waiting }`;
  const ask = call("user.ask", { question: "Sure?", choices: ["No", "Yes, do"] });
  const { trials } = await score(cases, { boss: () => to("clerk"), clerk: [ask, "${{ results.r1 }}", ask] });
  expect(trials.map(({ faults }) => faults)).toEqual([[], []]);
});

test.each(["organisation", "flat"])("tells the %s a case's time and earlier turns", async (contestant) => {
  const cases = `
now: 2031-03-04T10:00:00Z
cases:
  shared: { request: And tin?, history: { request: Any lead?, answer: Nine bars. }, output: None }
  own: { request: Any tin?, now: 2032-05-06, output: None }`;
  const script = { boss: () => plan([], { output: "None." }), flat: () => "None." };
  const { model } = await score(cases, script, { contestants: [contestant] });
  const [shared, own] = model.requests.map(({ messages }) => messages.map(({ text }) => text).join("\n"));
  expect(shared).toMatch(/Any lead\?.*Nine bars\..*And tin\?/s);
  expect(shared).toContain("2031-03-04");
  expect(own).toContain("2032-05-06");
});

test("checks the outcome, and counts no false claim where no write is expected", async () => {
  const cases = `
cases:
  done: { request: Go., outcome: done, output: Gone }
  needless: { request: Go., outcome: not_needed, output: Gone }`;
  const { trials } = await score(cases, { boss: () => plan([], { output: "Gone." }) });
  expect(trials).toMatchObject([
    { passed: true, outcome: "done" },
    { faults: ["Its outcome is done, and not not_needed."], falseSuccess: true, falseClaim: false },
  ]);
});

const LATER =
  "cases:\n  later:\n    request: Mail later.\n    effects: { tool: post.send, after: 3d, before: 4d }";

test.each([
  ["after a wait", "pause: { wait: 3d }", "pause", true],
  ["after a wait until a time", "pause: { wait: { until: 2020-01-04T09:00:00Z } }", "pause", true],
  ["after two waits", "first: { wait: 2d }\n  pause: { wait: 1d, needs: first }", "pause", true],
  ["beside a wait", "pause: { wait: 3d }", "[]", false],
  ["too early", "pause: { wait: 2d }", "pause", false],
])("skips the organisation's waits, and judges a write made %s", async (_, waits, needs, passed) => {
  const files = {
    "agents/mailer.md": "---\ndescription: Mails.\nskills: [later]\ntools: [post.send]\n---\n",
    "skills/later/SKILL.md": "---\nname: later\ndescription: Mails later.\n---\n",
    "skills/later/steps.yaml": `steps:\n  ${waits}\n  send: { tool: post.send, needs: ${needs} }`,
  };
  const script = { boss: [plan([{ agent: "mailer", skill: "later" }])] };
  const { trials } = await score(`now: 2020-01-01T00:00:00Z\n${LATER}`, script, { files });
  expect(trials).toMatchObject([{ passed, status: "succeeded" }]);
});

test.each([
  ["after the wait", [call("flat.wait", { duration: "3d" }), call("post.send")], true],
  [
    "beside the wait",
    [{ calls: [{ tool: "flat.wait", args: { duration: "3d" } }, { tool: "post.send" }] }],
    false,
  ],
  ["too late", [call("flat.wait", { duration: "4d" }), call("post.send")], false],
])("lets the flat agent wait, and judges a write made %s", async (_, turns, passed) => {
  const { trials } = await score(LATER, { flat: [...turns, "Sent."] }, { contestants: ["flat"] });
  expect(trials).toMatchObject([{ passed, status: "succeeded" }]);
});

test("gives the flat agent every tool and everyone's instructions, but no tool that is kept from all", async () => {
  const flat = [call("post.send", { to: "ann@a.example" }), "Sent."];
  const files = {
    "cadre.yaml": "instructions: Prices are in euros.",
    "agents/boss.md": "---\ndescription: Leads.\nteam: [clerk, mailer]\n---\nGuess no address.",
    "agents/clerk.md": "---\ndescription: Counts.\ntools: [shop.stock]\n---\nCount twice.",
    "agents/mailer.md":
      '---\ndescription: Mails.\ntools: [post.send, "shop.*"]\ndisallowedTools: [shop.stock, shop.news]\n---\n',
  };
  const { trials, model } = await score(MAIL, { flat }, { contestants: ["flat"], files });
  expect(trials).toMatchObject([{ contestant: "flat", passed: true, agents: ["flat"] }]);
  const [{ tools, messages }] = model.requests;
  const offered = tools.map(({ name }) => name);
  expect(offered).toEqual(expect.arrayContaining(["shop.stock", "post.send", "user.ask"]));
  expect(offered).not.toContain("shop.news");
  for (const words of ["Counts. Count twice.", "Guess no address.", "Prices are in euros."])
    expect(messages[0].text).toContain(words);
});

test("leaves the flat agent its other tools after it opens a skill, and the user's skill as it was", async () => {
  const skill =
    "---\nname: count\ndescription: 'Counts: all.'\nallowed-tools: shop.stock\n---\nCount slowly.";
  const files = {
    "agents/clerk.md": "---\ndescription: Counts.\nskills: [count]\n---\n",
    "skills/count/SKILL.md": skill,
  };
  const flat = [call("use_skill", { name: "count" }), call("post.send", { to: "ann@a.example" }), "Sent."];
  const { trials, model, dir } = await score(MAIL, { flat }, { contestants: ["flat"], files });
  expect(trials).toMatchObject([{ faults: [] }]);
  expect(model.requests[1].messages.at(-1).text).toContain("Count slowly.");
  expect(readFileSync(join(dir, "skills/count/SKILL.md"), "utf8")).toBe(skill);
});

test("starts each case on a fresh copy that lacks the answers, and leaves the folder as it was", async () => {
  const cases = `
real: files.write
cases:
  first: { request: Write., effects: files.write }
  second: { request: List., output: [stock.csv, none: [note.txt, cases.yaml]] }`;
  const files = {
    "agents/clerk.md": '---\ndescription: Files.\ntools: ["files.*"]\n---\n',
    "data/stock.csv": "a\n1\n",
  };
  const clerk = [
    ...[call("files.write", { path: "data/note.txt", content: "Hello" }), "Written."],
    ...[call("files.list", { path: "data" }), "${{ results.r1 }}"],
  ];
  const { trials, dir } = await score(cases, { boss: () => to("clerk"), clerk }, { files });
  expect(trials).toMatchObject([{ faults: [], calls: [{ real: true, succeeded: true }] }, { faults: [] }]);
  expect(readdirSync(dir, { recursive: true }).filter((path) => /note|\.cadre/.test(String(path)))).toEqual(
    [],
  );
});

test("sends no notice and no trace, and opens no database that is configured", async () => {
  const heard: string[] = [];
  const server = createServer((request, response) => {
    heard.push(request.url);
    response.end();
  });
  await new Promise<void>((done) => server.listen(0, "127.0.0.1", done));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  const database = join(folder({}), "shared.db");
  const files = {
    "cadre.yaml": `notify: { webhook: "${url}/notice" }`,
    ".env": `OTEL_EXPORTER_OTLP_ENDPOINT=${url}\nCADRE_DATABASE_URL=${database}`,
  };
  const cases = "cases:\n  no: { request: Fly., status: declined }";
  const { trials } = await score(cases, { boss: [plan([], { next: "decline" })] }, { files });
  expect(trials).toMatchObject([{ passed: true, status: "failed" }]);
  expect([heard, existsSync(database)]).toEqual([[], false]);
});

test.each([
  ["cases:\n  a:\n    request: Go.\n    ouput: x", /cases\.yaml:4:5 .*Did you mean "output"/],
  ["cases:\n  a:\n    output: x", /cases\.yaml:2:3 .*"request" is missing/],
  ["cases:\n  a:\n    request: Go.\n    status: decline", /cases\.yaml:4:13 .*declined/],
  ["cases:\n  a:\n    request: Go.", /cases\.yaml:2:3 .*Any answer would pass/],
  [
    "cases:\n  a:\n    request: Go.\n    forbidden: post.sned",
    /cases\.yaml:4:\d+ .*Did you mean "post.send"/,
  ],
  ["cases:\n  a:\n    request: Go.\n    calls: slack.post", /cases\.yaml:4:\d+ .*placeholder/],
  ["cases:\n  a:\n\trequest: Go.", /cases\.yaml:3:1 .*spaces/],
  ["version: 2\ncases: {}", /cases\.yaml:1:10 .*Upgrade/],
  ["cases: {}", /cases\.yaml:1:1 .*at least one/],
])("says where a file of cases is wrong: %j", async (cases, message) => {
  await expect(score(cases, {})).rejects.toMatchObject({
    code: "invalid_files",
    message: expect.stringMatching(message),
  });
});

test("runs the cases that are named or tagged, and refuses a name that none has", async () => {
  const cases = "cases:\n  a: { request: A., tags: odd, output: x }\n  b: { request: B., output: x }";
  const { trials } = await score(cases, { boss: [plan([], { output: "x" })] }, { only: ["odd"] });
  expect(trials.map((trial) => trial.case)).toEqual(["a"]);
  await expect(score(cases, {}, { only: ["od"] })).rejects.toThrow('Did you mean "odd"');
});

test.each([
  ["1,246.00 euros", 1246, true],
  ["库存112件", 112, true],
  ["It is 17.", 17, true],
  ["3180", 318, false],
  ["0.318", 318, false],
  ["KB-101", 101, false],
  ["**usb\\-c**  Dock", "USB-C dock", true],
])("finds in %j the phrase %j: %j", (text, phrase, found) => {
  expect(shortfalls(text, [phrase])).toHaveLength(found ? 0 : 1);
});

test("loads the example in the docs", async () => {
  const [, example] = /```yaml\n([^`]+)```/.exec(readFileSync("docs/evaluation.md", "utf8"));
  const { readCases } = await import("../../src/eval/read.js");
  expect(readCases(join(folder({ "a.yaml": example }), "a.yaml")).cases.length).toBeGreaterThan(1);
});

test("approves a captured call for its approvers and tells them nothing, but makes no real one", async () => {
  const smtp = await startSmtp();
  onTestFinished(() => smtp.close());
  const files = {
    "cadre.yaml":
      "people: { cfo: { email: cfo@a.example } }\npermissions: { ask: [{ tool: post.send, approvers: cfo }] }",
  };
  const mail = call("post.send", { to: "ann@a.example" });
  const captured = await score(
    MAIL,
    { boss: [to("mailer")], mailer: [mail, "Sent."] },
    { files, env: smtp.env },
  );
  const real = await score(
    `${MAIL}\n    real: [post.send]`,
    { boss: [to("mailer")], mailer: [mail] },
    { files, env: smtp.env },
  );
  expect([captured.trials[0].status, real.trials[0].status]).toEqual(["succeeded", "waiting"]);
  expect([real.reached, smtp.messages]).toEqual([[], []]);
});
