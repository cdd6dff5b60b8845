import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { tool } from "@langchain/core/tools";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { createAgent, humanInTheLoopMiddleware } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { company, plan } from "../company.js";
import { agent } from "../org/folder.js";
import { ListedChatModel } from "./chat-model.js";

const State = Annotation.Root({
  task: Annotation<string>,
  output: Annotation({ reducer: (all: object, more: object) => ({ ...all, ...more }), default: () => ({}) }),
});

/** A graph whose nodes all run at once. */
function graphOf(nodes, options = {}) {
  const builder: any = new StateGraph(State);
  for (const [name, node] of Object.entries(nodes)) builder.addNode(name, node).addEdge(START, name);
  return builder.compile(options);
}

const alone = (graph) => company({}, { agents: [{ name: "own", description: "A graph.", graph }] });

async function answering(cadre, item, answer) {
  return cadre.resume((await cadre.decide(item.id, { action: "answer", answer })).id);
}

test.each(["module", "commonjs"])("puts a graph from a %s file on a team", async (type) => {
  const files = {
    "package.json": JSON.stringify({ type }),
    "agents/director.md": agent("team: [shouter]"),
    "agents/shouter.md": agent("graph: ./shout.ts:shout"),
    "shout.ts": `import { Annotation, interrupt, START, StateGraph } from "@langchain/langgraph";
      export const shout = new StateGraph(Annotation.Root({ task: Annotation<string>, output: Annotation<string> }))
        .addNode("shout", ({ task }) => ({ output: task.toUpperCase() + interrupt("End with?") }))
        .addEdge(START, "shout").compile();`,
  };
  const script = { director: [plan([{ agent: "shouter", task: "hello" }])] };
  const { cadre, dir } = await company(script, { files, agents: [] });
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  const { pending, error } = await cadre.run("Shout hello.");
  expect(error).toBeUndefined();
  expect(pending).toMatchObject([{ kind: "question", agent: "shouter", question: "End with?" }]);
  expect(await answering(cadre, pending[0], "1")).toMatchObject({ status: "succeeded", output: "HELLO1" });
});

test("asks a node's questions in turn, across processes, and runs the node only when there is an answer", async () => {
  let entered = 0;
  const ask = () => {
    entered++;
    return {
      output: { size: interrupt({ question: "Size?", choices: ["S", "L"] }), name: interrupt("Name?") },
    };
  };
  const { cadre, reopen } = await alone(
    graphOf({ inner: graphOf({ ask }) }, { checkpointer: new MemorySaver() }),
  );
  const first = await cadre.run("Order.");
  expect(first.pending).toMatchObject([{ question: "Size?", choices: ["S", "L"] }]);
  expect((await cadre.resume(first.id)).pending).toEqual(first.pending);
  expect(entered).toBe(1);
  const second = await answering(await reopen(), first.pending[0], "l");
  expect(second.pending).toMatchObject([{ question: "Name?" }]);
  expect((await answering(await reopen(), second.pending[0], "Ann")).output).toEqual({
    size: "L",
    name: "Ann",
  });
  expect(entered).toBe(3);
});

test("raises parallel interrupts together, and asks again for an answer that does not fit", async () => {
  const { cadre } = await alone(
    graphOf({
      count: () => ({ output: { count: interrupt("How many?", { responseSchema: z.number() }) } }),
      name: () => ({ output: { name: interrupt("Name?") } }),
    }),
  );
  const { pending } = await cadre.run("Order.");
  const item = (question) => pending.find((each) => each.question === question);
  await answering(cadre, item("Name?"), "Ann");
  const again = await answering(cadre, item("How many?"), "a few");
  expect(again.pending).toMatchObject([{ question: expect.stringContaining("did not fit") }]);
  expect((await answering(cadre, again.pending[0], "3")).output).toEqual({ count: 3, name: "Ann" });
});

test("fails the step when a question is rejected, or the graph throws", async () => {
  const { cadre } = await alone(
    graphOf({
      ask: ({ task }) => (task === "Ask." ? interrupt("Sure?") : Promise.reject(new Error("No ink."))),
    }),
  );
  const { id, pending } = await cadre.run("Ask.");
  await cadre.decide(pending[0].id, { action: "reject" }, "ada");
  expect((await cadre.resume(id)).error).toMatchObject({
    code: "rejected",
    message: "ada declined to answer.",
  });
  expect((await cadre.run("Print.")).error.message).toBe("The graph of own failed: No ink.");
});

test("passes a breakpoint only with a person's leave", async () => {
  const { cadre } = await alone(
    graphOf({ act: () => ({ output: { done: true } }) }, { interruptBefore: ["act"] }),
  );
  const [stopped, allowed] = [await cadre.run("Act."), await cadre.run("Act.")];
  expect((await answering(cadre, stopped.pending[0], "no")).error.code).toBe("rejected");
  expect((await answering(cadre, allowed.pending[0], "yes")).output).toEqual({ done: true });
});

test("takes an agent from createAgent, with its own approvals", async () => {
  const paid = [];
  const pay = tool((args) => `Paid ${paid.push(args)}.`, {
    name: "pay",
    description: "Pays.",
    schema: z.object({ euros: z.number() }),
  });
  const { cadre } = await alone(
    createAgent({
      model: new ListedChatModel([[{ name: "pay", args: { euros: 5 } }], "All paid."]),
      tools: [pay],
      middleware: [humanInTheLoopMiddleware({ interruptOn: { pay: true } })],
    }),
  );
  const { pending } = await cadre.run("Pay.");
  expect(pending[0].question).toContain('"euros":5');
  expect(paid).toEqual([]);
  const run = await answering(cadre, pending[0], '{"decisions": [{"type": "approve"}]}');
  expect(run).toMatchObject({ status: "succeeded", output: "All paid." });
  expect(paid).toEqual([{ euros: 5 }]);
});
