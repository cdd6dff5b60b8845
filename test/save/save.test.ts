import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { expand } from "../../src/core/references.js";
import { Results } from "../../src/journal/results.js";
import { fileOf } from "../../src/routines/save/file.js";
import { inputHandle, Sight } from "../../src/routines/save/sight.js";
import { AGENTS, call, company, plan, STOCK } from "../company.js";
import { folder } from "../org/folder.js";

const ref = (path) => `\${{ ${path} }}`;
const planning = AGENTS.map((agent) => (agent.tools ? { ...agent, mode: "plan" as const } : agent));
const changed = (name, fields, agents = planning) =>
  agents.map((agent) => (agent.name === name ? { ...agent, ...fields } : agent));
const always = (reply) => () => reply;
const READ = ({ messages }) =>
  plan([{ id: "read", tool: messages[0].text.includes("depot.stock") ? "depot.stock" : "shop.stock" }]);
const send = (args) => always(plan([{ id: "send", tool: "post.send", with: args }]));

/** The director has the stock read and mailed, and every agent plans. */
const weekly = (changes = {}) => ({
  director: always(
    plan([
      { id: "stock", agent: "operations", task: "Get the stock." },
      { id: "mail", agent: "communications", task: "Mail it to Ada.", needs: ["stock"], effects: "required" },
    ]),
  ),
  operations: always(plan([{ agent: "clerk", task: "Read the stock." }])),
  communications: always(plan([{ agent: "mailer", task: "Send the stock." }])),
  clerk: READ,
  mailer: send({ to: "ada@example.com", body: `Stock:\n${ref("inputs.stock")}` }),
  ...changes,
});

/** `depot.stock` from a real server, whose result has a text of its own. `next` makes it another. */
function table(rows = 1) {
  const file = join(folder({ "stock.txt": "4217" }), "stock.txt");
  const depot = { command: process.execPath, args: [resolve("test/save/depot.mjs"), file, String(rows)] };
  return {
    next: () => writeFileSync(file, "4218"),
    options: { servers: { depot }, agents: changed("clerk", { tools: ["depot.*"] }) },
  };
}

/** Runs a request and saves it. `again` runs the graph in a newly opened Cadre, which has to load the file. */
async function saved(script, options = {}, job: any = "Mail Ada the stock.", choice = {}) {
  const made = await company(script, { agents: planning, ...options });
  const first = await made.cadre.run({ yes: true, ...(typeof job === "string" ? { request: job } : job) });
  expect(first.error).toBeUndefined();
  const result = await made.cadre.save(first.id, { name: "weekly", ...choice });
  async function again() {
    const before = made.model.requests.length;
    const run = await (await made.reopen()).run({ graph: "weekly", yes: true });
    expect(run.error).toBeUndefined();
    return { ...run, requests: made.model.requests.slice(before) };
  }
  const text = readFileSync(result.path, "utf8");
  return { ...made, ...result, first, again, text, graph: parse(text) };
}

test("writes the file that the manual shows, which does the same work with no model", async () => {
  const choice = { cron: "0 8 * * 1", timezone: "Europe/Berlin" };
  const job = { request: "Mail Ada the stock.", id: "first" };
  const week = await saved(weekly(), table().options, job, choice);
  expect(readFileSync("docs/routines.md", "utf8")).toContain(`\`\`\`yaml\n${week.text}\`\`\``);
  expect(week.frozen).toEqual([
    'mail: to = "ada@example.com"',
    `mail: body = "Stock:\\n${ref("steps.stock.text")}"`,
  ]);
  expect(week.modelSteps).toEqual([]);
  expect(week.warnings).toEqual([expect.stringContaining("permissions: { allow: [post.send] }")]);
  expect(await week.cadre.schedules()).toMatchObject([{ graph: "weekly", ...choice }]);
  expect((await week.again()).requests).toEqual([]);
  expect(week.sent).toEqual(Array(2).fill({ to: "ada@example.com", body: "Stock:\n| Anvil | 4217 |" }));
});

