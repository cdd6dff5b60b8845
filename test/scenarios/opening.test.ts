import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { company, plan } from "../company.js";
import { office, skillFiles, textOf } from "./setup.js";

const graphs = [{ name: "say", steps: { say: { template: "Key: hunter2-hunter2" } } }];

test(".cadre is private and ignored by git, also when the store is elsewhere", async () => {
  const { cadre, dir } = await company({}, { graphs, database: "state/runs.db" });
  await cadre.run({ graph: "say" });
  expect(statSync(join(dir, ".cadre")).mode & 0o077).toBe(0);
  expect(readFileSync(join(dir, ".cadre/.gitignore"), "utf8")).toBe("*\n");
});

test("a Cadre that was closed before its first use opens no store", async () => {
  const { cadre, dir } = await company({}, { graphs });
  await cadre.close();
  await expect(cadre.run({ graph: "say" })).rejects.toThrow("has been closed");
  expect(existsSync(join(dir, ".cadre"))).toBe(false);
});

test("a model given in code is the one that is reported, and the key in its headers is a secret", async () => {
  const model = { model: "ollama/qwen3", headers: { Authorization: "Bearer hunter2-hunter2" } };
  const { cadre } = await company({}, { graphs, models: { default: model }, env: { CADRE_MODEL: "other" } });
  expect((await cadre.check()).model).toBe("ollama/qwen3");
  expect((await cadre.run({ graph: "say" })).text).toBe("Key: [secret]");
});

test("a follow-up is told which skill an earlier run used", async () => {
  const { cadre, model } = await office({
    files: skillFiles("count", { "steps.yaml": "steps: { read: { tool: shop.stock } }" }),
    agents: { clerk: { skills: ["count"] } },
    script: { director: [plan([], { output: "Bolts." })] },
  });
  await cadre.run({ agent: "clerk", skill: "count", thread: "t" });
  await cadre.run({ request: "Which was lowest?", thread: "t" });
  expect(textOf(model.requests[0])).toContain("Use the skill count.");
});
