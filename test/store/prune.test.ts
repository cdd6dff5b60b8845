import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import type { Store } from "../../src/core/store.js";
import { openStore } from "../../src/store/open.js";
import { makePlace, onBothStores } from "./places.js";
import { effect, event, getCheckpoint, newRun, putCheckpoint, question, started } from "./rows.js";

const ended = { status: "succeeded", finishedAt: 2000 } as const;
const bulk = createHash("shake256", { outputLength: 3000 }).update("does not compress").digest("base64");

async function finishedRun(store: Store, id: string) {
  const lease = await started(store, id, { copy: "old" });
  await putCheckpoint(store, id, "note");
  await store.release(lease, {
    events: [event(id, 1)],
    records: [["k", 1]],
    results: [["r1", JSON.stringify(bulk)]],
    effects: [effect("e")],
    pending: [question(id, id)],
    onceDone: [id],
    state: ended,
  });
}

onBothStores("prune", (kind) => {
  async function emptyStore() {
    const place = await makePlace(kind);
    const store = await openStore(place.options);
    onTestFinished(() => store.close().then(place.remove));
    return { place, store };
  }

  test("gives back the space of 1,000 runs, and keeps a waiting run and once keys", async () => {
    const { place, store } = await emptyStore();
    const waiting = { events: [event("waits", 1)], state: { status: "waiting" as const } };
    await store.release(await started(store, "waits"), waiting);
    await putCheckpoint(store, "waits", "kept");
    await Promise.all(Array.from({ length: 1000 }, (_, index) => finishedRun(store, `run${index}`)));
    const full = await place.bytes();

    expect(await store.prune({ before: 3000, keep: 0 })).toBe(1000);

    // PostgreSQL keeps emptied index pages for the rows that come next.
    expect(await place.bytes()).toBeLessThan(full / (kind === "sqlite" ? 10 : 3));
    for (const table of ["records", "results", "effects", "pending"]) {
      expect(await place.sql(`SELECT run FROM cadre.${table}`)).toEqual([]);
    }
    expect(await place.sql("SELECT seq FROM cadre.events")).toHaveLength(1);
    expect(await store.events("waits")).toEqual(waiting.events);
    for (const table of ["checkpoints", kind === "sqlite" ? "writes" : "checkpoint_writes"]) {
      expect(await place.sql(`SELECT thread_id FROM cadre.${table}`)).toEqual([{ thread_id: "waits" }]);
    }
    expect((await getCheckpoint(store, "waits"))?.checkpoint.channel_values).toEqual({ note: "kept" });
    expect([await store.getCopy("old"), await store.getCopy("copy-1")]).toEqual([undefined, "{}"]);
    expect((await store.claimOnce("run7", { runId: "later", step: "s" })).done).toBe(true);
  });

  test("keeps the runs that something still needs", async () => {
    const { store } = await emptyStore();
    const failed = { ...ended, status: "failed" } as const;
    const add = (id: string, fields: object) =>
      store.createRun(newRun(id, { ...ended, ...fields }), () => "{}");
    await add("earlier-success", { job: { graph: "g" } });
    await add("last-success", { job: { graph: "g" } });
    await add("later-failure", { job: { graph: "g" }, ...failed });
    await add("once-without-effect", failed);
    await store.claimOnce("a", { runId: "once-without-effect", step: "s" });
    await store.release(await started(store, "once-with-effect"), { effects: [effect("e")], state: failed });
    await store.claimOnce("b", { runId: "once-with-effect", step: "s" });
    await started(store, "being-resumed", failed);
    await add("newest-old", {});
    await add("recent", { finishedAt: 3000 });

    expect(await store.prune({ before: 3000, keep: 1 })).toBe(3);
    const kept = (await store.listRuns()).map((run) => run.id);
    expect(kept).toEqual(["recent", "newest-old", "being-resumed", "once-with-effect", "last-success"]);
  });
});
