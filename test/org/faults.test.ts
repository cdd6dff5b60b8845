import fc from "fast-check";
import { expect, test } from "vitest";
import { loadOrganisation } from "../../src/org/load.js";
import { agent, company, type Files, faults, skill } from "./folder.js";

const clerk = (fields: string) => ({ "agents/clerk.md": agent(fields) });
const graph = (text: string) => ({ "graphs/g.yaml": text });
const step = (text: string) => graph(`steps:\n  a:\n    ${text.replaceAll("\n", "\n    ")}\n`);
const scheduled = (entry: string, more = "") =>
  graph(`on:\n  schedule:\n    - ${entry}\n${more}steps: { a: { template: x } }`);
const config = (text: string) => ({ "cadre.yaml": text });

const laughs = Array.from(
  { length: 12 },
  (_, n) => `k${n}: &k${n} [${Array(9).fill(n ? `*k${n - 1}` : "x")}]`,
);

const cases: [Files, string][] = [
  [
    clerk("skills: [sql-qeury]"),
    'agents/clerk.md:3:10  There is no skill "sql-qeury". Did you mean "sql-query"?',
  ],
  [clerk("skils: [sql-query]"), 'agents/clerk.md:3:1  There is no key "skils". Did you mean "skills"?'],
  [clerk("mode: plann"), 'agents/clerk.md:3:7  "mode" cannot be "plann". Did you mean "plan"?'],
  [clerk('maxTurns: "3"'), "must be a number. Take the quotes off."],
  [graph("description:\u00a0x\nsteps: {}"), "graphs/g.yaml:1:1  This line holds a no-break space."],
  [clerk("maxTurns: many"), 'agents/clerk.md:3:11  "maxTurns" must be a number.'],
  [
    clerk("tools: [data.query, dta.query]"),
    'agents/clerk.md:3:21  There is no server "dta". Did you mean "data"?',
  ],
  [clerk("tools: [data]"), 'agents/clerk.md:3:9  "data" is a server. For all its tools, write "data.*".'],
  [clerk("tools: [*]"), "agents/clerk.md:3:9  Put a value that starts with * in quotes."],
  [clerk("tools: [*.read]"), "agents/clerk.md:3:9  Put a value that starts with * in quotes."],
  [clerk("graph: ./gone.ts:graph"), 'agents/clerk.md:3:8  There is no file "./gone.ts".'],
  [clerk("review: { criteria: x, maxRewok: 1 }"), 'agents/clerk.md:3:24  There is no key "maxRewok".'],
  [
    clerk("team: [director]"),
    "agents/clerk.md:3:1  The teams form a cycle: clerk → director → operations → clerk.",
  ],
  [clerk("mode: loop\nmode: plan"), 'agents/clerk.md:4:1  "mode" is given twice.'],
  [clerk("hooks: { PreToolUse: [x] }"), 'agents/clerk.md:3:1  Cadre cannot honour "hooks"'],
  [{ "agents/clerk.md": "---\nname: clerk\n---\n" }, 'agents/clerk.md:2:1  "description" is missing.'],
  [{ "agents/clerk.md": "---\nname: clerk\n" }, "agents/clerk.md:1:1  The frontmatter never ends."],
  [{ "agents/clerk.md": "Just text." }, "agents/clerk.md:1:1  An agent's file begins with"],
  [{ "agents/clerk.md": Buffer.from(agent("", "é"), "latin1") }, "agents/clerk.md  Save the file as UTF-8."],
  [{ "agents/clerk.md": agent("", "x".repeat(3e6)) }, "agents/clerk.md  The file is larger than 2 MB."],
  [
    { "agents/operations.md": agent("team: [clrk]") },
    'agents/operations.md:3:8  There is no agent "clrk". Did you mean "clerk"?',
  ],
  [
    { "agents/operations.md": agent("team: [clerk]\nskills: [sql-query]") },
    "agents/operations.md:4:1  An agent with a team has no skills.",
  ],
  [
    { "agents/rival.md": agent("team: [clerk]") },
    'agents/rival.md:2:1  There are two directors: "rival" and "director"',
  ],
  [
    { "agents/copy.md": agent("name: clerk") },
    'agents/clerk.md:2:1  The agent in agents/copy.md is named "clerk" too.',
  ],
  [{ "agents/x.md": agent("name: __proto__") }, "agents/x.md:3:7  A name has at most 64 letters"],
  [
    { "skills/zz/SKILL.md": skill("sql-query") },
    "skills/sql-query/SKILL.md:3:7  The skill in skills/zz/SKILL.md is named",
  ],
  [
    { "skills/sql-query/SKILL.md": skill("sql-query", "metadata: { entry: ../../x.py }") },
    "skills/sql-query/SKILL.md:4:20  The skill's folder has no",
  ],
  [
    { "skills/sql-query/steps.yaml": "steps: { a: { skill: sql-query } }" },
    "skills/sql-query/steps.yaml:1:1  These skills call each other",
  ],
  [
    { "skills/sql-query/steps.yaml": "steps: { a: { tool: files.read } }" },
    `skills/sql-query/steps.yaml:1:21  Add "files.read" to the skill's allowed-tools.`,
  ],
  [
    step("agent: clerk\ntask: x"),
    'graphs/g.yaml:3:12  "clerk" is not on the team of director. Write "operations/clerk".',
  ],
  [step("agent: operations\ntaks: x"), 'graphs/g.yaml:4:5  There is no key "taks". Did you mean "task"?'],
  [step("template: ${{ steps.b.output }}"), 'graphs/g.yaml:3:15  There is no step "b".'],
  [step("template: ${{ run.id | append: 'x' }}"), "graphs/g.yaml:3:15  Put this value in quotes"],
  [step("template: {{ run.id }}"), "graphs/g.yaml:3:16  A reference is written ${{ }}"],
  [step("template: x\nif: ${{ run.date }} > 10"), "graphs/g.yaml:4:9  This is text, and so always true."],
  [step("template: x\nif: run.date =="), "graphs/g.yaml:4:9  This reference cannot be read."],
  [step("template: ${{ run.date + 1 }}"), "graphs/g.yaml:3:15  This reference cannot be read."],
  [step("template: a {% b %}"), "put it between {% raw %} and {% endraw %}."],
  [step("wait: { until: tomorrow }"), "graphs/g.yaml:3:20  Write `until` as"],
  [step("wait: { until: 2027-02-30 }"), 'graphs/g.yaml:3:20  There is no such time as "2027-02-30".'],
  [step("agent: operations\nsteps: {}"), "Write at least one step."],
  [step("wait: soon"), "graphs/g.yaml:3:11  Write a duration such as"],
  [
    step("template: x\neffects: requird"),
    'graphs/g.yaml:4:14  "effects" must be none, or allowed, or required',
  ],
  [
    step("template: x\neffects: { required: [mial.send] }"),
    'graphs/g.yaml:4:27  There is no server "mial". Did you mean "mail"?',
  ],
  [graph("steps:\n\ta: 1"), "graphs/g.yaml:2:1  Indent with spaces"],
  [graph("steps:\n  - template: x"), 'graphs/g.yaml:1:1  "steps" must be a map'],
  [graph("steps: { 1st: { template: x } }"), "graphs/g.yaml:1:10  A step's id starts with a letter"],
  [graph("steps: { __proto__: { template: x } }"), "graphs/g.yaml:1:10  __proto__ cannot be used as a name."],
  [graph("description: a\n---\nsteps: {}"), "graphs/g.yaml:2:1  A --- line starts a second document."],
  [graph(""), 'graphs/g.yaml:1:1  "steps" is missing.'],
  [graph("version: 2\nfuture: true"), "graphs/g.yaml:1:10  This is version 2"],
  [
    graph("inputs: { n: { type: integer, default: x } }\nsteps: { a: { template: x } }"),
    'graphs/g.yaml:1:40  The graph g has a wrong value for the input "n".',
  ],
  [graph(laughs.join("\n")), "graphs/g.yaml:1:1  Excessive alias count"],
  [graph("steps: &a { a: { steps: *a } }"), "This is nested more than 100 deep."],
  [graph(`steps: ${"[".repeat(20_000)}${"]".repeat(20_000)}`), "This is nested too deeply."],
  [scheduled('cron: "0 25 * * *"'), 'graphs/g.yaml:3:13  The cron "0 25 * * *" is wrong'],
  [
    scheduled('cron: "0 0 31 2 *"'),
    'graphs/g.yaml:3:13  The cron "0 0 31 2 *" names a day that never comes.',
  ],
  [scheduled("cron: */5 * * * *"), "Put a value that starts with * in quotes."],
  [
    scheduled('{ cron: "@daily", timezone: Berlin }'),
    'graphs/g.yaml:3:35  There is no time zone "Berlin". Did you mean "Europe/Berlin"?',
  ],
  [scheduled('cron: "@daily"', "inputs: { to: }\n"), 'graphs/g.yaml:3:7  The graph g needs the input "to".'],
  [config("permisions: {}"), 'cadre.yaml:1:1  There is no key "permisions". Did you mean "permissions"?'],
  [
    config("models:\n  default: { model: x, baseURL: y }"),
    'cadre.yaml:2:24  There is no key "baseURL". Did you mean "baseUrl"?',
  ],
  [config("models:\n  default: { model: x, apiKey: ${KEY} }"), "Put this value in quotes"],
  [config('tools: { mail.send: { failsWhen: "(" } }'), "cadre.yaml:1:34  Invalid regular expression"],
  [config("database: ${DB}"), "cadre.yaml:1:11  DB is not set."],
  [
    { ".mcp.json": '{\n  "mcpServers": { "a": {} "b": {} }\n}' },
    ".mcp.json:2:27  This is not valid JSON: comma expected.",
  ],
  [
    { ".mcp.json": '{\n  "mcpServers": { "a": { "args": [] } }\n}' },
    '.mcp.json:2:19  The server "a" needs a command or a url.',
  ],
  [{ ".mcp.json": '{ "mcpservers": {} }' }, '.mcp.json:1:3  There is no key "mcpservers".'],
  [{ ".mcp.json": "[".repeat(100_000) }, ".mcp.json:1:1  This is nested too deeply."],
];

