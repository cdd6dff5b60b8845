import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCadre } from "../../src/index.js";
import { folder } from "../org/folder.js";
import { startService } from "../stand-ins/service.js";

test("a run that keeps killing its process is failed with the cause, and those beside it go on", async () => {
  const hook = await startService(() => ({ body: "ok" }));
  onTestFinished(hook.close);
  const dir = folder({
    "cadre.yaml": `notify: { webhook: "${hook.url}" }`,
    "agents/clerk.md": '---\ndescription: Works.\ntools: ["box.*"]\n---\n',
    "graphs/die.yaml": "steps: { boom: { tool: box.die } }",
    "graphs/slow.yaml": "steps: { work: { tool: box.slow } }",
  });
  const endings = [];
  while (endings.at(-1) !== 0 && endings.length < 8) {
    const child = spawn(process.execPath, [join(import.meta.dirname, "killer.mjs"), dir], {
      stdio: "inherit",
    });
    const [code, signal] = await once(child, "exit");
    endings.push(signal ?? code);
  }
  expect(endings).toEqual(["SIGKILL", "SIGKILL", "SIGKILL", "SIGKILL", 0]);

  const tools = ["box.die", "box.slow"].map((name) => ({
    name,
    description: name,
    readOnly: true,
    run: () => "Mended.",
  }));
  const cadre = await openCadre({ dir, env: {}, tools });
  onTestFinished(() => cadre.close());
  const [beside, killer, after] = await Promise.all(
    ["beside", "killer", "after"].map((id) => cadre.show(id)),
  );
  expect([beside.status, after.status]).toEqual(["succeeded", "succeeded"]);
  expect(killer.error).toMatchObject({ code: "crashed", step: "boom" });
  expect(killer.error.message).toContain("died 4 times in a row while this run was calling box.die");
  expect(hook.requests.map(({ json }) => [json.event, json.runId])).toEqual([["failed", "killer"]]);
  // The time for which no process had the run is no part of any turn at it.
  const events = [];
  for await (const event of cadre.events("killer")) events.push(event);
  const gaps = events.flatMap(({ status, at }: any, index) =>
    status === "interrupted" || status === "queued" ? Date.parse(at) - Date.parse(events[index - 1].at) : [],
  );
  expect(new Set(gaps)).toEqual(new Set([0]));
  expect(await cadre.resume("killer")).toMatchObject({ status: "succeeded", output: "Mended." });
}, 120_000);
