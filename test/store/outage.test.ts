import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Store } from "../../src/core/store.js";
import { openStore } from "../../src/store/open.js";
import { makePlace, onPostgresOnly, type Place } from "./places.js";
import { event, getCheckpoint, newRun, putCheckpoint, started } from "./rows.js";

/** A way to the test database that can be cut: at once, or when the reply to a given statement comes. */
async function openLine(database: string) {
  const target = new URL(database);
  const sockets = new Set<Socket>();
  const line = { url: "", refusals: 0, cutAfter: "", cut, close: () => server.close() };
  function cut() {
    for (const socket of sockets) socket.destroy();
  }
  const server = createServer((near) => {
    if (line.refusals-- > 0) return near.destroy();
    const far = connect(Number(target.port || 5432), target.hostname);
    for (const socket of [near, far]) sockets.add(socket.setNoDelay().on("error", () => {}));
    near.on("close", () => far.destroy());
    near.on("data", (data) => {
      if (!line.cutAfter || !data.includes(line.cutAfter)) return;
      line.cutAfter = "";
      far
        .unpipe(near)
        .once("data", () => near.destroy())
        .resume();
    });
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = new URL(database);
  url.host = `127.0.0.1:${(server.address() as any).port}`;
  url.password ||= "hunter2";
  line.url = url.href;
  return line;
}

onPostgresOnly("a lost connection", () => {
  let place: Place;
  let line: Awaited<ReturnType<typeof openLine>>;
  let store: Store;
  beforeAll(async () => {
    place = await makePlace("postgres");
    line = await openLine(place.options.database);
    store = await openStore({ ...place.options, database: line.url });
  });
  afterAll(async () => {
    await store.close();
    line.close();
    await place.remove();
  });

  test("a short outage fails nothing", async () => {
    const lease = await started(store, "short");
    line.refusals = 8;
    line.cut();
    await Promise.all([
      store.commit(lease, { events: [event("short", 1)] }),
      putCheckpoint(store, "short", "note"),
      store.createRun(newRun("during"), () => "{}"),
    ]);
    expect(await store.events("short")).toHaveLength(1);
    expect(await getCheckpoint(store, "short")).toBeDefined();
    expect(await store.getRun("during")).toBeDefined();
  });

  test("when the reply to a commit is lost, only what is safe to repeat is sent again", async () => {
    const lease = await started(store, "lost");
    line.cutAfter = "wednesday";
    await store.commit(lease, { events: [event("lost", 1)], records: [["wednesday", 1]] });
    expect(line.cutAfter).toBe("");
    expect(await store.events("lost")).toHaveLength(1);

    line.cutAfter = "COMMIT\0";
    const swapped = store.documents.swap("slots", "monday", undefined, {});
    await expect(swapped).rejects.toMatchObject({ code: "store_failed", transient: true });
    expect(await store.documents.get("slots", "monday")).toEqual({});
  });

  test("a write that is cut before COMMIT is sent again", async () => {
    line.cutAfter = "tuesday";
    expect(await store.documents.swap("slots", "tuesday", undefined, {})).toBe(true);
    expect(line.cutAfter).toBe("");
  });

  test("a long outage is a transient failure that shows no password", async () => {
    line.refusals = Infinity;
    line.cut();
    const calls = [
      store.getRun("short"),
      getCheckpoint(store, "short"),
      openStore({ ...place.options, database: line.url }),
    ];
    for (const error of await Promise.all(calls.map((call) => call.catch((error) => error)))) {
      expect(error).toMatchObject({ code: "store_failed", transient: true });
      expect(error.message).toContain(new URL(line.url).host);
      expect(inspect(error, { depth: null })).not.toContain(`:${new URL(line.url).password}`);
    }
    line.refusals = 0;
    expect(await store.getRun("short")).toBeDefined();
  });
});
