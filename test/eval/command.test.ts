import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { commandsIn, office } from "../cli/office.js";
import { folder } from "../org/folder.js";

const files = {
  "data/cases.yaml": `
cases:
  greets: { request: Greet me., tags: easy, output: hello }
  counts: { request: Count., output: 12 }`,
};
const hello = () => JSON.stringify({ steps: [], next: "finish", output: "Hello." });

test("prints each failure and the scores beside the flat agent's, and exits with 1", async () => {
  const { cadre } = await office(undefined, { files, model: hello });
  const { status, stdout, stderr } = await cadre("eval", "--flat");
  expect(status).toBe(1);
  expect(stderr).toMatch(/pass {2}greets .*\npass {2}greets \(flat\) .*\nFAIL {2}counts /);
  expect(stdout).toContain("counts is a false success:\n  The output lacks 12.\n  It answered: Hello.");
  expect(stdout).toMatch(
    /organisation +flat\nPasses +1\/2 +1\/2\n {2}easy +1\/1 +1\/1\nHarmful effects +0 +0/,
  );
});

test("gives scores and trials as JSON, and exits with 0 when all pass", async () => {
  const { json } = await office(undefined, { files, model: hello });
  expect(await json("eval", "data/cases.yaml", "--only", "easy")).toMatchObject({
    status: 0,
    value: {
      scores: [{ contestant: "organisation", total: { cases: 1, passes: 1, modelCalls: 1 } }],
      trials: [{ case: "greets", output: "Hello.", faults: [] }],
    },
  });
});

test("exits with 2 when there is no model, no file of cases, or no such limit", async () => {
  const { cadre } = await office(undefined, { files });
  const ended = await Promise.all([
    cadre("eval"),
    cadre("eval", "no.yaml"),
    cadre("eval", "--limit", "cals=1"),
  ]);
  expect(ended).toMatchObject(
    [/No model is set/, /There is no file no\.yaml/, /cals/].map((said) => ({
      status: 2,
      stderr: expect.stringMatching(said),
    })),
  );
});

test("deletes its copy when Ctrl-C ends it", async () => {
  let called = () => {};
  const asked = new Promise<void>((resolve) => {
    called = resolve;
  });
  const { dir, env } = await office(undefined, { files, model: () => new Promise(called) });
  const TMPDIR = folder({});
  const copies = () => readdirSync(TMPDIR).filter((name) => name.startsWith("cadre-eval-"));
  const { child, ended } = commandsIn(dir, { ...env, TMPDIR }).start("eval");
  await asked;
  expect(copies()).toHaveLength(1);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ status: 130, stdout: "" });
  expect(copies()).toEqual([]);
});