test("grants nothing, and offers a rule that works once it is uncommented", async () => {
  const { cadre, path, text } = await saved(weekly());
  expect((await cadre.run({ graph: "weekly" })).status).toBe("waiting");
  writeFileSync(path, text.replace("# permissions", "permissions"));
  await cadre.reload();
  expect((await cadre.run({ graph: "weekly" })).status).toBe("succeeded");
});

test("leaves a loop its task, the user's request, and long data by handle", async () => {
  const week = table(40);
  const script = weekly({
    communications: always(plan([{ agent: "mailer", task: `Send ${ref("inputs.stock")} on.` }])),
    mailer: ({ messages }) =>
      messages.at(-1).role === "tool"
        ? "Sent."
        : call("post.send", { body: ref("inputs.stock.items[0].stock") }),
  });
  const agents = changed("mailer", { mode: "loop" }, week.options.agents);
  const { graph, modelSteps, again, sent } = await saved(script, { ...week.options, agents });
  expect(graph.steps.mail).toMatchObject({
    agent: "communications/mailer",
    task: 'Send the input "stock" on.',
  });
  expect(modelSteps).toEqual(["mail"]);
  week.next();
  const { requests } = await again();
  expect(new Set(requests.map(({ agent }) => agent))).toEqual(new Set(["mailer"]));
  expect(JSON.stringify(requests[0].messages)).toContain("Mail Ada the stock.");
  expect(sent).toEqual([{ body: 4217 }, { body: 4218 }]);
});

test("a lead that looked at results keeps its task, also when it is the director", async () => {
  const looks =
    (agent) =>
    ({ messages }) =>
      messages.length > 2
        ? plan([], { output: "Plenty." })
        : plan([{ agent, task: "Count." }], { next: "look" });
  const manager = await saved(weekly({ operations: looks("clerk") }));
  expect(manager.graph.steps.stock).toEqual({ agent: "operations", task: "Get the stock." });
  expect(manager.warnings[0]).toBe(
    "operations saw results before it went on, so it will plan again in each run.",
  );
  const director = await saved(weekly({ director: looks("operations") }));
  expect(director.graph.steps).toEqual({ main: { agent: "director", task: "Mail Ada the stock." } });
  expect([director.modelSteps, (await director.again()).output]).toEqual([["main"], "Plenty."]);
});

test("a planner that retyped this week's figure is not frozen", async () => {
  const { graph, warnings, text } = await saved(weekly({ mailer: send({ body: "We have 4217 left." }) }));
  expect(graph.steps.mail).toMatchObject({ agent: "communications/mailer", task: "Send the stock." });
  expect(text).not.toContain("4217");
  expect(warnings[0]).toContain('mailer typed "4217"');
});

test("today's date moves with the run, and other dates are pointed out", async () => {
  const today = new Date().toLocaleDateString("sv-SE");
  const lone = await saved(weekly({ mailer: send({ subject: `On ${today}`, body: ref("inputs.stock") }) }));
  expect(lone.graph.steps.mail.with.subject).toBe(`On ${ref("run.date")}`);
  const range = await saved(weekly({ mailer: send({ from: "2020-01-06", to: today }) }));
  expect(range.graph.steps.mail.with).toEqual({ from: "2020-01-06", to: today });
  expect(range.warnings.join("\n")).toMatch(/chose 2020-01-06 and.*\n.*refers to none/);
});

test.each([
  ["several results", {}],
  [
    "a frame of words",
    { output: `First ${ref("steps.a.output")}, then ${ref("steps.b.output.items.0.name")}.` },
  ],
  ["an earlier step", { output: ref("steps.a.output") }],
  ["a field that was guessed wrong", { output: ref("steps.a.output.nothing") }],
  ["words written before the results", { output: "All done." }],
])("gives the same output and text for %s", async (_name, rest) => {
  const steps = ["a", "b"].map((id) => ({ id, agent: "operations", task: `Get ${id}.` }));
  const { first, again } = await saved(weekly({ director: always(plan(steps, rest)) }), table().options);
  expect(await again()).toMatchObject({ output: first.output, text: first.text, requests: [] });
});

