import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { call, company } from "../company.js";
import { load } from "../org/folder.js";
import { lesson } from "./shop.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const cli = (dir: string, ...args: string[]) =>
  new Promise<any>((resolve) =>
    execFile(process.execPath, [MAIN, "--dir", dir, ...args], { env: {} }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );

const files = {
  "agents/clerk.md": '---\ndescription: Keeps notes.\ntools: ["files.*"]\nmemory: agent\n---\n',
  "notes/a.txt": "First.",
  "notes/b.txt": "Second.",
};

it("accepts a draft from the command line, and the employee cannot then rewrite the skill", async () => {
  const inputs = [{ name: "path", description: "The note.", value: "notes/a.txt" }];
  const path = "skills/read-note/steps.yaml";
  const { cadre, dir } = await company(
    {
      clerk: [
        call("files.read", { path: "notes/a.txt" }),
        "${{ results.r1 }}",
        lesson({ name: "read-note", inputs }),
        call("files.write", { path, content: "steps: {}" }),
        "Done.",
      ],
    },
    { files, agents: undefined },
  );
  const { id } = await cadre.skills.draft((await cadre.run("Read note a.")).id);
  expect(await cli(dir, "learn", "--show", id)).toMatchObject({
    stdout: expect.stringContaining(`+++ b/${path}`),
    stderr: expect.stringContaining(`cadre learn --accept ${id}`),
  });
  expect((await cli(dir, "learn", "--accept", id)).stdout).toContain(`Wrote ${path}`);
  await cadre.reload();
  expect((await cadre.run({ skill: "read-note", inputs: { path: "notes/b.txt" } })).text).toContain(
    "Second.",
  );

  const accepted = readFileSync(join(dir, path), "utf8");
  expect((await cadre.run({ request: "Improve your skill.", yes: true })).error?.message).toContain(
    "read-only",
  );
  expect(readFileSync(join(dir, path), "utf8")).toBe(accepted);
}, 60_000);

it("looks after memory from the command line", async () => {
  const { cadre, dir } = await company({}, { files, agents: undefined });
  const { id } = JSON.parse(
    (await cli(dir, "memory", "add", "In euros.", "--agent", "clerk", "--json")).stdout,
  );
  await cli(dir, "memory", "edit", id, "In", "yuan.");
  expect((await cli(dir, "memory")).stdout).toMatch(/In yuan\.\n +clerk .* added by a person/);
  expect((await cli(dir, "memory", "delete", id)).status).toBe(0);
  expect(await cadre.memory.list()).toEqual([]);
}, 60_000);

it("loads the examples of the memory page", async () => {
  const page = readFileSync(new URL("../../docs/memory.md", import.meta.url), "utf8");
  const block = (kind: string) => page.split(`\`\`\`${kind}\n`)[1].split("```")[0];
  const { organisation, warnings } = await load({
    ...files,
    "agents/director.md": block("markdown"),
    "cadre.yaml": block("yaml"),
  });
  expect([organisation.agents.director.memory, warnings]).toEqual(["organisation", []]);
});
