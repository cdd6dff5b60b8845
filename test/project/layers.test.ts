import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SRC = fileURLToPath(new URL("../../src", import.meta.url));

/** From the top down. A part may import from its own row and from those below it. */
const LAYERS = [
  ["cli"],
  ["http", "console", "mcp", "eval"],
  ["index.ts", "testing.ts"],
  ["cadre.ts"],
  ["api.ts", "triggers", "notices", "routines"],
  ["fleet", "monitoring"],
  ["embed"],
  ["runs"],
  ["units"],
  ["memory"],
  ["effects"],
  ["tools"],
  ["journal"],
  ["models"],
  ["store"],
  ["org"],
  ["core"],
  ["servers"],
];

const rank = (part: string) => LAYERS.findIndex((row) => row.includes(part));
const partOf = (path: string) => relative(SRC, path).split(sep)[0].replace(/\.js$/, ".ts");

const imports = (readdirSync(SRC, { recursive: true }) as string[])
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    [...readFileSync(join(SRC, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(
      ([, target]) => ({
        line: `${file} imports ${target}`,
        from: partOf(join(SRC, file)),
        to: partOf(join(SRC, dirname(file), target)),
      }),
    ),
  );

const offenders = (wrong: (from: string, to: string) => boolean) =>
  imports.filter(({ from, to }) => wrong(from, to)).map(({ line }) => line);

test("gives every part of the source a layer", () => {
  expect(readdirSync(SRC).filter((part) => rank(part) < 0)).toEqual([]);
  expect(imports.length).toBeGreaterThan(500);
});

test("points every import down", () => {
  expect(offenders((from, to) => rank(to) < rank(from))).toEqual([]);
});

test("lets the ways in reach the engine through the public API only", () => {
  const inner = (part: string) =>
    part !== "api.ts" && rank(part) > rank("cadre.ts") && rank(part) < rank("core");
  // A file of cases is read, and its faults placed, in the same way as the organisation's own files.
  const readsFiles = (from: string, to: string) => from === "eval" && to === "org";
  const reachesIn = (from: string, to: string) => rank(from) < rank("index.ts") && inner(to);
  expect(offenders((from, to) => reachesIn(from, to) && !readsFiles(from, to))).toEqual([]);
});
