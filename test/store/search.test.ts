import { expect, onTestFinished, test } from "vitest";
import type { RunFilter } from "../../src/core/store.js";
import { openStore } from "../../src/store/open.js";
import { makePlace, onBothStores } from "./places.js";
import { answered, newRun, question, started } from "./rows.js";

onBothStores("finding runs", (kind) => {
  async function open() {
    const place = await makePlace(kind);
    const store = await openStore(place.options);
    onTestFinished(() => store.close().then(place.remove));
    const ids = async (filter: RunFilter) => (await store.listRuns(filter)).map(({ id }) => id).join(" ");
    return { store, place, ids };
  }

  test("by the beginnings of words, in any case and script, and by time", async () => {
    const { store, ids } = await open();
    const jobs = [
      { request: "Chase Müller's INVOICES, 100%." },
      { graph: "month-end", inputs: { to: "bo@acme.example", note: "One\ninvoice" } },
      { request: "请查一下逾期发票。" },
    ];
    for (const [n, job] of jobs.entries())
      await store.createRun(newRun(`r${n}`, { job, createdAt: n }), () => "{}");
    const found = {
      invoice: "r1 r0",
      "muller invoice": "r0",
      "bo@acme": "r1",
      "month-end": "r1",
      发票: "r2",
      票: "r2",
    };
    for (const [q, wanted] of Object.entries({
      ...found,
      r2: "r2",
      voice: "",
      票发: "",
      "%": "",
      " ": "r2 r1 r0",
    }))
      expect(await ids({ q }), q).toBe(wanted);
    expect(await ids({ q: "invoice", before: "r1" })).toBe("r0");
    expect([await ids({ from: 1 }), await ids({ q: "invoice", to: 0 })]).toEqual(["r2 r1", "r0"]);
  });

  test("by an answer that came after the last search, and no longer once it is pruned", async () => {
    const { store, place, ids } = await open();
    const lease = await started(store, "r");
    expect([await ids({ q: "stock" }), await ids({ q: "webcam" })]).toEqual(["r", ""]);
    const state = { status: "succeeded", finishedAt: 2000, output: "a" } as const;
    await store.release(lease, { results: [["a", JSON.stringify({ output: "Low:\nWebcams" })]], state });
    expect([await ids({ q: "stock webcam" }), await ids({ q: "output" })]).toEqual(["r", ""]);
    await store.prune({ before: 3000, keep: 0 });
    expect(await place.sql("SELECT word FROM cadre.words")).toEqual([]);
  });

  test("by a word that most of them have", async () => {
    const { store, ids } = await open();
    const job = (n: number) => ({ request: n % 100 === 99 ? "Other" : `Common word${n}` });
    await Promise.all(
      Array.from({ length: 600 }, (_, n) =>
        store.createRun(newRun(`r${n}`, { job: job(n), createdAt: n }), () => "{}"),
      ),
    );
    expect([await ids({ q: "common", limit: 2 }), await ids({ q: "common word345" })]).toEqual([
      "r598 r597",
      "r345",
    ]);
  });

  test("that wait for a person", async () => {
    const { store } = await open();
    for (const [id, status] of [
      ["open", "waiting"],
      ["over", "cancelled"],
    ] as const) {
      const pending = [question(id, `${id}1`), question(id, `${id}2`)];
      await store.release(await started(store, id), {
        pending,
        records: [["!note", { id }]],
        state: { status },
      });
    }
    await store.decide("open", [["open1", answered]]);
    expect(await store.undecided("!note")).toMatchObject([
      { row: { id: "open", status: "queued" }, record: { id: "open" }, items: [{ id: "open2" }] },
    ]);
  });
});
