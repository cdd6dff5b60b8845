import { expect, test } from "vitest";
import { datingOf } from "../../src/routines/dates.js";
import { call, plan } from "../company.js";
import { books, DECEMBER, ref, solo } from "./books.js";

const query = (args, id = "read") => ({ id, tool: "shop.query", with: args });
const send = (args, rest = {}) => ({ id: "send", tool: "post.send", with: args, ...rest });
const planned =
  (...steps) =>
  () =>
    plan(steps);
const people = (...names) => names.map((name) => ({ name, email: `${name.toLowerCase()}@example.com` }));

test.each([
  [
    "Total what we billed last month.",
    "select 1 from t where day like '2026-11%'",
    "select 1 from t where day like '2026-12%'",
  ],
  ["Total last month.", "from 2026-11-01 to before 2026-12-01", "from 2026-12-01 to before 2027-01-01"],
  ["Total last month.", "November 2026, up to 30 November 2026", "December 2026, up to 31 December 2026"],
  ["统计上个月的账单。", "2026年11月", "2026年12月"],
  ["Total last week.", "2026-11-30/2026-12-06", "2027-01-04/2027-01-10"],
  ["Total the last 30 days.", "2026-11-08 until 2026-12-08", "2026-12-13 until 2027-01-12"],
  ["Total last quarter.", "Q3 2026 in report-2026-Q3.pdf", "Q4 2026 in report-2026-Q4.pdf"],
  ["Total November 2026.", "2026-11", "2026-11"],
])("%s: %s is saved to give %s", async (request, first, next) => {
  const { save, later, asked } = await books({ clerk: planned(query({ text: first })) }, () => []);
  await save(request);
  expect([(await later()).usage.modelCalls, asked]).toEqual([0, [{ text: next }]]);
});

test("a date with two meanings, or with none that is known, is not kept", async () => {
  const words = "Total last month.";
  // On the first of a month, today is also where last month ends.
  expect(datingOf("2026-11-01 2026-12-01", { today: "2026-12-01", request: words, words }).stale).toBe(true);
  const { save } = await books({ clerk: planned(query({ text: "2026-11" })) }, () => []);
  const { graph, warnings } = await save("Summiere den letzten Monat.");
  expect(graph.steps.clerk).toMatchObject({ agent: "clerk", task: "Summiere den letzten Monat." });
  expect(warnings[0]).toContain("clerk worked out 2026-11");
});

test("a plan for the one row that there was stays a task, if the request is for each", async () => {
  const clerk = planned(query({}), send({ to: ref("steps.read.output.rows[0].email") }));
  const { save } = await books({ clerk }, () => people("Ann"));
  const { modelSteps, warnings } = await save("Mail each customer who underpaid.");
  expect([modelSteps, warnings[0]]).toEqual([["clerk"], expect.stringContaining("planned for one row")]);
});

test("any other step that was planned for one row fails when there are more", async () => {
  let rows = people("Ann");
  const clerk = planned(query({}), send({ to: ref("steps.read.output.rows[0].email") }));
  const { save, later, sent } = await books({ clerk }, () => rows);
  await save("Mail whoever underpaid.");
  rows = people("Bo");
  await later();
  rows = people("Cy", "Di", "Ed");
  expect((await later()).error.message).toContain("exactly one row, and there are 3");
  expect(sent).toEqual([{ to: "bo@example.com" }]);
});

test("a planned loop and its condition stay steps", async () => {
  let rows = people("Ann");
  const each = { forEach: "steps.read.output", if: "steps.read.output.rows.size < 4" };
  const { save, later, sent } = await books(
    { clerk: planned(query({}), send({ to: ref("item.email") }, each)) },
    () => rows,
  );
  expect((await save("Mail each customer who underpaid, if there are few.")).modelSteps).toEqual([]);
  for (rows of [[], people("Bo", "Cy", "Di"), people("E", "F", "G", "H")])
    expect((await later()).status).toBe("succeeded");
  expect(sent.map(({ to }) => to)).toEqual(["bo@example.com", "cy@example.com", "di@example.com"]);
});

