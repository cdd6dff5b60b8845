import { spawnSync } from "node:child_process";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { treeLines } from "../../src/cli/views/tree.js";
import { RunTree } from "../../src/core/tree.js";
import { delta } from "../stand-ins/model.js";
import { desk, launch, MAIN, office } from "./office.js";

const [ENTER, DOWN, ESCAPE, CTRL_C, CTRL_D] = ["\r", "\x1b[B", "\x1b", "\x03", "\x04"];
const hasScript = /util-linux/.test(String(spawnSync("script", ["--version"]).stdout));

/** Starts the command line on a terminal of its own. `after` waits for words on it, and then types. */
function onTerminal({ dir, env }, args: string) {
  const line = `stty cols 80 rows 24; exec '${process.execPath}' '${MAIN}' ${args}`;
  const { child, says, ended } = launch("script", ["-qec", line, "/dev/null"], dir, {
    ...env,
    TERM: "xterm",
  });
  async function after(pattern: RegExp, keys = "") {
    await says(pattern, "stdout");
    child.stdin.write(keys);
  }
  return { after, ended };
}

describe.skipIf(!hasScript)("on a terminal", () => {
  test("asks in place for an answer, an approval, a form and an unknown outcome", async () => {
    const company = await office({
      what: { ask: "Paint what?" },
      paint: desk("paint", { thing: "${{ steps.what.output }}" }),
      send: desk("crash", {}, { needs: "paint" }),
    });
    const { after, ended } = onTerminal(company, "run --graph job --id one");
    await after(/Your answer/, `shed${ENTER}`);
    await after(/thing: shed.*Decide later/s, DOWN + ENTER);
    await after(/Paint the shed\?.*◆ {2}colour/s, `red${ENTER}`);
    await after(/call desk\.crash.*Decide later/s, DOWN + ENTER);
    await after(/What became of it.*Decide later/s, DOWN + ENTER);
    await after(/✓ what.*✓ paint.*✓ send.*Run one succeeded/s);
    expect((await ended).status).toBe(0);
    expect(company.log()).toEqual(expect.arrayContaining(["shed accept", "crashed"]));
  });

  test.each([
    ["Enter", ENTER, 3, "waiting"],
    ["Esc", ESCAPE, 3, "waiting"],
    ["Ctrl-C", CTRL_C, 130, "cancelled"],
  ])("%s alone approves nothing", async (_name, key, exit, status) => {
    const company = await office({ note: desk("notes.add") });
    const { after, ended } = onTerminal(company, "run --graph job --id one");
    await after(/Decide later/, key);
    expect((await ended).status).toBe(exit);
    expect((await company.json("show", "one")).value).toMatchObject({ status, effects: [] });
  });

  test("shows the answer while the model is still writing it, and then what was changed", async () => {
    let goOn: (value?: unknown) => void;
    const seen = new Promise((resolve) => (goOn = resolve));
    const start = delta({ content: '{"steps": [], "output": "First half,' });
    const events = [start, () => seen, delta({ content: ' second half."}' }, "stop"), "[DONE]"];
    const { after, ended } = onTerminal(
      await office(undefined, { model: () => ({ status: 200, events }) }),
      "run Hi",
    );
    await after(/First half,/);
    goOn();
    await after(/First half, second half\..*Nothing was changed\./s);
    expect((await ended).status).toBe(0);
  });

  test("a chat takes a paste as one message, and outlives a cancelled run", async () => {
    const company = await office(undefined, {
      model: () =>
        company.requests.length === 1 ? new Promise(() => {}) : { json: { steps: [], output: "Hello." } },
    });
    const { after, ended } = onTerminal(company, "chat");
    await after(/> /, `Slow${ENTER}`);
    await expect.poll(() => company.requests.length, { timeout: 30_000 }).toBe(1);
    await after(/model: plan/, CTRL_C);
    await after(/was cancelled.*> /s, `One${ENTER}Two${ENTER}`);
    await after(/Hello\..*> /s, CTRL_D);
    expect((await ended).status).toBe(0);
    expect((await company.json("runs")).value).toMatchObject([
      { request: "One\nTwo" },
      { status: "cancelled" },
    ]);
  });
});

test.each([
  [20, 6],
  [41, 10],
  [80, 24],
])("the tree fits %i columns and %i rows, and keeps the failure in sight", (width, height) => {
  const tree = new RunTree();
  const add = (event: object) => tree.add({ at: new Date().toISOString(), agent: "职员", ...event } as any);
  const task = "统计每个仓库的库存 👩‍🔧\n".repeat(9);
  add({ type: "step.started", step: "", parent: null, kind: "agent", label: "总监", task });
  for (let index = 0; index < 300; index++) {
    const step = `仓库${index}`;
    add({ type: "step.started", step, parent: "", kind: "agent", label: step, task });
    add({ type: "step.finished", step, status: index === 170 ? "failed" : "succeeded" });
  }
  const lines = treeLines(tree.root!, { width, height });
  expect(lines.length).toBeLessThanOrEqual(height);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
  expect(lines.join("\n")).toContain("✗ 仓库170");
});
