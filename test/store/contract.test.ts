import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { Store } from "../../src/core/store.js";
import { openStore } from "../../src/store/open.js";
import { makePlace, onBothStores, type Place } from "./places.js";
import { answered, effect, event, getCheckpoint, newRun, putCheckpoint, question, started } from "./rows.js";

onBothStores("the store", (kind) => {
  let place: Place;
  let store: Store;
  beforeAll(async () => {
    place = await makePlace(kind);
    store = await openStore(place.options);
  });
  afterAll(async () => {
    await store.close();
    await place.remove();
  });

  test("lists, counts and finds due runs", async () => {
    const runs = [
      newRun("l1", { createdAt: 1, status: "waiting", wakeAt: 50, job: { graph: "g" } }),
      newRun("l2", { createdAt: 2, status: "succeeded", job: { graph: "g" } }),
      newRun("l3", { createdAt: 2, status: "running", job: { request: "x", thread: "t" } }),
      newRun("l4", { createdAt: 4 }),
      newRun("l5", { createdAt: 5, status: "waiting" }),
      newRun("l6", { createdAt: 6, status: "running" }),
    ];
    for (const run of runs) await store.createRun(run, () => "{}");
    await store.claim("l6", "me", 60_000);
    const ids = async (filter?: any) => (await store.listRuns(filter)).map((run) => run.id).join(" ");
    expect(await ids()).toBe("l6 l5 l4 l3 l2 l1");
    expect(await ids({ before: "l4", limit: 2 })).toBe("l3 l2");
    expect(await ids({ before: "l3" })).toBe("l2 l1");
    expect(await ids({ before: "nobody" })).toBe("");
    expect(await ids({ status: "waiting" })).toBe("l5 l1");
    expect(await ids({ graph: "g", status: "succeeded" })).toBe("l2");
    expect(await ids({ thread: "t" })).toBe("l3");
    expect(await store.countRuns()).toEqual({ waiting: 2, succeeded: 1, running: 2, queued: 1 });
    expect(await store.dueRuns(49, 10)).toEqual(["l3", "l4"]);
    expect(await store.dueRuns(50, 2)).toEqual(["l1", "l3"]);
    expect(store.shared).toBe(kind === "postgres");
  });

  test("lists the runs that have an undecided item", async () => {
    for (const id of ["u1", "u2", "u3"]) {
      const lease = await started(store, id, { job: { graph: "asks" } });
      if (id !== "u3") await store.commit(lease, { pending: [question(id, `${id}-q`)] });
    }
    await store.decide("u1", [["u1-q", answered]]);
    expect(await store.listRuns({ graph: "asks", undecided: true })).toMatchObject([{ id: "u2" }]);
  });

  test("makes a run once, with its seed, and asks for a copy once", async () => {
    const copy = vi.fn(() => "the files");
    const run = newRun("new", { copy: "c2", rerunOf: "old", activeMs: 1.5, createdAt: 1_767_600_000_123 });
    expect(await store.createRun(run, copy, { records: [["k", null]], results: [["r1", "[1]"]] })).toBe(true);
    expect(await store.createRun({ ...run, agent: "other" }, copy, { records: [["k", 2]] })).toBe(false);
    await store.createRun({ ...run, id: "new2" }, copy);
    expect(copy).toHaveBeenCalledTimes(1);
    expect(await store.getRun("new")).toEqual({
      ...run,
      seq: 0,
      decisions: 0,
      cancelRequested: false,
      holder: null,
    });
    expect(await store.getCopy("c2")).toBe("the files");
    expect(await store.records("new")).toEqual(new Map([["k", null]]));
    expect(await store.result("new", "r1")).toBe("[1]");
    expect(await store.result("new2", "r1")).toBeUndefined();
    expect(await store.getRun("nobody")).toBeUndefined();
  });

  test("gives a lease only when it is free, has run out or is handed over", async () => {
    const first = await started(store, "lease");
    expect(await store.claim("lease", "second", 60_000)).toBeUndefined();
    expect(await store.claim("lease", "second", 60_000, "third")).toBeUndefined();
    const second = (await store.claim("lease", "second", 60_000, "first"))!;
    expect(second.epoch).toBe(first.epoch + 1);
    expect(await store.renew(first, 60_000)).toBeUndefined();
    expect((await store.getRun("lease"))?.holder).toBe("second");
    expect(await store.renew(second, 0)).toEqual({ decisions: 0, cancelRequested: false });
    expect((await store.getRun("lease"))?.holder).toBeNull();
    const third = (await store.claim("lease", "third", 60_000))!;
    await store.release(third, {});
    await store.renew(third, 60_000);
    expect(await store.claim("lease", "fourth", 60_000)).toEqual({ runId: "lease", epoch: 4 });
    expect(await store.claim("nobody", "me", 1)).toBeUndefined();
  });

  test("a batch is written whole or not at all, whatever is written beside it", async () => {
    const stale = await started(store, "stale");
    const broken = await started(store, "broken");
    const sound = await started(store, "sound");
    await store.claim("stale", "second", 60_000, "first");
    const outcomes = await Promise.allSettled([
      store.commit(sound, { events: [event("sound", 1)], sync: true }),
      store.commit(stale, { events: [event("stale", 1)] }),
      store.release(stale, { events: [event("stale", 1)] }),
      store.commit(broken, { events: [event("broken", 1)], results: [["r1", null as any]] }),
    ]);
    expect(outcomes.map((o: any) => o.reason?.code)).toEqual([
      undefined,
      "lease_lost",
      "lease_lost",
      "store_failed",
    ]);
    expect(await store.events("sound")).toHaveLength(1);
    expect([...(await store.events("stale")), ...(await store.events("broken"))]).toEqual([]);
  });

  test("overwrites records and effects, keeps results and questions, and can repeat a commit", async () => {
    const lease = await started(store, "b");
    const events = Array.from({ length: 40 }, (_, index) => event("b", index + 1));
    await store.commit(lease, {
      records: [["k", 1]],
      results: [["r1", "1"]],
      effects: [effect("z"), effect("a"), effect("z", { sent: 2 })],
      pending: [question("b", "q2"), question("b", "q1")],
      state: { wakeAt: 7, output: "r1" },
    });
    const done = effect("z", { status: "done", result: { id: "r1", files: [] } });
    const error = { code: "internal", message: "Oh." } as const;
    for (let time = 0; time < 2; time++) {
      await store.commit(lease, {
        events,
        records: [
          ["k", 2],
          ["k", 3],
        ],
        results: [["r1", "2"]],
        effects: [done],
        pending: [question("b", "q2", "Changed?")],
        state: { status: "failed", wakeAt: null, error },
      });
    }
    expect(await store.events("b")).toEqual(events);
    expect(await store.events("b", 10, 2)).toEqual(events.slice(10, 12));
    expect((await store.records("b")).get("k")).toBe(3);
    expect(await store.result("b", "r1")).toBe("1");
    expect(await store.effects("b")).toEqual([done, effect("a")]);
    expect(await store.pending("b")).toEqual([question("b", "q2"), question("b", "q1")]);
    expect(await store.getRun("b")).toMatchObject({
      seq: 40,
      status: "failed",
      wakeAt: null,
      output: "r1",
      error,
    });
  });

  test("decides all or none, and a driver that leaves cannot miss it", async () => {
    const lease = await started(store, "d");
    const waiting = { state: { status: "waiting" as const } };
    await store.commit(lease, {
      pending: [question("d", "d1"), question("d", "d2")],
      state: { status: "running" },
    });
    expect(await store.decide("l1", [["d1", answered]])).toBe(false);
    expect(await store.decide("d", [["d1", answered]])).toBe(true);
    expect(
      await store.decide("d", [
        ["d2", answered],
        ["d1", answered],
      ]),
    ).toBe(false);
    expect(await store.findPending("d1")).toEqual({ ...question("d", "d1"), decided: answered });
    expect(await store.findPending("d2")).toEqual(question("d", "d2"));
    expect(await store.release(lease, waiting, 0)).toBe(false);
    expect(await store.getRun("d")).toMatchObject({ status: "running", holder: "first", decisions: 1 });
    expect(await store.release(lease, waiting, 1)).toBe(true);
    await store.decide("d", [["d2", answered]]);
    expect(await store.release(lease, waiting, 1)).toBe(true);
    expect(await store.getRun("d")).toMatchObject({ status: "queued", holder: null, decisions: 2 });
  });

  test("a request to cancel stands until the run ends", async () => {
    const lease = await started(store, "c");
    await store.requestCancel("c");
    expect(await store.release(lease, { state: { status: "waiting" } }, 0)).toBe(false);
    await store.release(lease, { state: { status: "queued" } });
    const next = (await store.claim("c", "second", 60_000))!;
    expect((await store.renew(next, 60_000))?.cancelRequested).toBe(true);
    await store.release(next, { state: { status: "cancelled" } });
    await store.requestCancel("c");
    expect((await store.getRun("c"))?.cancelRequested).toBe(false);
  });

  test("a once key of any length passes on only while it is unfinished", async () => {
    const key = Array.from({ length: 3000 }, (_, index) => (index * 7919).toString(36)).join("");
    const [a, b] = [
      { runId: "oa", step: "s" },
      { runId: "ob", step: "s" },
    ];
    const held = await store.claimOnce(key, a);
    expect(await store.claimOnce(key, b)).toEqual({ ...a, done: false });
    expect(await store.claimOnce(key, b, { ...held, step: "other" })).toEqual(held);
    const taken = await store.claimOnce(key, b, held);
    expect(taken).toEqual({ ...b, done: false });
    await store.commit(await started(store, "ob"), { onceDone: [key] });
    expect(await store.claimOnce(key, a, taken)).toEqual({ ...b, done: true });
  });

  test("swaps a document only if it is as expected, in any order of fields", async () => {
    const { documents } = store;
    expect(await documents.swap("s", "k", { a: 1 }, {})).toBe(false);
    expect(await documents.swap("s", "k", undefined, { a: 1, b: 2 })).toBe(true);
    expect(await documents.swap("s", "k", undefined, {})).toBe(false);
    expect(await documents.swap("s", "k", { a: 1 }, {})).toBe(false);
    expect(await documents.swap("s", "k", { b: 2, a: 1 }, { a: 3 })).toBe(true);
    expect(await documents.get("s", "k")).toEqual({ a: 3 });
    expect(await documents.get("other", "k")).toBeUndefined();
    expect([await documents.delete("s", "k"), await documents.delete("s", "k")]).toEqual([true, false]);
  });

  test("keeps any text as it was given", async () => {
    const text = "a\0b\x01000000 \ud800 \udfff \ud7ff00d800 😀 \u{10ffff} \\u0000 '?' cadre.runs";
    const run = newRun("text", { copy: "odd", agent: text, job: { request: text, graph: text } });
    await store.createRun(run, () => text);
    const events = [{ ...event("text", 1, text), step: text }];
    const lease = (await store.claim("text", "me", 60_000))!;
    await store.commit(lease, { events, records: [[text, text]], results: [[text, text]] });
    await putCheckpoint(store, "text", text);
    expect(await store.listRuns({ graph: text })).toMatchObject([run]);
    expect(await store.getCopy("odd")).toBe(text);
    expect(await store.events("text")).toEqual(events);
    expect(await store.records("text", "a\0")).toEqual(new Map([[text, text]]));
    expect(await store.records("text", "A")).toEqual(new Map());
    expect(await store.result("text", text)).toBe(text);
    expect((await getCheckpoint(store, "text"))?.checkpoint.channel_values).toEqual({ note: text });
  });

  test("orders keys and matches prefixes by code point", async () => {
    const letters = [..."\0\x01\x02aB_%0é\ud7ff\uffff😀\u{10fffe}\u{10ffff}", "\ud800"];
    const word = fc.string({ unit: fc.constantFrom(...letters), maxLength: 3 });
    const points = (key: string) =>
      [...key].map((c) => c.codePointAt(0)!.toString(16).padStart(6, "0")).join("");
    const keys = [...new Set(fc.sample(word, { seed: 1, numRuns: 300 }))];
    await Promise.all(keys.map((key) => store.documents.put("order", key, { key })));
    keys.sort((a, b) => (points(a) < points(b) ? -1 : 1));
    for (const prefix of ["", ...letters]) {
      const expected = keys
        .filter((key) => points(key).startsWith(points(prefix)))
        .map((key) => [key, { key }]);
      expect(await store.documents.list("order", { prefix })).toEqual(expected);
      expect(await store.documents.list("order", { prefix, reverse: true, limit: 2 })).toEqual(
        expected.reverse().slice(0, 2),
      );
    }
  });
});
