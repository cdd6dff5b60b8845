import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { bash, maker, skillWith } from "./maker.js";

vi.mock("../../src/servers/sandbox.js", async (real) => ({
  ...(await real<object>()),
  sandboxWorks: () => false,
}));

const files = {
  "in.txt": "in",
  ...skillWith("make", { "scripts/make.sh": "#!/bin/sh\ncat in.txt > out.txt" }),
};
const open = (more = {}) =>
  maker([bash("scripts/make.sh")], { ...files, ...more }, "tools: Bash\nskills: [make]");

test("with no sandbox, check says so and a command is refused", async () => {
  const { cadre } = await open();
  expect((await cadre.check()).warnings).toEqual([expect.stringContaining("make lacks a sandbox")]);
  expect((await cadre.run("Go.")).error?.code).toBe("script_untrusted");
});

test("with no sandbox, a trusted skill's command asks, and then runs in a copy", async () => {
  const { cadre } = await open({ "cadre.yaml": "scripts: { trust: [make] }" });
  const { id, pending } = await cadre.run("Go.");
  await cadre.decide(pending[0].id, { action: "approve" });
  const run = await cadre.resume(id);
  expect(run.files.map((file) => [file.includes(".cadre"), readFileSync(file, "utf8")])).toEqual([
    [true, "in"],
  ]);
});
