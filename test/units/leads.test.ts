import { expect, test } from "vitest";
import { AGENTS, call, company, plan, STOCK } from "../company.js";

const toClerk = plan([{ agent: "clerk", task: "List the stock." }]);
const toOperations = (rest = {}) => plan([{ agent: "operations", task: "List the stock." }], rest);
const listsStock = [call("shop.stock"), "${{ results.r1 }}"];
const told = (model, agent: string) =>
  model.requests
    .filter((request) => request.agent === agent)
    .map(({ messages }) => messages.map(({ text }) => text).join("\n"));

test("answers directly with one model call", async () => {
  const { cadre } = await company({ director: [plan([], { output: "Hello." })] });
  expect(await cadre.run("Hi")).toMatchObject({
    status: "succeeded",
    output: "Hello.",
    usage: { modelCalls: 1 },
  });
});

test("fails with the reason when it declines", async () => {
  const { cadre } = await company({ director: [plan([], { next: "decline", output: "Nobody bakes." })] });
  const { status, error } = await cadre.run("Bake a cake.");
  expect([status, error.code, error.message]).toEqual([
    "failed",
    "declined",
    "director declined: Nobody bakes.",
  ]);
});

test("sends a faulty plan back with the nearest name, a bounded number of times", async () => {
  const { cadre, model } = await company({ director: () => plan([{ agent: "operatons", task: "List." }]) });
  expect((await cadre.run("List the stock.")).error.code).toBe("invalid_plan");
  expect(told(model, "director")).toHaveLength(3);
  expect(told(model, "director")[1]).toContain('Did you mean "operations"?');
});

test("refuses a plan whose steps wait for each other", async () => {
  const ring = plan([
    { agent: "operations", task: "One.", needs: ["communications"] },
    { agent: "communications", task: "Two.", needs: ["operations"] },
  ]);
  const { cadre, model } = await company({ director: [ring, plan([], { output: "Fine." })] });
  expect((await cadre.run("Go.")).output).toBe("Fine.");
  expect(told(model, "operations")).toEqual([]);
});

test("looks at results and then answers", async () => {
  const director = [toOperations({ next: "look" }), plan([], { output: "Bolts are low." })];
  const { cadre, model } = await company({ director, operations: [toClerk], clerk: listsStock });
  expect((await cadre.run("What is low?")).output).toBe("Bolts are low.");
  expect(told(model, "director")[1]).toContain("4217");
});

test("tells a manager the request word for word and its own team, and nothing of the others", async () => {
  const { cadre, model } = await company({
    director: [toOperations()],
    operations: [toClerk],
    clerk: listsStock,
  });
  await cadre.run("库存 please, ${{ run.id }}");
  const [prompt] = told(model, "operations");
  expect(prompt).toContain("库存 please, ${{ run.id }}");
  expect(prompt).toContain("- clerk: Reads the stock.");
  expect(prompt).not.toMatch(/mailer|communications|4217/);
});

test("keeps a finished step through a replan", async () => {
  const both = plan([
    { agent: "operations", task: "List the stock." },
    { agent: "communications", task: "Think of a title." },
  ]);
  const again = plan([{ id: "title", agent: "communications", task: "Any title will do." }], {
    output: "${{ steps.title.output }}: ${{ steps.operations.output }}",
  });
  const communications = [plan([], { next: "decline", output: "Too vague." }), plan([], { output: "Stock" })];
  const script = { director: [both, again], operations: [toClerk], clerk: listsStock, communications };
  const { cadre, model } = await company(script);
  expect((await cadre.run("A titled list.")).output).toBe(`Stock: ${JSON.stringify(STOCK)}`);
  model.assertDone();
});

test("delegates through managers at any depth", async () => {
  const agents = [
    { name: "board", description: "Owns.", team: ["holding"] },
    { name: "holding", description: "Holds.", team: ["director"] },
    ...AGENTS,
  ];
  const down = (agent: string) => [plan([{ agent, task: "List the stock." }])];
  const script = { board: down("holding"), holding: down("director"), director: down("operations") };
  const { cadre } = await company({ ...script, operations: [toClerk], clerk: listsStock }, { agents });
  expect((await cadre.run("List the stock.")).output).toEqual(STOCK);
});

test("calls a manager as a unit of its own", async () => {
  const { cadre } = await company({ operations: [toClerk], clerk: listsStock });
  const report = await cadre.unit("operations").invoke({ task: "Count the stock." });
  expect(report).toMatchObject({ status: "succeeded", output: STOCK });
});

test("shows a plan without running it", async () => {
  const { cadre } = await company({ director: [toOperations()] });
  const run = await cadre.run({ request: "List the stock.", planOnly: true });
  expect(run).toMatchObject({
    output: { steps: { operations: { agent: "operations" } } },
    usage: { modelCalls: 1 },
  });
});

test("gives a thread's history to its next request, and to no other thread", async () => {
  const { cadre, model } = await company({ director: () => plan([], { output: "Noted." }) });
  await cadre.run({ request: "My name is Ada.", thread: "one" });
  await cadre.run({ request: "Who am I?", thread: "one" });
  await cadre.run({ request: "Who am I?", thread: "two" });
  expect(told(model, "director").map((prompt) => prompt.includes("Ada"))).toEqual([true, true, false]);
});

test("hands its own task, word for word, to a lone member that is given none, however often it is named", async () => {
  const twice = plan([{ agent: "operations" }, { agent: "operations" }]);
  const { cadre, model } = await company({ director: [twice], operations: [toClerk], clerk: listsStock });
  expect((await cadre.run("Count the anvils.")).output).toEqual(STOCK);
  expect(told(model, "operations")).toEqual([expect.stringContaining("Your task: Count the anvils.")]);
});

test("hands on a task that names its inputs, and never a user's text that looks like a reference", async () => {
  const long = { name: "shop.stock", description: "Lists.", readOnly: true, run: () => "x".repeat(400) };
  const mail = { agent: "communications", task: "Sum up ${{ steps.operations.output }}" };
  const director = [plan([{ agent: "operations", task: "List." }, mail])];
  const script = { director, operations: [toClerk], clerk: listsStock, mailer: ["Many x."] };
  const nested = await company(
    { ...script, communications: [plan([{ agent: "mailer" }])] },
    { tools: [long] },
  );
  expect((await nested.cadre.run("Sum up the stock.")).output).toBe("Many x.");

  const top = await company({ director: () => plan([{ agent: "operations" }]) });
  expect((await top.cadre.run("Explain ${{ run.id }}")).error.code).toBe("invalid_plan");
});

test.each([
  [["Plenty of everything."], ["clerk answered without calling any of its tools."]],
  [listsStock, []],
])("warns when an employee answers from nothing (%#)", async (clerk, warnings) => {
  const { cadre } = await company({ director: [toOperations()], operations: [toClerk], clerk });
  expect((await cadre.run("What is in stock?")).warnings).toEqual(warnings);
});
