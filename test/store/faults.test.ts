import { rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/servers/sqlite.js";
import { openStore } from "../../src/store/open.js";
import { eventually, office, SEND } from "../schedule/office.js";
import { makePlace } from "./places.js";
import { putCheckpoint } from "./rows.js";

const fileIn = (dir) => join(dir, ".cadre/cadre.db");

function lock(file) {
  const other = connect(file);
  other.exec("BEGIN IMMEDIATE");
  return () => other.exec("ROLLBACK");
}

test("writes wait for a lock, in order, while the process and its reads go on", async () => {
  const { options, remove } = await makePlace("sqlite");
  onTestFinished(remove);
  const store = await openStore(options);
  const unlock = lock(join(options.dir, options.database));
  const writes = [store.documents.put("c", "k", { n: 1 }), putCheckpoint(store, "a", "note")];
  await sleep(50);
  writes.push(store.documents.put("c", "k", { n: 2 }));
  expect(await store.documents.get("c", "k")).toBeUndefined();
  unlock();
  await Promise.all(writes);
  expect(await store.documents.get("c", "k")).toEqual({ n: 2 });
  await store.close();
});

test("a server is not ready while its store is locked, and says why", async () => {
  const { cadre, dir } = await office();
  const service = await cadre.serve();
  const unlock = lock(fileIn(dir));
  await eventually(async () => expect(await service.hindrance()).toMatch(/locked/));
  unlock();
  await eventually(async () => expect(await service.ready()).toBe(true));
});

test("a store that was cut to zero bytes is not taken for a new one", async () => {
  const { cadre, reopen, dir, sent } = await office({ steps: { send: { ...SEND, once: "invoice-7" } } });
  await cadre.run({ graph: "digest" });
  await cadre.close();
  truncateSync(fileIn(dir));
  await expect((await reopen()).run({ graph: "digest" })).rejects.toThrow(/cut to zero bytes.*backup/);
  expect([sent.length, statSync(fileIn(dir)).size]).toEqual([1, 0]);
});

test("a file that was made empty for the store becomes one", async () => {
  const { options, remove } = await makePlace("sqlite");
  onTestFinished(remove);
  writeFileSync(join(options.dir, options.database), "", { flag: "wx" });
  const store = await openStore(options);
  expect(await store.countRuns()).toEqual({});
  await store.close();
});

test.each([
  ["cut to zero bytes", truncateSync],
  ["deleted", rmSync],
])("a store that is %s under a server stops all writes, and people are told once", async (_, spoil) => {
  const { cadre, dir, sent, notices } = await office();
  const service = await cadre.serve({ onProblem() {} });
  spoil(fileIn(dir));
  await expect(cadre.run({ graph: "digest" })).rejects.toThrow(/emptied or deleted/);
  expect([await service.ready(), sent]).toEqual([false, []]);
  await eventually(() => expect(notices()).toHaveLength(1));
  expect(notices()[0]).toMatchObject({ event: "failed", error: { code: "store_failed" } });
});
