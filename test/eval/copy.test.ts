import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { onCopy } from "../../src/eval/copy.js";
import { folder } from "../org/folder.js";

test("a case's copy has the skills' packages, and nothing else that runs have left", async () => {
  const dir = folder({ ".cadre/packages/time/package.json": "{}", ".cadre/cadre.db": "" });
  const list = async (copy: string) =>
    [".cadre", ".cadre/packages"].map((path) => readdirSync(join(copy, path)));
  expect(await onCopy(dir, [], list)).toEqual([[".gitignore", "packages"], ["time"]]);
  expect(readdirSync(join(dir, ".cadre/packages"))).toEqual(["time"]);
});
