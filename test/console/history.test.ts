import { expect, test } from "vitest";
import { History } from "../../src/console/run/history.js";

test("time bars leave out the time for which the run was parked", () => {
  const history = new History();
  const add = (ms: number, event: object) =>
    history.add({ at: new Date(ms).toISOString(), step: "", ...event } as any);
  const start = { type: "step.started", parent: null, kind: "agent", label: "director" };
  add(1000, { type: "run.started" });
  add(1100, start);
  add(1500, { type: "run.finished", status: "waiting" });
  expect(history.worked(50_000)).toBe(500);
  add(90_000, { type: "run.started" });
  add(90_000, start);
  add(90_200, { type: "step.finished", status: "succeeded" });
  expect(history.span(history.tree.root!)).toEqual({ start: 100, length: 600 });
});
