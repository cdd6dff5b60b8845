import { expect, test } from "vitest";
import { company, STOCK } from "../company.js";

/** Runs `steps` as a graph of the test company. */
async function run(steps: object, { graph = {}, script = {}, inputs = {}, ...options }: any = {}) {
  const made = await company(script, { graphs: [{ name: "job", steps, ...graph }], ...options });
  return { ...made, run: await made.cadre.run({ graph: "job", inputs }) };
}

const tool = (name: string, work: (args: any, context: any) => unknown) => ({
  name: `shop.${name}`,
  description: name,
  readOnly: true,
  run: work,
});

const byClerk = (name: string, rest: object = {}) => ({
  agent: "operations/clerk",
  tool: `shop.${name}`,
  ...rest,
});

const broken = tool("broken", () => {
  throw new Error("The till is jammed.");
});

function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test("starts a step when its own needs are met, while a slower sibling still runs", async () => {
  const second = latch();
  const tools = [tool("slow", () => second.opened.then(() => "slow")), tool("second", second.open)];
  const steps = {
    first: byClerk("stock"),
    second: byClerk("second", { needs: "first" }),
    slow: byClerk("slow"),
  };
  expect((await run(steps, { tools })).run).toMatchObject({ status: "succeeded", output: "slow" });
});

test("keeps the type of a lone reference, and writes an object inside text as JSON", async () => {
  const output = { count: "${{ steps.read.output[0].stock }}", text: "First: ${{ steps.read.output[0] }}" };
  const done = await run({ read: byClerk("stock") }, { graph: { output } });
  expect(done.run.output).toEqual({ count: 4217, text: `First: ${JSON.stringify(STOCK[0])}` });
});

test("fails on a missing field, and names it", async () => {
  const done = await run({ read: byClerk("stock"), say: { template: "${{ steps.read.output[0].price }}" } });
  expect(done.run.error).toMatchObject({ code: "bad_reference", step: "say" });
  expect(done.run.error.message).toContain("price");
});

test("never expands what an input or a tool brings in", async () => {
  const tools = [tool("note", () => "${{ run.id }}")];
  const steps = { note: byClerk("note"), say: { template: "${{ inputs.word }} ${{ steps.note.output }}" } };
  const graph = { inputs: { word: { type: "string" } } };
  const done = await run(steps, { tools, graph, inputs: { word: "${{ run.date }}" } });
  expect(done.run.output).toBe("${{ run.date }} ${{ run.id }}");
});

test("lets nested steps see the steps and the item around them", async () => {
  const steps = {
    prefix: { template: "#" },
    each: {
      agent: "operations",
      forEach: [1, 2],
      steps: { say: { template: "${{ steps.prefix.output }}${{ item }}" } },
    },
  };
  expect((await run(steps)).run.output).toEqual(["#1", "#2"]);
});

test("skips a step whose condition is false, and still runs its dependants", async () => {
  const steps = {
    read: byClerk("stock"),
    big: { if: "steps.read.output.size > 5", template: "big" },
    small: { if: "${{ steps.read.output.size <= 5 }}", template: "small" },
  };
  const output = ["${{ steps.big.status }}", "${{ steps.big.output }}", "${{ steps.small.output }}"];
  expect((await run(steps, { graph: { output } })).run.output).toEqual(["skipped", null, "small"]);
});

test("blocks a failed step's dependants, and lets its siblings finish", async () => {
  const seen: string[] = [];
  const tools = [broken, tool("mark", ({ as }) => seen.push(as))];
  const steps = {
    fails: byClerk("broken"),
    after: byClerk("mark", { needs: "fails", with: { as: "after" } }),
    first: byClerk("stock"),
    beside: byClerk("mark", { needs: "first", with: { as: "beside" } }),
  };
  const done = await run(steps, { tools });
  expect(done.run).toMatchObject({ status: "failed", error: { code: "tool_failed", step: "fails/clerk" } });
  expect(done.run.error.message).toContain("The till is jammed.");
  expect(seen).toEqual(["beside"]);
});

