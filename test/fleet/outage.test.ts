import { expect, test, vi } from "vitest";
import { CadreError } from "../../src/core/errors.js";
import { company } from "../company.js";

const claim = vi.hoisted(() => vi.fn());

vi.mock("../../src/store/once.js", async (original) => {
  const once: any = await original();
  const onceKeys = (db) => {
    const keys = once.onceKeys(db);
    return { ...keys, claimOnce: claim.mockImplementation(keys.claimOnce) };
  };
  return { ...once, onceKeys };
});

test("a store that is away when a step reads it fails no run: the next driver carries it on", async () => {
  const files = {
    "graphs/count.yaml": "steps: { count: { agent: operations/clerk, task: Count., once: count } }",
  };
  const { cadre } = await company({ clerk: ["Counted."] }, { files });
  claim.mockRejectedValueOnce(new CadreError("store_failed", "The store is away.", { transient: true }));

  await expect(cadre.run({ graph: "count", id: "one" })).rejects.toMatchObject({ code: "store_failed" });
  expect(await cadre.resume("one")).toMatchObject({ status: "succeeded", output: "Counted." });
});
