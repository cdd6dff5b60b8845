import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Annotation, Command, interrupt, START, StateGraph } from "@langchain/langgraph";
import { MemorySaver } from "@langchain/langgraph-checkpoint";
import { expect, onTestFinished, test } from "vitest";
import { connect, insertRows, isSqliteError } from "../../src/servers/sqlite.js";
import { openSqlite } from "../../src/store/sqlite.js";

function folder() {
  const dir = mkdtempSync(join(tmpdir(), "cadre-sqlite-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

function errorOf(call: () => unknown) {
  try {
    call();
  } catch (error) {
    return error;
  }
}

test("a closed store is one whole file, which the process no longer holds", async () => {
  const dir = folder();
  const store = await openSqlite(join(dir, "store.db"));
  expect(readdirSync(dir)).toContain("store.db-wal");
  await store.close();
  await store.close();
  expect(readdirSync(dir)).toEqual(["store.db"]);
});

test("a value from outside is stored whole", async () => {
  const db = connect(":memory:");
  db.exec("create table numbers (value real); create table words (value text)");
  const numbers = [1.6e-19, -0.9999999999999999, -1.6e-19, 0.1, 0, -7, 2 ** 40];
  // Enough for two whole batches and a part of one.
  numbers.push(...Array(450).keys());
  await insertRows(
    db,
    "numbers",
    1,
    numbers.map((number) => [number]),
  );
  await insertRows(db, "words", 1, [["before\0after"]]);
  expect(db.prepare("select value from numbers").pluck().all()).toEqual(numbers);
  expect(db.prepare("select value from words").pluck().get()).toBe("before\ufffdafter");
});

test("a fault is recognised whichever method raised it", () => {
  const file = join(folder(), "a.db");
  const holder = connect(file);
  holder.exec("create table t (a)");
  const faults = (db, fault) =>
    ["run", "get", "all"].map((method) =>
      isSqliteError(
        errorOf(() => db.prepare("insert into t values (zeroblob(99999)) returning a")[method]()),
        fault,
      ),
    );
  const all = [true, true, true];
  expect(faults(connect(file, { readOnly: true }), "readOnly")).toEqual(all);
  holder.exec("pragma max_page_count = 3");
  expect(faults(holder, "full")).toEqual(all);
  holder.exec("begin immediate");
  expect(faults(connect(file, { timeout: 0 }), "busy")).toEqual(all);
  holder.exec("rollback");
  expect(isSqliteError(new Error("database is locked"), "busy")).toBe(false);
});

test("the checkpointer gives a graph the same history as LangGraph's own in memory", async () => {
  const State = Annotation.Root({ log: Annotation<unknown[]>({ reducer: (a, b) => [...a, ...b] }) });
  async function history(checkpointer) {
    const graph = new StateGraph(State)
      .addNode("ask", () => ({ log: [interrupt("Go on?")] }))
      .addNode("beside", () => ({ log: ["a\0b", "销售"] }))
      .addNode("last", () => ({ log: [new Set([1])] }))
      .addEdge(START, "ask")
      .addEdge(START, "beside")
      .addEdge("ask", "last")
      .compile({ checkpointer });
    const config = { configurable: { thread_id: "one" }, durability: "sync" as const };
    const list = async (options?) => {
      const states = [];
      for await (const { values, next, metadata, tasks, parentConfig } of graph.getStateHistory(
        config,
        options,
      )) {
        const results = tasks.map(({ name, result, interrupts }) => [name, result, interrupts.length]);
        states.push({ values, next, step: metadata.step, results, first: !parentConfig });
      }
      return states;
    };
    await graph.invoke({ log: [] }, { configurable: { thread_id: "other" } });
    await graph.invoke({ log: ["start"] }, config);
    const waiting = await list();
    const pause = (await graph.getState(config)).config;
    await graph.invoke(new Command({ resume: "yes" }), config);
    const seen = {
      waiting,
      all: await list(),
      earlier: await list({ before: pause }),
      filtered: await list({ filter: { source: "loop" }, limit: 2 }),
      atPause: (await graph.getState(pause)).next,
    };
    await checkpointer.deleteThread("one");
    const other = await graph.getState({ configurable: { thread_id: "other" } });
    return { ...seen, deleted: await list(), other: other.next };
  }
  const store = await openSqlite(":memory:");
  onTestFinished(() => store.close());
  const expected = await history(new MemorySaver());
  expect(expected.all).toHaveLength(4);
  expect(await history(await store.checkpointer())).toEqual(expected);
});