test("a sum that a planner worked out from its input is not kept", async () => {
  const director = () =>
    plan([
      { id: "rows", agent: "clerk", task: "Read." },
      { id: "mail", agent: "clerk", task: "Mail the total.", needs: ["rows"] },
    ]);
  const clerk = ({ messages }) =>
    plan([
      /Read\./.test(messages.at(-1).text.split("Your task")[1]) ? query({}) : send({ body: "It is 1,300." }),
    ]);
  const { save } = await books({ director, clerk }, () => [{ amount: 600 }, { amount: 700 }]);
  expect((await save("Mail the total.")).warnings[0]).toContain('clerk typed "1300"');
});

test("a name in the request becomes an input everywhere, and the request itself is none", async () => {
  const steps = [
    query({ city: "Berlin" }),
    query({ sql: "select 1 from t where city = 'Berlin'" }, "sales"),
    send({ to: "ann@example.com", subject: "News from Berlin" }),
  ];
  const { save, later, asked, sent } = await books({ clerk: planned(...steps) }, () => []);
  const { graph } = await save("Mail ann@example.com the sales and the weather in Berlin.");
  expect(Object.keys(graph.inputs)).toEqual(["city", "to"]);
  await later({ inputs: { city: "L'Aquila" } });
  expect(asked).toEqual([{ city: "L'Aquila" }, { sql: "select 1 from t where city = 'L''Aquila'" }]);
  expect(sent).toEqual([{ to: "ann@example.com", subject: "News from L'Aquila" }]);
});

test("a task in words gets the input too, and an input that would change only a part is not offered", async () => {
  const clerk = ({ messages }) => (messages.length > 2 ? "Mild." : call("shop.query", { city: "Berlin" }));
  const live = await books({ clerk }, () => [], { agents: solo("loop") });
  await live.save("What is the weather in Berlin?");
  await expect(live.later({ inputs: { request: "And in Lisbon?" } })).rejects.toThrow('no input "request"');
  await live.later({ inputs: { city: "Lisbon" } });
  expect(live.model.requests.at(-1).messages[1].text).toMatch(/^(?!.*Berlin).*Lisbon/s);

  const part = await books({ clerk: planned(query({ city: "Berlin", zone: "Europe/Berlin" })) }, () => []);
  expect((await part.save("What is the time in Berlin?")).graph.inputs).toBeUndefined();
});

test("an input of the run is followed where a planner typed it, and is not offered where nothing reads it", async () => {
  const { cadre, later, sent } = await books(
    { clerk: planned(send({ to: "ann@example.com", urgent: true })) },
    () => [],
  );
  const { id } = await cadre.run({
    request: "Mail them.",
    inputs: { to: "ann@example.com", tone: "firm" },
    yes: true,
  });
  expect((await cadre.save(id, { name: "routine" })).warnings[0]).toContain("No step reads the input tone");
  await later({ inputs: { to: "bo@example.com" } });
  expect([sent[1].to, Object.keys(cadre.organisation.graphs.routine.inputs)]).toEqual([
    "bo@example.com",
    ["to"],
  ]);
});

test("what the director remembered asks for no rule", async () => {
  const agents = solo().map((agent) => (agent.team ? { ...agent, memory: "agent" } : agent));
  const director = () => plan([{ agent: "clerk" }], { remember: [{ text: "I like short mails." }] });
  const { cadre, save } = await books({ director, clerk: planned(query({})) }, () => [], { agents });
  expect((await save("Look it up. I like short mails.")).warnings).toEqual([]);
  expect(await cadre.memory.list()).toHaveLength(1);
});

const SUPPLIERS = { "Standing Desk": "Nordic Desks", "Wireless Mouse": "O'Hara Mice" };
const lookUp = ({ sql }) => {
  const name = /= '(.*)'/.exec(sql)[1].replaceAll("''", "'");
  return [
    SUPPLIERS[name] ? { supplier: SUPPLIERS[name] } : { email: `${name[0].toLowerCase()}@example.com` },
  ];
};
const BY_PRODUCT = (name) => `select supplier from products where name = '${name}'`;
const BY_SUPPLIER = (name) => `select email from suppliers where name = '${name}'`;
const ORDERING = [
  call("shop.query", { sql: BY_PRODUCT("Standing Desk") }),
  call("shop.query", { sql: BY_SUPPLIER("Nordic Desks") }),
  call("post.send", { to: "n@example.com", body: "Please send 20 of the Standing Desk." }),
  "Ordered.",
];
const ORDER = "Order 20 Standing Desks from their supplier.";
const PRODUCT = { name: "product", description: "What to order.", value: "Standing Desk" };

