// Steps that repeat the first run exactly, and would still be wrong in a later one.
import { expect, test } from "vitest";
import { call, plan } from "../company.js";
import { books, DECEMBER, ref, solo } from "./books.js";

const read = (args) => ({ agent: "clerk", tool: "shop.query", with: args });
const send = (args, rest = {}) => ({ agent: "clerk", tool: "post.send", with: args, ...rest });
const proposal = (steps, rest = {}) => ({ json: { steps, output: ref("steps.read.text"), ...rest } });
const planned = (args) => () => plan([{ id: "read", tool: "shop.query", with: args }]);
const LOOP = { agents: solo("loop") };
const IN_FILE = {
  agents: undefined,
  files: { "agents/clerk.md": '---\ndescription: Does all.\ntools: ["shop.*", post.send]\n---\n' },
};
const lesson = (rest = {}) => ({
  json: { name: "job", description: "Does it.", instructions: "Do it.", fixed: true, ...rest },
});

test.each([
  ["Total last month.", { month: 11 }, "month 11"],
  ["Summiere den letzten Monat.", { fiscal_month: "11" }, "month 11"],
  ["Total last month.", { sql: "select 1 from t where strftime('%m', day) = '11'" }, "month 11"],
  ["Total last month.", { sheet: "Nov" }, "Nov"],
  ["统计上个月。", { sheet: "十一月" }, "十一月"],
  ["Total last quarter.", { tab: "Q3" }, "Q3"],
  ["Total last week.", { week: 49 }, "week 49"],
  ["Was ist neu?", { since: 1796601600 }, "1796601600"],
  ["Total the orders since Tuesday.", { since: "2026-12-08" }, "2026-12-08"],
])("%s: the part of a date in %j is not kept", async (request, args, part) => {
  const { save } = await books({ clerk: planned(args) }, () => []);
  const { modelSteps, warnings } = await save(request);
  expect([modelSteps, warnings[0]]).toEqual([["clerk"], expect.stringContaining(`worked out ${part},`)]);
});

test("a figure that only looks like a month is kept", async () => {
  const { save } = await books({ clerk: planned({ month: "2026-11", limit: 11, months: 12 }) }, () => []);
  expect((await save("List last month's best.")).modelSteps).toEqual([]);
});

test.each([
  ["Total last week.", "2026-11-30", "run.date | plus_days: -8", "run.lastWeekStart", "only by chance"],
  ["Total since the week began.", "2026-12-05", "run.date | plus_days: -3", undefined, "gives the 3 days"],
  ["Total last month.", 11, undefined, 'run.lastMonthStart | date: "%-m"', "the date month 11"],
])("%s: %s is not proven as %s", async (request, month, wrong, right, fault) => {
  const [first, second] = [wrong, right].map((date) =>
    proposal({ read: read({ month: date ? ref(date) : month }) }),
  );
  const director = [plan([{ agent: "clerk" }]), first, second, second];
  const clerk = [call("shop.query", { month }), "None."];
  const { save, model } = await books({ director, clerk }, () => [], LOOP);
  const { modelSteps } = await save(request, { compile: true });
  expect(model.requests[4].messages.at(-1).text).toContain(fault);
  expect(modelSteps).toEqual(right ? [] : ["clerk"]);
});

const OVER = "If the total is over 1000, mail it to ann@example.com.";
const TOTAL = ref('steps.read.output.rows | only: "total"');
const MAILING = [
  call("shop.query", {}),
  call("post.send", { to: "ann@example.com", body: "It is 1200." }),
  "Sent.",
];

test.each([
  ["leave out a condition", {}],
  ["no condition has the figure 1000", { if: "steps.read.output.rows.size > 0" }],
])("a condition that a loop judged is not lost: %s", async (fault, guard) => {
  const mail = (rest) => send({ to: "ann@example.com", body: `It is ${TOTAL}.` }, rest);
  const director = [
    plan([{ agent: "clerk" }]),
    proposal({ read: read({}), mail: mail(guard) }),
    proposal({ read: read({}), total: { template: TOTAL }, mail: mail({ if: "steps.total.output > 1000" }) }),
  ];
  let total = 1200;
  const { save, later, sent, model } = await books({ director, clerk: MAILING }, () => [{ total }], LOOP);
  await save(OVER, { compile: true });
  expect(model.requests.at(-1).messages.at(-1).text).toContain(fault);
  for (total of [900, 1500]) await later();
  expect(sent).toEqual([{ to: "ann@example.com", body: "It is 1500." }]);
});

