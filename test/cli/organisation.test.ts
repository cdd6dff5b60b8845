import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { Command } from "commander";
import { expect, onTestFinished, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { folder } from "../org/folder.js";
import { commandsIn, graph, launch, MAIN, office } from "./office.js";

const npmStart = ({ dir, env }, ...args: string[]) =>
  launch(process.execPath, [resolve("dist/cli/start.js"), ...args], dir, env).ended;

test("init overwrites nothing, and its company checks and runs with no model", async () => {
  const parent = commandsIn(folder({ "my shop/cadre.yaml": 'permissions: { allow: ["report.*"] } # mine' }));
  expect((await parent.cadre("init", "my shop")).stdout).toMatch(/Kept 1 file.*cadre check --dir 'my shop'/s);
  const shop = commandsIn(join(parent.dir, "my shop"));
  expect(readFileSync(join(shop.dir, "cadre.yaml"), "utf8")).toContain("# mine");
  expect(readFileSync(join(shop.dir, ".gitignore"), "utf8")).toMatch(/^\.env$/m);
  expect((await shop.json("init")).value.created).toEqual([]);
  expect(await shop.json("init", "cadre.yaml")).toMatchObject({ status: 2 });

  const { value } = await shop.json("check");
  expect(value.graphs.map(({ name }) => name)).toContain("weekly-report");
  expect(value.warnings.join()).toContain("GITHUB_TOKEN");
  const { status, stderr } = await npmStart(shop);
  expect(status).toBe(0);
  expect(existsSync(/Files\n {2}(.+)/.exec(stderr)![1])).toBe(true);
  expect(stderr).toMatch(/No model was used.*npm start -- run '.+' --model local/s);
});

test("npm start has the director plan when a model is set, and passes arguments on", async () => {
  const company = await office(undefined, { model: () => ({ json: { steps: [], output: "None are." } }) });
  const { status, stdout, stderr } = await npmStart(company);
  expect([status, stdout]).toEqual([0, "None are.\n"]);
  expect(stderr).not.toContain("No model");
  expect(JSON.parse((await npmStart(company, "runs", "--json")).stdout)).toHaveLength(1);
});

test("check draws the agents as a tree, and gives a schedule's next times in its zone", async () => {
  const on = { schedule: [{ cron: "30 8 * * 1", timezone: "Asia/Shanghai" }] };
  const { cadre } = await office(undefined, {
    files: { "graphs/job.yaml": graph({ a: { template: "A" } }, { on }) },
  });
  const { stdout } = await cadre("check");
  expect(stdout).toMatch(/ {2}director .*\n {2}└─ clerk +desk\.\*/);
  expect(stdout).toMatch(/in Asia\/Shanghai, next: \d{4}-\d\d-\d\d 08:30, /);
});

test("graph draws needs as arrows, and keeps a label's text from being read as Mermaid", async () => {
  const { cadre } = await office({
    end: { agent: "clerk", task: '"] --> <b>#1; direction LR' },
    next: { template: "${{ steps.end.output }}" },
  });
  expect((await cadre("graph")).stdout).toMatch(/^flowchart TD\n.*a\d --> a\d\n$/s);
  expect((await cadre("graph", "job")).stdout.split("\n").slice(1, 4)).toEqual([
    '  s0["end (clerk)<br>#34;#93; --#62; #60;b#62;#35;1#59; direction#32;LR"]',
    '  s1["next<br>template"]',
    "  s0 --> s1",
  ]);
});

test("save writes a graph with its schedule, and says what still calls a model", async () => {
  const plan = { json: { steps: [{ agent: "clerk", task: "Count." }] } };
  const { cadre, json } = await office(undefined, {
    model: (body) => (body.response_format ? plan : "Done."),
  });
  await cadre("run", "Count", "--id", "one");
  const { stdout } = await cadre(
    "save",
    "one",
    "count",
    "--cron",
    "0 8 * * 1",
    "--timezone",
    "Europe/Berlin",
  );
  expect(stdout).toMatch(/Saved .*count\.yaml.*still call a model:\n {2}clerk.*cadre run --graph count/s);
  expect(stdout).toMatch(/--compile --force --cron .0 8 \* \* 1. --timezone Europe\/Berlin/);
  expect((await json("check")).value).toMatchObject({
    graphs: [{ schedules: [{ timezone: "Europe/Berlin" }] }],
  });
});

test("tools lists and calls tools, and obeys deny rules", async () => {
  const { json } = await office(undefined, {
    files: { "cadre.yaml": "permissions: { deny: [desk.crash] }" },
  });
  const listed = await json("tools", "--only", "desk.*");
  expect(listed.value).toContainEqual(expect.objectContaining({ name: "desk.pid", readOnly: true }));
  const called = await json(
    "tools",
    "call",
    "desk.reply",
    "--args",
    '{"content": [{"type": "text", "text": "Hi"}]}',
  );
  expect(called.value).toEqual({ output: "Hi", text: "Hi", files: [] });
  expect(await json("tools", "call", "desk.crash")).toMatchObject({
    status: 1,
    value: { error: { code: "denied" } },
  });
});

test("tools serve needs no agents, and reads .env", async () => {
  const args = [MAIN, "tools", "serve", "time", "--dir", folder({ ".env": "TZ=Asia/Tokyo" })];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  expect(JSON.stringify(await client.callTool({ name: "now", arguments: {} }))).toContain("Asia/Tokyo");
});

test("--help loads no package but the argument parser and the spelling helper", async () => {
  const hooks = `import { appendFileSync } from "node:fs";
    export function resolve(name, context, next) {
      appendFileSync("imports", name + "\\n");
      return next(name, context);
    }`;
  const dir = folder({
    "hooks.mjs": hooks,
    "watch.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
  });
  expect(
    (await launch(process.execPath, ["--import", "./watch.mjs", MAIN, "--help"], dir).ended).status,
  ).toBe(0);
  const names = readFileSync(join(dir, "imports"), "utf8").match(/^[@a-z][^:\n]*$/gm);
  expect([...new Set(names)].sort()).toEqual(["commander", "fastest-levenshtein"]);
});

test("the manual names every command, and the flags of those that it describes", () => {
  const manual = readFileSync("docs/commands.md", "utf8");
  const elsewhere = ["mcp", "memory", "learn", "eval"];
  const flagsOf = (command: Command): string[] => [
    ...command.options.map(({ long }) => long!),
    ...command.commands.filter((inner) => !elsewhere.includes(inner.name())).flatMap(flagsOf),
  ];
  const program = createProgram();
  const words = [...program.commands.map((command) => `\`${command.name()}`), ...flagsOf(program)];
  expect(words.filter((word) => !manual.includes(word))).toEqual([]);
});
