import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { ends, eventually, office } from "../schedule/office.js";
import { commandsIn } from "./office.js";

const PATIENCE_MS = 240_000;
const asking = { permissions: {}, on: { schedule: [{ cron: "0 8 1 1 *" }] } };

test(
  "with a typo in a graph, a server's runs and schedules can still be seen and stopped",
  async () => {
    const { cadre, dir } = await office(asking);
    const [first] = (await cadre.run({ graph: "digest", id: "first" })).pending;
    await cadre.run({ graph: "digest", id: "second" });
    const service = await cadre.serve({ onProblem() {} });
    writeFileSync(join(dir, "graphs/other.yaml"), "stpes: {}\n");
    await eventually(() => expect(service.problem).toBeDefined());

    const { json } = commandsIn(dir);
    const [listed, approved, cancelled, paused, mistyped] = await Promise.all([
      json("runs"),
      json("approve", first.id),
      json("cancel", "second"),
      json("schedules", "pause", "digest"),
      json("schedules", "pause", "digets"),
    ]);
    expect(listed).toMatchObject({ status: 0, value: [{ id: "second" }, { id: "first" }] });
    expect(listed.stderr).toContain('There is no key "stpes"');
    expect(cancelled).toMatchObject({ status: 0, value: { status: "cancelled" } });
    expect([approved.status, paused.status, mistyped.status]).toEqual([2, 0, 2]);
    expect(await cadre.schedules()).toMatchObject([{ graph: "digest", paused: {} }]);
    expect((await json("reject", first.id)).value.decisions).toMatchObject([{ action: "reject" }]);
    await ends(cadre, "first", "failed");
  },
  PATIENCE_MS,
);

test("a cadre.yaml that cannot be read still gives its store, and starts nothing", async () => {
  const { cadre, dir } = await office(asking);
  const { id } = await cadre.run({ graph: "digest" });
  const open = (text: string) => {
    writeFileSync(join(dir, "cadre.yaml"), text);
    return openCadre({ dir, env: {}, onFault() {} });
  };
  const broken = await open("database: .cadre/cadre.db\npermissions: [\n");
  onTestFinished(() => broken.close());
  const refused = [
    () => broken.resume(id),
    () => broken.run("Go."),
    () => broken.serve(),
    () => broken.check(),
  ];
  for (const call of refused) await expect(call()).rejects.toMatchObject({ code: "invalid_files" });
  expect((await broken.cancel(id)).status).toBe("cancelled");
  await expect(open("database: [runs.db\n")).rejects.toThrow("name the store in CADRE_DATABASE_URL");
});
