import { expect, onTestFinished, test, vi } from "vitest";
import { CadreError } from "../../src/core/errors.js";
import { ScopedSaver } from "../../src/units/graph.js";
import { company } from "../company.js";

test("a store that is away when a step reads it fails no run: the next driver carries it on", async () => {
  const files = { "graphs/count.yaml": "steps: { count: { agent: operations/clerk, task: Count. } }" };
  const { cadre } = await company({ clerk: ["Counted."] }, { files });
  const away = new CadreError("store_failed", "The store is away.", { transient: true });
  const read = vi.spyOn(ScopedSaver.prototype, "getTuple").mockRejectedValueOnce(away);
  onTestFinished(() => read.mockRestore());

  await expect(cadre.run({ graph: "count", id: "one" })).rejects.toMatchObject({ code: "store_failed" });
  expect(await cadre.resume("one")).toMatchObject({ status: "succeeded", output: "Counted." });
});
