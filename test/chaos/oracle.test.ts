import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { survivors } from "../../bench/chaos/crew.js";
import { CHECKS, judge } from "../../bench/chaos/oracle.js";
import { tasksOf, trialOf } from "../../bench/chaos/plans.js";
import { folder } from "../org/folder.js";

const KEY = "t0-m0-e0-w0";
const VALUE = "<t0-m0-e0>";
const MODEL_CALL = [
  { type: "model.started" },
  { type: "model.finished", call: "c", usage: { outputTokens: 1 } },
];
const STEP = [
  { type: "step.started", step: "m0/e0" },
  { type: "step.finished", step: "m0/e0", status: "succeeded" },
];

/** What the checks find in one sound trial, with one approved write, once `spoil` has been at it. */
function found(spoil: (evidence: any) => unknown) {
  const evidence: any = {
    trial: { number: 0, key: "t0", branches: [{ tasks: [{ key: "t0-m0-e0", writes: [KEY] }] }] },
    run: {
      id: "t0",
      status: "succeeded",
      output: VALUE,
      pending: [],
      effects: [{ args: { key: KEY }, status: "done" }],
    },
    events: [...MODEL_CALL, ...STEP],
    ledger: [{ type: "wrote", tool: "ledger.post", key: KEY, text: VALUE }],
    verdicts: [{ id: "p", key: KEY, action: "approve", text: VALUE, at: 0 }],
    asked: [{ serial: 1, question: "q", caller: "a", status: 200 }],
    earlier: [],
    frozen: [],
  };
  spoil(evidence);
  const events = evidence.events.map((event, index) => ({ seq: index + 1, ...event }));
  return judge({ ...evidence, events }).map(({ check }) => check);
}

const FAULTS: [keyof typeof CHECKS, string, (evidence: any) => unknown][] = [
  ["write made twice", "a second line", ({ ledger }) => ledger.push(ledger[0])],
  ["write made unapproved", "no approval", ({ verdicts }) => verdicts.pop()],
  ["write made unapproved", "an approval after the write", ({ verdicts }) => verdicts[0].at++],
  ["write made unapproved", "an edit that was ignored", ({ verdicts }) => (verdicts[0].text += "!")],
  ["write made unapproved", "a row that was left out", ({ verdicts }) => (verdicts[0].action = "leave_out")],
  ["success with a write missing", "an empty log", ({ ledger }) => ledger.pop()],
  ["wrong output or data", "another output", ({ run }) => (run.output = "<t0-m0-e1>")],
  ["wrong output or data", "another step's data", ({ ledger }) => (ledger[0].text = "<t0-m0-e1>")],
  ["wrong output or data", "a write in no plan", ({ ledger }) => ledger.push({ ...ledger[0], key: "t0-x" })],
  ["wrong ending", "a failure that nobody caused", ({ run }) => (run.status = "failed")],
  ["wrong ending", "success after a rejection", ({ verdicts }) => verdicts.push({ action: "reject" })],
  [
    "wrong ending",
    "a repeat that no model reworded",
    ({ run, verdicts }) => {
      Object.assign(run, { status: "failed", error: { code: "rejected" } });
      verdicts.push({ key: KEY, action: "repeat", at: 1 });
    },
  ],
  [
    "wrong ending",
    "a rerun that fails although the outage is over",
    ({ run, ledger }) => {
      Object.assign(run, { status: "failed", rerunOf: "t0" });
      ledger.push({ type: "down", key: KEY });
    },
  ],
  ["run stuck", "a run that still waits", ({ run }) => (run.status = "waiting")],
  ["finished step repeated", "a second start", ({ events }) => events.push(...STEP)],
  ["finished model call repeated", "a second request", ({ asked }) => asked.push({ ...asked[0], serial: 2 })],
  ["record at odds with the log", "a write left unknown", ({ run }) => (run.effects[0].status = "unknown")],
  ["record at odds with the log", "a write called failed", ({ run }) => (run.effects[0].status = "failed")],
  ["record at odds with the log", "a start with no finish", ({ events }) => events.pop()],
  ["record at odds with the log", "a gap", ({ events }) => events.push({ type: "run.flagged", seq: 9 })],
];

test("finds nothing wrong with a sound trial, or with a step that runs again in a retry", () => {
  expect(found(() => {})).toEqual([]);
  expect(found(({ events }) => events.push({ type: "step.retried", step: "m0" }, ...STEP))).toEqual([]);
});

test.each(FAULTS)("reports “%s” for %s", (check, _fault, spoil) => {
  expect(found(spoil)).toContain(check);
});

test("has no check that is not shown to fail", () => {
  expect(new Set(FAULTS.map(([check]) => check))).toEqual(new Set(Object.keys(CHECKS)));
});

test.runIf(process.platform === "linux")("finds a process that was left behind", async () => {
  const dir = realpathSync(folder({}));
  const child = spawn("sleep", ["60"], { cwd: dir });
  onTestFinished(() => void child.kill());
  expect(await survivors(dir, 0)).toEqual([child.pid]);
  child.kill();
  await once(child, "exit");
  expect(await survivors(dir, 0)).toEqual([]);
});

test("makes the same plan from the same seed, and every kind of work in 100 plans", () => {
  expect(trialOf(1, 7, true)).toEqual(trialOf(1, 7, true));
  expect(trialOf(2, 7, true)).not.toEqual(trialOf(1, 7, true));
  const tasks = Array.from({ length: 100 }, (_, number) => tasksOf(trialOf(1, number, true))).flat();
  expect([...new Set(tasks.map(({ kind }) => kind))].sort().join()).toBe(
    "each,loop,once,planner,prompt,retried,script,shared,tool",
  );
});