test("nor is it lost from a skill", async () => {
  const { cadre } = await books(
    { clerk: [...MAILING, lesson(), ...MAILING] },
    () => [{ total: 1200 }],
    IN_FILE,
  );
  const { id } = await cadre.run({ request: OVER, yes: true, now: DECEMBER });
  expect((await cadre.skills.draft(id)).notes[0]).toContain("no steps: the steps leave out a condition");
});

test("nor from the plan of an agent that had read the finding", async () => {
  const director = () =>
    plan([
      { id: "rows", agent: "clerk", task: "Read." },
      { id: "mail", agent: "clerk", task: "If any is late, mail the list.", needs: ["rows"] },
    ]);
  const clerk = [
    planned({})(),
    plan([{ id: "send", tool: "post.send", with: { body: `Late: ${ref("inputs.rows")}` } }]),
  ];
  const { save } = await books({ director, clerk }, () => [{ late: true }]);
  const { modelSteps, warnings } = await save("Mail what is late.");
  expect([modelSteps, warnings[0]]).toEqual([
    ["mail"],
    expect.stringContaining("judged its task's condition"),
  ]);
});

test("a branch of a manager's plan that was not taken stays a task", async () => {
  const agents = [
    { name: "director", description: "Leads.", team: ["office"] },
    { name: "office", description: "Runs things.", team: ["clerk"] },
    solo("loop")[1],
  ];
  const office = [
    plan([
      { id: "look", agent: "clerk", task: "Look.", effects: "read" },
      { id: "none", agent: "clerk", task: "Mail that all is well.", if: "steps.look.output.rows.size == 0" },
    ]),
  ];
  const steps = { read: { ...read({}), agent: "office/clerk" } };
  const guard = { if: "steps.read.output.rows.size == 0" };
  const director = [
    plan([{ agent: "office" }]),
    proposal({ ...steps, none: { template: "All is well.", ...guard } }),
    proposal({ ...steps, none: { agent: "office/clerk", task: "Mail that all is well.", ...guard } }),
  ];
  const clerk = [call("shop.query", {}), ref("results.r1")];
  const { save, model } = await books({ director, office, clerk }, () => [{ late: true }], { agents });
  expect((await save("Check the books.", { compile: true })).modelSteps).toEqual(["none"]);
  expect(model.requests.at(-1).messages.at(-1).text).toContain('leave out "Mail that all is well."');
});

test("a first run that had nobody to mail does not become a routine that never mails", async () => {
  const request = "Mail the customers who underpaid.";
  const nothing = [
    call("shop.query", {}),
    call("not_needed", { reason: "Nobody underpaid.", evidence: "results.r1" }),
  ];
  const onlyReads = proposal({ read: read({}) });
  const director = [plan([{ agent: "clerk", effects: "required" }]), onlyReads, onlyReads, onlyReads];
  const { save } = await books({ director, clerk: nothing }, () => [], LOOP);
  const { modelSteps, warnings } = await save(request, { compile: true });
  expect([modelSteps, warnings[0]]).toEqual([["clerk"], expect.stringContaining("the steps leave out")]);
  expect(warnings[1]).toContain("clerk had a task that this run had no need of, so it is untried");
});

test("an input that only the answer repeats is refused, and a value that may follow from one is pointed out", async () => {
  const inputs = [{ name: "city", description: "Where.", value: "Berlin" }];
  const wrong = proposal(
    { read: read({ lat: 52.52 }) },
    { inputs, output: `${ref("inputs.city")}: ${ref("steps.read.text")}` },
  );
  const director = [plan([{ agent: "clerk" }]), wrong, proposal({ read: read({ lat: 52.52 }) })];
  const compiled = await books(
    { director, clerk: [call("shop.query", { lat: 52.52 }), "Mild."] },
    () => [],
    LOOP,
  );
  expect((await compiled.save("How warm is Berlin?", { compile: true })).graph.inputs).toBeUndefined();

  const { save } = await books(
    { clerk: planned({ city: "Berlin", station: "EDDB", units: "metric" }) },
    () => [],
  );
  expect((await save("How warm is Berlin?")).warnings).toEqual([
    expect.stringMatching(/always uses EDDB, which .* every value of city\.$/),
  ]);
});

test("a run that came with a file is not saved, since no later run would have it", async () => {
  const { cadre } = await books({ clerk: planned({}) }, () => []);
  const { id } = await cadre.run({
    request: "Total it.",
    attachments: [{ name: "a.csv", data: btoa("n\n1\n") }],
  });
  await expect(cadre.save(id, { name: "routine" })).rejects.toThrow("came with files");
});
