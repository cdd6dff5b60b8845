import { expect, test } from "vitest";
import { shortened } from "../../src/routines/save/shorten.js";
import { company } from "../company.js";

const refund = {
  name: "refund",
  inputs: { euros: { type: "number" } },
  steps: {
    guard: { if: "inputs.euros > 500", fail: "${{ inputs.euros }} euros is too much." },
    pay: { needs: ["guard"], template: "Paid." },
  },
};

test("a written `fail` step ends the run with its message, only when its `if` holds", async () => {
  const { cadre } = await company({}, { graphs: [refund] });
  expect(await cadre.run({ graph: "refund", inputs: { euros: 600 } })).toMatchObject({
    status: "failed",
    error: { code: "declined", message: expect.stringContaining("600 euros is too much.") },
  });
  expect(await cadre.run({ graph: "refund", inputs: { euros: 5 } })).toMatchObject({ status: "succeeded" });
});

test("a step of no kind is told of `fail`", async () => {
  const graphs = [{ name: "empty", steps: { nothing: { description: "Nothing." } } }];
  await expect(company({}, { graphs })).rejects.toThrow("template, ask, wait, fail.");
});

test("saving does not give a lone `fail` step an agent", () => {
  const outer = { agent: "operations", steps: { stop: { fail: "No." } } };
  expect(shortened(outer)).toEqual(outer);
});
