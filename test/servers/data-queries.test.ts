import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import type { Answer } from "../../src/servers/data/query.js";
import { Workers } from "../../src/servers/data/workers.js";

const dir = mkdtempSync(join(tmpdir(), "cadre-queries-"));
mkdirSync(join(dir, "data"));
writeFileSync(join(dir, "data/stock.csv"), "sku,count\nA1,3\n");
writeFileSync(join(dir, "data/parts.csv"), "sku,name,count\nB2,Bob's Bolt,0\nC3,B2,4\n");
const workers = new Workers();
afterAll(() => {
  workers.close();
  rmSync(dir, { recursive: true, force: true });
});

const answerTo = (sql: string) =>
  workers.run<Answer>({ folder: { dir }, query: { sql } }, new AbortController().signal);
const rowsOf = async (sql: string) => (await answerTo(sql)).rows;

test.each([
  [
    "select * from parts where sku = 'Bob''s Bolt'",
    ["No sku is 'Bob''s Bolt'. Write name = 'Bob''s Bolt' in place of sku = 'Bob''s Bolt'."],
  ],
  [
    "select count(*) from parts p where p.SKU like '%bolt%'",
    ["No sku is '%bolt%'. Write name like '%bolt%' in place of sku like '%bolt%'."],
  ],
  ["select * from parts where sku = 'Nut'", []],
  ["select count from parts where sku = 'B2'", []],
  ["select * from parts where sku = 'B2' and count > 0", []],
])("a query that finds nothing says if it tried the wrong column: %s", async (sql, hints) => {
  expect((await answerTo(sql)).hints).toEqual(hints);
});

test("a column that is sought in the wrong table is pointed to", async () => {
  await expect(rowsOf("select stock.name from stock join parts using (sku)")).rejects.toThrow(
    "Write parts.name in place of stock.name.",
  );
});

test("a query is run whole or refused", async () => {
  await expect(rowsOf("select 1; select 2")).rejects.toThrow("one SELECT statement");
  await expect(rowsOf("select * from stock where sku = ?")).rejects.toThrow("no value");
  expect(await rowsOf("select ';?' as [a;b], x'ff00' as bytes; -- Why?")).toEqual([
    { "a;b": ";?", bytes: "\\xff00" },
  ]);
});

test.runIf(process.platform === "linux")("queries leave no files open behind them", async () => {
  await rowsOf("select * from stock");
  const [worker] = readFileSync(`/proc/${process.pid}/task/${process.pid}/children`, "utf8")
    .match(/\d+/g)
    .filter((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("worker.js"));
  const openFiles = () => readdirSync(`/proc/${worker}/fd`).length;
  const before = openFiles();
  for (let count = 0; count < 20; count++) await rowsOf("select * from stock");
  // The last two queries may not have been cleared up yet.
  expect(openFiles()).toBeLessThan(before + 10);
});
