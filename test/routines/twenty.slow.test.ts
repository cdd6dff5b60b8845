// Twenty requests that a large model planned and compiled, each run on three later days. `record.mjs` made the replies.
import { expect, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { folder } from "../org/folder.js";
import { booksOn, CASES, faultsOf, trial } from "./firm.mjs";
import { replaying, repliesFor } from "./replies.mjs";

/** Their first runs left a branch untaken. It cannot be proven, so an agent plans it on the days that need it. */
const WITH_A_TASK = ["either-way", "big-debt"];

test.each(Object.keys(CASES))(
  "%s is right on three later days",
  async (id) => {
    const { phases } = repliesFor(id);
    const modelFor = (phase) =>
      replaying(phase, phases[phase] ?? [], ({ agent, purpose }) => {
        throw new Error(`No ${purpose} reply by ${agent} is recorded for ${phase}.`);
      });
    const { firstFaults, input, later } = await trial(id, { openCadre, dir: folder({}), modelFor });
    expect(firstFaults).toEqual([]);
    expect(input !== undefined).toBe("name" in CASES[id]);
    expect(later.map(({ error, faults }) => error ?? faults)).toEqual([[], [], []]);
    expect(later.some(({ plans }) => plans > 0)).toBe(WITH_A_TASK.includes(id));
  },
  300_000,
);

test("the judge of those runs finds a row that was left out, a stale name and a wrong sum", () => {
  const books = booksOn(3);
  const mailed = (to, body) => ({ text: "Sent.", effects: [{ args: { to, body } }] });
  expect(faultsOf(mailed("tidewater@example.net", "621.25"), CASES.underpaid.right(books), [])).toEqual([
    expect.stringContaining("and not to"),
  ]);
  expect(
    faultsOf(mailed("li@example.com", "Kestrel: 1"), CASES["zh-total"].right(books), ["Kestrel"]),
  ).toEqual(["it says Kestrel", expect.stringContaining("was not told")]);
});