test.each(cases.map(([files, fault]) => [fault, files] as const))("%s", async (fault, files) => {
  expect(await faults({ ...company, ...files })).toEqual([expect.stringContaining(fault)]);
});

test("every fault is listed at once", async () => {
  const files = {
    ...clerk("maxTurn: 3\nskills: [sql]"),
    ...step("agent: nobody\ntask: x"),
    ...config("limits: 3"),
  };
  const places = (await faults({ ...company, ...files })).map((line) => line.split("  ")[0]);
  expect(places).toEqual([
    "cadre.yaml:1:9",
    "agents/clerk.md:3:1",
    "agents/clerk.md:4:10",
    "graphs/g.yaml:3:12",
  ]);
});

test("an empty folder says what to do", async () => {
  expect(await faults({})).toEqual([expect.stringContaining("Run `cadre init`")]);
});

test("two employees with no lead are told to add one", async () => {
  const lines = await faults({ "agents/a.md": agent(), "agents/b.md": agent() });
  expect(lines).toEqual([expect.stringContaining("Add agents/director.md with `team: [a, b]`")]);
});

test("any value under any key loads, or is refused as invalid_files", async () => {
  const keys = (...names: string[]) =>
    fc.dictionary(fc.constantFrom(...names), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const given = fc.record({
    agent: keys(
      "team",
      "tools",
      "skills",
      "graph",
      "review",
      "mcpServers",
      "effects",
      "model",
      "constructor",
    ),
    step: keys("agent", "tool", "with", "needs", "if", "forEach", "wait", "steps", "choices", "effects"),
    config: keys("models", "tools", "permissions", "notify", "scripts", "database", "version"),
    server: keys("command", "url", "transport", "env", "headers", "timeout", "args", "type"),
  });
  const property = fc.asyncProperty(given, async ({ agent, step, config, server }) => {
    const agents = [{ name: "a", description: "d", ...agent }];
    const graphs = [{ name: "g", steps: { s: { template: "x", ...step } } }];
    await loadOrganisation({
      dir: ".",
      read: false,
      env: {},
      agents,
      graphs,
      config,
      servers: { s: server },
    }).catch((error) => expect(error.code ?? error).toBe("invalid_files"));
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});
