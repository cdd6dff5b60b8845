import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.js";
import { makePlace, onBothStores } from "./places.js";
import { answered, effect, event, getCheckpoint, newRun, question, started } from "./rows.js";

async function emptyPlace(kind: "sqlite" | "postgres" = "sqlite") {
  const place = await makePlace(kind);
  onTestFinished(place.remove);
  return place;
}

const refusal = (pattern: RegExp) => ({
  code: "store_failed",
  transient: false,
  message: expect.stringMatching(pattern),
});

test("by default the store is in a private folder that git ignores", async () => {
  const { dir } = (await emptyPlace()).options;
  await (await openStore({ dir })).close();
  expect(readdirSync(join(dir, ".cadre")).sort()).toEqual([".gitignore", "cadre.db"]);
  expect(readFileSync(join(dir, ".cadre/.gitignore"), "utf8")).toBe("*\n");
  expect(statSync(join(dir, ".cadre")).mode & 0o777).toBe(0o700);
});

test("a store in memory writes no file", async () => {
  const { dir } = (await emptyPlace()).options;
  const store = await openStore({ dir, database: ":memory:" });
  await started(store, "a");
  expect(await store.prune({ before: Infinity, keep: 0 })).toBe(0);
  await store.close();
  expect(readdirSync(dir)).toEqual([]);
});

test("two stores in one process write to one file, and closing loses no write", async () => {
  const { options } = await emptyPlace();
  const [a, b] = await Promise.all([openStore(options), openStore(options)]);
  await Promise.all([started(a, "a"), started(b, "b")]);
  await Promise.all([a.createRun(newRun("last"), () => "{}"), a.close()]);
  expect(await b.countRuns()).toEqual({ queued: 3 });
  await b.close();
  await expect(b.getRun("a")).rejects.toMatchObject(refusal(/not open/));
});

test("a file that is no database is named and left as it is", async () => {
  const { options } = await emptyPlace();
  const file = join(options.dir, options.database);
  writeFileSync(file, "name,stock\n".repeat(100));
  await expect(openStore(options)).rejects.toMatchObject(
    refusal(/store\.db: file is not a database.*backup/),
  );
  expect(readFileSync(file, "utf8")).toBe("name,stock\n".repeat(100));
});

test("a folder that cannot be made is named", async () => {
  const { dir } = (await emptyPlace()).options;
  writeFileSync(join(dir, ".cadre"), "");
  await expect(openStore({ dir })).rejects.toMatchObject(refusal(/\.cadre.*can be written to/));
});

test.each([
  "mysql://ada:hunter2@/shop",
  "postgres//ada:hunter2@/shop",
  "ada:hunter2@/shop",
  "user=ada password=hunter2",
  "postgres://ada:hunter2/x@/shop",
])("%s is refused without being repeated", async (database) => {
  const { dir } = (await emptyPlace()).options;
  const error = await openStore({ dir, database }).catch((error) => error);
  expect(error).toMatchObject(refusal(/postgres:\/\//));
  expect(error.message).not.toContain("hunter2");
  expect(readdirSync(dir)).toEqual([]);
});

onBothStores("formats", (kind) => {
  test.each([1, 2])("a store of format %d opens whole, and its run can go on", async (format) => {
    const place = await emptyPlace(kind);
    await place.sql(readFileSync(new URL(`format-${format}.${kind}.sql`, import.meta.url), "utf8"));
    const store = await openStore(place.options);
    const run = newRun("old", { status: "queued", job: { graph: "weekly" } });
    expect(await store.listRuns()).toEqual([
      { ...run, seq: 1, decisions: 1, cancelRequested: false, holder: null },
    ]);
    expect(await store.getCopy("copy-1")).toBe("{}");
    expect(await store.events("old")).toEqual([event("old", 1)]);
    expect(await store.records("old")).toEqual(new Map([["stock\ud800", { rows: 2 }]]));
    expect(await store.result("old", "r1")).toBe("[1,2]");
    expect(await store.effects("old")).toEqual([effect("e1")]);
    expect(await store.pending("old")).toEqual([{ ...question("old", "q1"), decided: answered }]);
    expect(await store.claimOnce("invoice-7", { runId: "new", step: "s" })).toEqual({
      runId: "old",
      step: "send",
      done: true,
    });
    expect(await store.documents.list("memory")).toEqual([["ada", { likes: "tables" }]]);
    expect(await getCheckpoint(store, "old")).toMatchObject({
      checkpoint: { channel_values: { note: "half way" } },
      pendingWrites: [["task", "note", "half way"]],
    });
    expect(await store.claim("old", "me", 1000)).toEqual({ runId: "old", epoch: 2 });
    expect(await started(store, "new")).toEqual({ runId: "new", epoch: 1 });
    await store.close();
  });

  test("a store from a newer release is refused", async () => {
    const place = await emptyPlace(kind);
    await (await openStore(place.options)).close();
    await place.sql("INSERT INTO cadre.format VALUES (999)");
    await expect(openStore(place.options)).rejects.toMatchObject(
      refusal(/newer release.*format 999.*Upgrade/),
    );
  });
});