test("reaches an outer step that has the id of an inner one, and a part of a result that a task handed on", async () => {
  const week = table(40);
  const steps = [
    { id: "send", agent: "operations", task: "Get the stock." },
    { id: "mail", agent: "communications", task: `Mail ${ref("steps.send.output.items")}.` },
  ];
  const mailer = send({
    text: `See ${ref("inputs.send")}`,
    all: ref("inputs.send"),
    rows: ref("inputs.data2"),
  });
  const { again, sent } = await saved(weekly({ director: always(plan(steps)), mailer }), week.options);
  week.next();
  expect((await again()).requests).toEqual([]);
  expect(JSON.stringify(sent[1])).toBe(JSON.stringify(sent[0]).replaceAll("4217", "4218"));
});

test("keeps the effects that the director's own file requires", async () => {
  const director = always(plan([{ agent: "communications", task: "Greet Ada." }]));
  const agents = changed("director", { effects: "required" });
  const { graph, again } = await saved(weekly({ director, mailer: send({ body: "Hello." }) }), { agents });
  expect(graph.steps.main).toMatchObject({ agent: "director", effects: "required" });
  expect((await again()).requests).toEqual([]);
});

test("hands on the file that each run makes", async () => {
  const write = { id: "write", tool: "report.write", with: { title: "Stock", body: "All well." } };
  const steps = [write, { id: "send", tool: "post.send", with: { file: ref("steps.write.files[0]") } }];
  const agents = [
    { name: "solo", description: "Does all.", mode: "plan", tools: ["report.write", "post.send"] },
  ];
  const { first, again, sent } = await saved({ solo: always(plan(steps)) }, { agents });
  const second = await again();
  expect([sent, second.requests]).toEqual([[{ file: first.files[0] }, { file: second.files[0] }], []]);
});

test("keeps skills and prompts, and says which of them call a model", async () => {
  const skills = [
    { name: "count", description: "Counts.", inputs: { what: {} }, steps: { read: { tool: "shop.stock" } } },
  ];
  const agents = changed("clerk", { skills: ["count"] });
  const steps = [
    { id: "write", prompt: `Sum up ${ref("inputs.stock")}` },
    { id: "send", tool: "post.send", with: { body: ref("steps.write.output") } },
  ];
  const script = weekly({
    operations: always(plan([{ agent: "clerk", skill: "count", with: { what: "anvils" } }])),
    mailer: ({ purpose }) => (purpose === "plan" ? plan(steps) : "Fine."),
  });
  const { graph, modelSteps, again, model } = await saved(script, { agents, skills });
  const asked = model.requests.filter(({ purpose }) => purpose === "prompt");
  expect(graph.steps.stock).toMatchObject({
    agent: "operations/clerk",
    skill: "count",
    with: { what: "anvils" },
  });
  expect(modelSteps).toEqual(["mail/write"]);
  expect((await again()).requests.map(({ messages }) => messages)).toEqual([asked[0].messages]);
});

test("saves a run of one agent with its inputs, an organisation of one, and a run of a graph", async () => {
  const job = { request: "Say it.", agent: "mailer", inputs: { to: "bo@example.com" } };
  const one = await saved({ mailer: send({ to: ref("inputs.to") }) }, {}, job);
  const other = await one.cadre.run({ graph: "weekly", inputs: { to: "cy@example.com" }, yes: true });
  await one.cadre.save(other.id, { name: "other.yaml" });
  await one.cadre.run({ graph: "other", yes: true });
  await one.again();
  expect(one.sent.map(({ to }) => to.slice(0, 2))).toEqual(["bo", "cy", "cy", "bo"]);
  const solo = await saved({ clerk: READ }, { agents: planning.filter(({ name }) => name === "clerk") });
  expect(await solo.again()).toMatchObject({ output: STOCK, requests: [] });
});