test("a learnt skill follows a name from one result into the next query", async () => {
  const lesson = (changes = {}) => ({
    json: {
      name: "order",
      description: "Orders.",
      instructions: "Order.",
      fixed: true,
      inputs: [PRODUCT],
      ...changes,
    },
  });
  const files = { "agents/clerk.md": '---\ndescription: Orders.\ntools: ["shop.*", post.send]\n---\n' };
  const clerk = [...ORDERING, lesson({ needless: [1], inputs: [] }), ...ORDERING, lesson()];
  const { cadre, sent } = await books({ clerk }, lookUp, { agents: undefined, files });
  const { id } = await cadre.run({ request: ORDER, yes: true });
  expect((await cadre.skills.draft(id)).notes[0]).toContain(
    'no steps: it picked "Nordic Desks" out of a result',
  );
  await cadre.skills.accept((await cadre.skills.draft(id)).id);
  await cadre.run({ skill: "order", inputs: { product: "Wireless Mouse" }, yes: true });
  expect(sent[1]).toEqual({ to: "o@example.com", body: "Please send 20 of the Wireless Mouse." });
});

test("a learnt skill keeps a call for each row, and last month", async () => {
  let rows = people("Ann", "Bo");
  const clerk = [
    call("shop.query", { month: "2026-11" }),
    call("post.send", { to: ref("each.r1.email") }),
    "Sent.",
    { json: { name: "chase", description: "Chases.", instructions: "Chase.", fixed: true } },
  ];
  const files = { "agents/clerk.md": '---\ndescription: Chases.\ntools: ["shop.*", post.send]\n---\n' };
  const { cadre, sent, asked } = await books({ clerk }, () => rows, { agents: undefined, files });
  const { id } = await cadre.run({ request: "Chase each debtor of last month.", yes: true, now: DECEMBER });
  await cadre.skills.accept((await cadre.skills.draft(id)).id);
  rows = people("Cy");
  await cadre.run({ skill: "chase", yes: true, now: "2027-01-12" });
  expect([asked.at(-1), sent.slice(2)]).toEqual([{ month: "2026-12" }, [{ to: "cy@example.com" }]]);
});

const step = (tool, args, rest = {}) => ({ agent: "clerk", tool, with: args, ...rest });
const PROVEN = {
  product: step("shop.query", { sql: BY_PRODUCT(ref("inputs.product")) }),
  supplier: step("shop.query", { sql: BY_SUPPLIER(ref('steps.product.output.rows | only: "supplier"')) }),
  send: step("post.send", {
    to: ref('steps.supplier.output.rows | only: "email"'),
    body: `Please send 20 of the ${ref("inputs.product")}.`,
  }),
};
const proposal = (changes = {}, inputs = [PRODUCT]) => ({
  json: { inputs, steps: JSON.parse(JSON.stringify({ ...PROVEN, ...changes })), output: "Ordered." },
});
const sending = (args, rest = {}) => ({ send: step("post.send", { ...PROVEN.send.with, ...args }, rest) });

