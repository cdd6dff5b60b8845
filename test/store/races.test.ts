import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Store } from "../../src/core/store.js";
import { openStore } from "../../src/store/open.js";
import { makePlace, onBothStores, type Place } from "./places.js";
import { answered, newRun, question, started } from "./rows.js";

const ROUNDS = Array.from({ length: 8 }, (_, round) => round);

onBothStores("four processes at once", (kind) => {
  let place: Place;
  let store: Store;
  let racers: ChildProcess[];
  let opened: unknown[];

  const race = (call: (name: string) => unknown[]) =>
    Promise.all(
      racers.map(async (racer, index) => {
        racer.send(call(`racer${index}`));
        const [{ value, error }] = await once(racer, "message");
        if (error) throw new Error(error);
        return value;
      }),
    );

  beforeAll(async () => {
    place = await makePlace(kind);
    racers = [0, 1, 2, 3].map(() => fork(new URL("racer.mjs", import.meta.url), [kind], { execArgv: [] }));
    await Promise.all(racers.map((racer) => once(racer, "message")));
    opened = await race(() => ["open", place.options]);
    store = await openStore(place.options);
  });
  afterAll(async () => {
    await Promise.all(racers.map((racer) => racer.kill() && once(racer, "exit")));
    await store?.close();
    await place.remove();
  });

  test("all open an empty store, and it is set up once", async () => {
    expect(opened).toEqual([true, true, true, true]);
    expect(await place.sql("SELECT version FROM cadre.format")).toEqual([{ version: 1 }, { version: 2 }]);
  });

  test("one makes a run, and one gets its lease", async () => {
    for (const round of ROUNDS) {
      const id = `run${round}`;
      const made = await race((agent) => ["createRun", newRun(id, { agent, copy: id })]);
      expect(made.filter(Boolean)).toHaveLength(1);
      const leases = await race((name) => ["claim", id, name, 60_000]);
      expect(leases.filter(Boolean)).toEqual([{ runId: id, epoch: 1 }]);
      expect(await store.getRun(id)).toMatchObject({
        agent: `racer${made.indexOf(true)}`,
        holder: `racer${leases.findIndex(Boolean)}`,
      });
    }
  });

  test("all agree on who holds a once key, new or taken over", async () => {
    for (const round of ROUNDS) {
      const first = await race((runId) => ["claimOnce", `key${round}`, { runId, step: "a" }]);
      expect(first).toEqual(Array(4).fill(first[0]));
      const next = await race((runId) => ["claimOnce", `key${round}`, { runId, step: "b" }, first[0]]);
      expect(next).toEqual(Array(4).fill({ ...next[0], step: "b" }));
    }
  });

  test("one decides a question", async () => {
    await store.commit(await started(store, "asks"), {
      pending: ROUNDS.map((n) => question("asks", `q${n}`)),
    });
    for (const round of ROUNDS) {
      const won = await race((by) => ["decide", "asks", [[`q${round}`, { ...answered, by }]]]);
      expect(won.filter(Boolean)).toHaveLength(1);
      expect((await store.findPending(`q${round}`))?.decided?.by).toBe(`racer${won.indexOf(true)}`);
    }
  });

  test("no swap is lost", async () => {
    await race(() => ["count", 25]);
    expect(await store.documents.get("race", "count")).toEqual({ count: 100 });
  });
});
