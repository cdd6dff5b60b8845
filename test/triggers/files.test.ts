import { appendFileSync, mkdirSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { company } from "../company.js";

const watching = (name: string, file: object, inputs: object = { path: {}, size: {} }) =>
  ({
    name,
    on: { file: { settle: "0.2s", ...file } },
    inputs,
    steps: { echo: { template: "Done." } },
  }) as any;
const soon = <T>(look: () => Promise<T>) => expect.poll(look, { timeout: 30_000 });
const seen = async (cadre, n = 0) => (await cadre.triggers())[n].recent.map(({ summary }) => summary).sort();

test("a file is one run, across servers, restarts and pruning, until its content changes", async () => {
  const graphs = [watching("bank", { path: "./inbox/bank-*.csv" })];
  const files = { "inbox/bank-early.CSV": "a", "inbox/other.csv": "b", "inbox/old/bank-1.csv": "c" };
  const { cadre, reopen, dir } = await company({}, { graphs, files });
  const at = (name: string) => join(dir, "inbox", name);
  const services = [await cadre.serve(), await (await reopen()).serve()];
  writeFileSync(at("bank-empty.csv"), "");
  writeFileSync(at("bank-2.csv.part"), "d");
  renameSync(at("bank-2.csv.part"), at("bank-2.csv"));
  await soon(() => seen(cadre)).toEqual(["inbox/bank-2.csv", "inbox/bank-early.CSV"]);
  await soon(() => cadre.runs({ status: "succeeded" })).toHaveLength(2);
  await Promise.all(services.map((service) => service.stop()));
  expect(await cadre.prune({ olderThan: "0s" })).toBe(1);

  utimesSync(at("bank-2.csv"), new Date(), new Date());
  writeFileSync(at("bank-early.CSV"), "corrected");
  await (await reopen()).serve();
  await soon(() => seen(cadre)).toHaveLength(3);
  const [newest, ...older] = await cadre.runs();
  expect([(await cadre.show(newest.id)).inputs, older.length]).toEqual([
    { path: "inbox/bank-early.CSV", size: 9 },
    1,
  ]);
});

test("a file that is still growing starts nothing, though its folder is new", async () => {
  const graphs = [watching("slow", { path: "in/**/*.csv", settle: "1s" })];
  const { cadre, dir } = await company({}, { graphs });
  await cadre.serve();
  mkdirSync(join(dir, "in/a"), { recursive: true });
  let size = 0;
  const writer = setInterval(() => appendFileSync(join(dir, "in/a/big.csv"), `${size++ % 10}`), 50);
  await soon(async () => size).toBeGreaterThan(50);
  clearInterval(writer);
  await soon(() => seen(cadre)).toEqual(["in/a/big.csv"]);
  expect((await cadre.show((await cadre.runs())[0].id)).inputs.size).toBe(size);
});

test("a file that does not fit the inputs is told of once, and listed", async () => {
  const graphs = [watching("typed", { path: "orders.csv" }, { name: { type: "number" } })];
  const { cadre } = await company({}, { graphs, files: { "orders.csv": "a" } });
  const problems: string[] = [];
  await cadre.serve({ onProblem: (message) => problems.push(message) });
  await soon(async () => problems).toEqual([expect.stringContaining("orders.csv did not start typed.")]);
  expect((await cadre.triggers())[0].recent).toMatchObject([{ outcome: "refused" }]);
});