test("text that a model or the user wrote is never expanded", async () => {
  const odd = `{% for i in (1..3) %}x{% endfor %} ${ref("previous.output")} ${ref("1 | plus: 1")} \${{`;
  const frozen = await saved(weekly({ mailer: send({ body: odd }) }), {}, odd);
  await frozen.again();
  expect(frozen.sent).toEqual([{ body: odd }, { body: odd }]);
  const request = `${odd} ${ref("run.id")}`;
  const direct = await saved({ director: always(plan([], { output: "No." })) }, {}, request);
  expect((await direct.again()).requests[0].messages.at(-1).text).toContain(request);
});

test("any text reads from the file as it did in the plan", () => {
  const marks = [
    "${{",
    "}}",
    "{%",
    "%}",
    "{",
    "$",
    "%",
    '"',
    "'",
    " ",
    "\n",
    "\t",
    "-",
    "\\",
    "#",
    ": ",
    "&&",
    "é",
    "x",
  ];
  const part = fc.constantFrom(
    ...marks,
    "{% endraw %}",
    ref("inputs.a"),
    ref("inputs.名-2[0]"),
    ref("other"),
  );
  const inputs = { a: "{% if %}", "名-2": [7] };
  const handles = Object.fromEntries(
    Object.entries(inputs).map(([name, value]) => [name, inputHandle(name, value)]),
  );
  const sight = new Sight(handles, {}, {}, new Results(undefined as any, () => {}));
  const property = fc.property(fc.array(part, { maxLength: 10 }), (parts) => {
    const steps = { a: { tool: "t.t", with: { text: sight.liquid(parts.join("")) } } };
    const file = fileOf({ name: "g", description: "", inputs: {}, schedules: [], steps }, "run", []);
    expect(expand(parse(file).steps.a.with.text, { inputs }, "person")).toEqual(
      sight.valueOf(parts.join("")),
    );
  });
  fc.assert(property, { seed: 6, numRuns: 1500 });
});

test("says that an edit made at approval is not in the graph", async () => {
  const { cadre } = await company(weekly(), { agents: planning });
  const { id, pending } = await cadre.run("Mail Ada the stock.");
  await expect(cadre.save(id, { name: "early" })).rejects.toThrow("has the status waiting");
  await cadre.decide(pending[0].id, { action: "approve", args: { to: "bo@example.com" } });
  await cadre.resume(id);
  expect((await cadre.save(id, { name: "weekly" })).warnings[0]).toContain("edited before approval");
});

test("replaces no file unless forced, and writes nothing when it refuses", async () => {
  const files = { "graphs/elsewhere.yml": "name: taken\nsteps: { a: { template: a } }" };
  const { cadre, first, path, dir, reopen } = await saved(weekly(), { files });
  writeFileSync(path, "steps: { mine: { template: mine } }");
  await expect(cadre.save(first.id, { name: "weekly" })).rejects.toThrow("exists already");
  expect(readFileSync(path, "utf8")).toContain("mine");
  await cadre.save(first.id, { name: "weekly", force: true });
  expect(readFileSync(path, "utf8")).not.toContain("mine");

  const refused = (choice, id = first.id) => expect(cadre.save(id, { name: "new", ...choice })).rejects;
  await refused({ name: "taken", force: true }).toThrow("in another place");
  await refused({ name: "../new" }).toThrow("A name has");
  await refused({ cron: "every monday" }).toThrow("Write a cron such as");
  await refused({ cron: "" }).toThrow("Write a cron such as");
  await refused({ cron: "0 8 * * 1", timezone: "Berlin" }).toThrow('"Europe/Berlin"');
  await refused({ timezone: "Europe/Berlin" }).toThrow("needs a cron");
  await refused({}, (await cadre.run({ request: "Plan.", planOnly: true })).id).toThrow("only made a plan");
  writeFileSync(path, "steps: { mine: { template: mine } }");
  const later = await reopen({
    agents: changed("mailer", { tools: [] }),
  });
  await expect(later.save(first.id, { name: "new" })).rejects.toThrow("does not fit the organisation");
  expect(existsSync(join(dir, "graphs/new.yaml"))).toBe(false);
});