test.each([
  ['picked "Nordic Desks"', proposal({ supplier: step("shop.query", { sql: BY_SUPPLIER("Nordic Desks") }) })],
  ['picked "n@example.com"', proposal(sending({ to: ref('"n@example.com"') }))],
  ["takes one row", proposal(sending({ to: ref("steps.supplier.output.rows[0].email") }))],
  ["still written out", proposal(sending({ body: "Please send 20 of the Standing Desk." }))],
  ["no call took the input count", proposal({}, [PRODUCT, { name: "count", description: "", value: 20 }])],
  ["is not in the request", proposal({}, [{ ...PRODUCT, value: "Nordic Desks" }])],
  ["whose body is", proposal(sending({ body: `Send ${ref("inputs.product")}.` }))],
  ["leave out post.send", proposal({ send: { template: ref("steps.supplier.text") } })],
  ["makes no call on this data", proposal({ more: step("post.send", { to: "n" }, { if: false }) })],
  [
    "names eve@example.com",
    proposal(sending({ body: `${PROVEN.send.with.body}{% if false %} eve@example.com{% endif %}` })),
  ],
  ["worked out the date", proposal(sending({}, { if: 'run.date == "2026-12-08"' }))],
  [
    "whose to is",
    proposal({
      guess: { prompt: `Whom? ${ref("steps.supplier.text")}` },
      ...sending({ to: ref("steps.guess.output") }),
    }),
  ],
  ["does not hold the tool", proposal({ more: step("bank.pay", {}) })],
])("a proposal is sent back as it %s, and the one that is proven is kept", async (fault, wrong) => {
  const director = [plan([{ agent: "clerk" }]), wrong, proposal()];
  const { save, later, sent, model } = await books({ director, clerk: ORDERING }, lookUp, {
    agents: solo("loop"),
  });
  expect((await save(ORDER, { compile: true })).modelSteps).toEqual([]);
  expect(model.requests.at(-1).messages.at(-1).text).toContain(fault);
  await later({ inputs: { product: "Wireless Mouse" } });
  expect(sent).toEqual([{ to: "o@example.com", body: "Please send 20 of the Wireless Mouse." }]);
});

test("what cannot be proven stays a task, and proving it calls no tool", async () => {
  const wrong = proposal(sending({ to: "n@example.com" }));
  const director = [plan([{ agent: "clerk" }]), wrong, wrong, wrong];
  const { cadre, sent, asked } = await books({ director, clerk: ORDERING }, lookUp, { agents: solo("loop") });
  const { id } = await cadre.run({ request: ORDER, yes: true });
  const { modelSteps, warnings } = await cadre.save(id, { name: "routine", compile: true });
  expect([modelSteps, warnings[0]]).toEqual([["clerk"], expect.stringContaining("No steps could be proven")]);
  expect([asked.length, sent.length]).toEqual([2, 1]);
});

test("a graph that is compiled over itself keeps its schedule and its permissions", async () => {
  const file = {
    description: ORDER,
    on: { schedule: [{ cron: "0 8 * * 1" }] },
    permissions: { allow: ["post.send"] },
    steps: { order: { agent: "clerk", task: ORDER } },
  };
  const options = { agents: solo("loop"), files: { "graphs/routine.yaml": JSON.stringify(file) } };
  const { cadre, later } = await books({ director: [proposal()], clerk: ORDERING }, lookUp, options);
  await cadre.save((await later()).id, { name: "routine", compile: true, force: true });
  expect(await later({ yes: false })).toMatchObject({ status: "succeeded", usage: { modelCalls: 0 } });
  expect(await cadre.schedules()).toMatchObject([{ cron: "0 8 * * 1" }]);
});

test("saving rehearses the next slot beside the first run, and leaves no run behind", async () => {
  const clerk = planned(query({}), send({ body: `On 2026-12-08: ${ref("steps.read.output.rows[0].name")}` }));
  let rows = people("Ann");
  const { cadre, sent } = await books({ clerk }, () => rows);
  const { id } = await cadre.run({ request: "Mail the newest name.", yes: true, now: DECEMBER });
  rows = people("Bo");
  const { rehearsal } = await cadre.save(id, {
    name: "routine",
    cron: "0 8 1 1 *",
    timezone: "UTC",
    rehearse: true,
  });
  const day = `${new Date().getUTCFullYear() + 1}-01-01`;
  expect(rehearsal).toMatchObject({
    at: `${day}T08:00:00.000Z`,
    first: { writes: [{ tool: "post.send", args: { body: "On 2026-12-08: Ann" } }] },
    next: { writes: [{ tool: "post.send", args: { body: `On ${day}: Bo` } }] },
  });
  expect([sent.length, (await cadre.runs()).length]).toEqual([1, 1]);
});
