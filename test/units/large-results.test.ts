import { describe, expect, test } from "vitest";
import { MOST_GATHERED, Results } from "../../src/journal/results.js";
import { call, company } from "../company.js";

const MB = 2 ** 20;
/** Twenty of these are more than a run keeps at hand. */
const page = (n) => `Page ${n}. `.padEnd(MB, "x");
const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
const tools = [{ name: "shop.page", description: "A page.", readOnly: true, run: ({ n }) => page(n) }];

describe("a run's results", () => {
  function results() {
    const stored = new Map();
    const read = async (id) => ({ ...JSON.parse(stored.get(id)), id, size: stored.get(id).length });
    return { stored, results: new Results(read, (id, json) => stored.set(id, json)) };
  }

  test("are let go of, oldest use first, and read again when wanted", async () => {
    const { results: all } = results();
    const [first, second] = [1, 2].map((n) => all.keep(page(n)).id);
    for (const n of numbers.slice(2)) {
      all.keep(page(n));
      await all.get(first);
    }
    expect([all.holds(first), all.holds(second)]).toEqual([true, false]);
    expect((await all.get(second)).output).toBe(page(2));
  });

  test("keep what a report cites while some work has it, and no longer", async () => {
    const { results: all } = results();
    const { id } = all.keep("Two rows.", undefined, [[1, 2]]);
    await all.get(id, "//1/a/1");
    for (const n of numbers) all.keep(page(n));
    expect(all.citedBy("Two rows.")).toEqual([[1, 2]]);
    all.release("//1/a/1");
    expect(all.citedBy("Two rows.")).toEqual([]);
    const list = await all.gather([id, ...numbers.map((n) => all.keep(page(n)).id)]);
    expect(list.reports).toEqual([["Two rows.", [[1, 2]]]]);
  });

  test("that are too much for one list can be shown, and never pass for data", async () => {
    const { results: all } = results();
    const { id } = await all.gather(Array(Math.ceil(MOST_GATHERED / MB)).fill(all.keep(page(1)).id));
    expect((await all.peek(id)).text).toMatch(/too much to hold as one list/);
    await expect(all.get(id)).rejects.toMatchObject({ code: "invalid_output" });
    expect((await all.gather([id])).tooLarge).toBe(true);
  });
});

test("a step reads a result from long before, also in a rerun", async () => {
  const steps = {
    ...Object.fromEntries(
      numbers.map((n) => [`p${n}`, { agent: "operations/clerk", tool: "shop.page", with: { n } }]),
    ),
    first: {
      needs: numbers.map((n) => `p${n}`),
      template: "${{ steps.p1.text | slice: 0, 7 }} ${{ steps.p2.status }}",
    },
  };
  const { cadre } = await company({}, { tools, graphs: [{ name: "read", steps }] });
  const run = await cadre.run({ graph: "read" });
  const again = await cadre.resume((await cadre.rerun(run.id, { from: "first" })).id);
  expect([run.output, again.output]).toEqual(["Page 1. succeeded", "Page 1. succeeded"]);
});

test("an employee's first handle still holds its result after many more", async () => {
  const reads = { calls: numbers.map((n) => ({ tool: "shop.page", args: { n } })) };
  const clerk = [reads, call("read_result", { handle: "r2" }), "${{ results.r1 }}"];
  const { cadre, model } = await company({ clerk }, { tools });
  expect((await cadre.run({ request: "Read.", agent: "clerk" })).output).toBe(page(1));
  expect(model.requests.at(-1).messages.at(-1).text).toMatch(/^Page 2\. x/);
});

test("a large write is sent whole, shown whole, and replayed by a retry after a pause", async () => {
  const filed = [];
  const file = { name: "shop.file", description: "Files.", run: ({ text }) => filed.push(text) };
  const steps = {
    all: {
      agent: "operations/clerk",
      retries: 1,
      steps: {
        file: { tool: "shop.file", with: { text: page(1).slice(0, 100_000) } },
        check: { needs: "file", ask: "Good?" },
        stop: {
          if: 'steps.check.output == "no"',
          template: "${{ steps.check.output.missing }}",
          outputSchema: { type: "array" },
        },
      },
    },
  };
  const { cadre } = await company({}, { tools: [file], graphs: [{ name: "keep", steps }] });
  let run = await cadre.run({ graph: "keep" });
  const edited = { text: page(2) };
  for (const decision of [
    { action: "approve", args: edited },
    ...["no", "yes"].map((answer) => ({ action: "answer", answer })),
  ])
    run = await cadre.resume((await cadre.decide(run.pending[0].id, decision)).id);
  expect([run.status, filed, run.effects.map(({ args }) => args)]).toEqual([
    "succeeded",
    [page(2)],
    [edited],
  ]);
});