test("goes on past a failure with continueOnError", async () => {
  const steps = {
    fails: byClerk("broken", { continueOnError: true }),
    say: { template: "${{ steps.fails.status }}" },
  };
  expect((await run(steps, { tools: [broken] })).run).toMatchObject({
    status: "succeeded",
    output: "failed",
  });
});

test("gives forEach outputs in input order, within its concurrency", async () => {
  const last = latch();
  let running = 0;
  let most = 0;
  const double = tool("double", async ({ n }) => {
    most = Math.max(most, ++running);
    if (n === 1) await last.opened;
    if (n === 5) last.open();
    running--;
    return n * 2;
  });
  const each = byClerk("double", { forEach: [1, 2, 3, 4, 5], concurrency: 2, with: { n: "${{ item }}" } });
  expect((await run({ each }, { tools: [double] })).run.output).toEqual([2, 4, 6, 8, 10]);
  expect(most).toBe(2);
});

test("gives an item's agent that item, and not the whole list", async () => {
  const steps = {
    read: byClerk("stock"),
    each: { agent: "operations/clerk", forEach: "steps.read.output", task: "Describe the product." },
  };
  const { cadre, model } = await company({ clerk: ["One.", "Two."] }, { graphs: [{ name: "g", steps }] });
  expect((await cadre.run({ graph: "g" })).status).toBe("succeeded");
  const told = model.requests.map(({ messages }) => JSON.stringify(messages).match(/Anvil|Bolt/g));
  expect(told.sort()).toEqual([["Anvil"], ["Bolt"]]);
});

test("says so when forEach is given no list", async () => {
  const done = await run({
    word: { template: "abc" },
    each: { forEach: "steps.word.output", template: "x" },
  });
  expect(done.run.error.message).toContain("forEach needs a list");
});

test.each([
  [1, "succeeded", 2],
  [0, "failed", 1],
])("with retries: %i, a tool that fails once has %s", async (retries, status, calls) => {
  let made = 0;
  const flaky = tool("flaky", () => (++made === 1 ? Promise.reject(new Error("Not yet.")) : "fine"));
  expect((await run({ read: byClerk("flaky", { retries }) }, { tools: [flaky] })).run.status).toBe(status);
  expect(made).toBe(calls);
});

test("stops the call of a step that passes its timeout", async () => {
  const stopped = latch();
  const hangs = tool(
    "hangs",
    (_args, { signal }) => new Promise(() => signal.addEventListener("abort", stopped.open)),
  );
  const done = await run({ read: byClerk("hangs", { timeout: "300ms" }) }, { tools: [hangs] });
  expect(done.run.error).toMatchObject({ code: "timed_out", step: "read" });
  await stopped.opened;
});

const COUNT = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };

test("fails a step whose output does not fit its schema", async () => {
  expect((await run({ read: byClerk("stock", { outputSchema: COUNT }) })).run.error.code).toBe(
    "invalid_output",
  );
});

test("gives a prompt its references in full, and sends back a reply that does not fit", async () => {
  const long = "x".repeat(50_000);
  const steps = {
    read: byClerk("long"),
    count: { prompt: "Count ${{ steps.read.output }}", outputSchema: COUNT },
  };
  const script = { director: [{ json: { count: "many" } }, { json: { count: 2 } }] };
  const done = await run(steps, { script, tools: [tool("long", () => long)] });
  expect(done.run.output).toEqual({ count: 2 });
  expect(done.model.requests[0].messages.at(-1).text).toBe(`Count ${long}`);
  expect(done.model.requests[1].messages.at(-1).text).toContain("count");
});

test("gives an item's agent that item alone when the list is an input", async () => {
  const each = { agent: "operations/clerk", forEach: "inputs.names", task: "Describe the product." };
  const graph = { inputs: { names: { default: ["Anvil", "Bolt"] } } };
  const { model } = await run({ each }, { graph, script: { clerk: ["One.", "Two."] } });
  const told = model.requests.map(({ messages }) => JSON.stringify(messages).match(/Anvil|Bolt/g));
  expect(told.sort()).toEqual([["Anvil"], ["Bolt"]]);
});
