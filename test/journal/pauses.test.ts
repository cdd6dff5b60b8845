import fc from "fast-check";
import { expect, test } from "vitest";
import type { Json } from "../../src/core/json.js";
import { Results, readResult } from "../../src/journal/results.js";
import { eventsOf, MAILER, mail, office, use, writer } from "../scenarios/setup.js";

const index = fc.nat(20);
const indices = fc.array(index, { minLength: 1, maxLength: 3 });
const operation = fc.record({
  kind: fc.constantFrom("table", "list", "object", "part", "report", "cited"),
  from: indices,
  pause: fc.boolean(),
});

/** Makes each result from earlier ones, as steps do, and returns how each reads, down to its innermost values. */
async function play(operations, pausing: boolean) {
  const stored = new Map<string, string>();
  const store = { result: async (_run: string, id: string) => stored.get(id) };
  const open = () =>
    new Results(
      (id) => readResult(store, "run", id),
      (id, json) => stored.set(id, json),
    );
  let results = open();
  const readingOf = (value: Json): unknown => ({
    text: results.textOf(value),
    cited: results.citedBy(value).map(readingOf),
    inside: typeof value === "object" && value ? Object.values(value).map(readingOf) : [],
  });
  const ids = [results.keep({ rows: [0] }, "| first |").id];
  const readings: unknown[] = [];
  for (const [number, { kind, from, pause }] of operations.entries()) {
    if (pause && pausing) results = open();
    const values: Json[] = [];
    for (const at of from) values.push((await results.get(ids[at % ids.length])).output);
    const pick = (list: Json[]) => list[from[0] % list.length] ?? null;
    const [first] = values;
    const make = {
      // Tables with equal rows may be printed differently.
      table: () => results.keep({ rows: [from[0] % 2] }, `| table ${number} |`),
      list: () => results.keep(values),
      object: () => results.keep({ ...values } as Json),
      part: () => results.keep(typeof first === "object" && first ? pick(Object.values(first)) : first),
      report: () => results.keep(`Report ${number}: ${values.map(results.textOf)}`, undefined, values),
      cited: () => results.keep(pick(results.citedBy(first))),
    };
    const { id, output, text } = make[kind]();
    ids.push(id);
    readings.push({ id, text, output: readingOf(output) });
  }
  return readings;
}

test("results read the same wherever a run pauses", async () => {
  const property = fc.asyncProperty(
    fc.array(operation, { maxLength: 8, size: "max" }),
    async (operations) => {
      expect(await play(operations, true)).toEqual(await play(operations, false));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a table in a forEach's output reads as its tool printed it, with or without a question first", async () => {
  const intercept = async () => ({ output: { rows: [{ n: 1 }] }, text: "| n |\n| 1 |", files: [] });
  const all = use("shop.stock", { forEach: [1, 2] });
  const first = (needs: string) => ({ needs, template: "${{ steps.all.output[0] }}" });
  const straight = await office({ intercept, steps: { all, first: first("all") } });
  const paused = await office({
    intercept,
    steps: { all, sure: { needs: "all", ask: "Sure?" }, first: first("sure") },
  });
  const answered = await paused.decide(await paused.start(), { action: "answer", answer: "yes" });
  expect([(await straight.start()).text, answered.text]).toEqual(Array(2).fill("| n |\n| 1 |"));
});

test("a tool whose question is still open is not called again on a resume", async () => {
  let calls = 0;
  const tools = [writer("post.send", (_args, { ask }) => ++calls && ask({ question: "To whom?" }))];
  const { cadre, start, decide } = await office({ tools, steps: { send: mail() } });
  const waiting = await cadre.resume((await start({ yes: true })).id);
  expect(calls).toBe(1);
  expect(await decide(waiting, { action: "answer", answer: "Ada" })).toMatchObject({ output: "Ada" });
});

test("rows that are approved one by one give the same number of events for each", async () => {
  async function eventsFor(rows: number) {
    const steps = { send: { tool: "post.send", with: { to: "${{ item }}" } } };
    const forEach = Array.from({ length: rows }, (_, row) => row);
    const { cadre, start, sent } = await office({ steps: { each: { agent: MAILER, forEach, steps } } });
    const { id, pending } = await start();
    for (const row of pending[0].items!) {
      await cadre.decide(row.id, { action: "approve" });
      await cadre.resume(id);
    }
    expect(sent).toHaveLength(rows);
    const events = await eventsOf(cadre, id);
    const count = (type: string) => events.filter((event) => event.type === type).length;
    expect(count("step.started")).toBe(count("step.finished"));
    return events.length;
  }
  const [two, four, eight] = [await eventsFor(2), await eventsFor(4), await eventsFor(8)];
  expect(eight - four).toBe(2 * (four - two));
});
