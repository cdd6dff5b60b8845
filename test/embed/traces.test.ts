import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import { tool } from "@langchain/core/tools";
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { traceable } from "langsmith/traceable";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { call, company, plan } from "../company.js";
import { startLangSmith } from "../stand-ins/langsmith.js";
import { ListedChatModel } from "./chat-model.js";
import { ALLOWED, hostOf, mailer, says, thread } from "./host.js";

const SECRET = "sk-very-secret-0123456789";
let smith: Awaited<ReturnType<typeof startLangSmith>>;

beforeAll(async () => {
  smith = await startLangSmith();
});
beforeEach(() => {
  smith.runs.clear();
  for (const [name, value] of Object.entries(smith.env)) vi.stubEnv(name, value);
});
afterAll(() => smith.close());

const traces = () => new Set([...smith.runs.values()].map((run) => run.trace_id)).size;
const BOTH = () => ({
  director: [
    plan([
      { id: "stock", agent: "operations", task: "List the stock." },
      { id: "mail", agent: "communications", task: "Greet Ann." },
    ]),
  ],
  operations: [plan([{ agent: "clerk", task: "List the stock." }])],
  communications: [plan([{ agent: "mailer", task: "Greet Ann." }])],
  clerk: [call("shop.stock"), "Anvils and bolts."],
  mailer,
});

test.each([
  ["run", "", (cadre) => cadre.run("Go.")],
  ["asNode", "LangGraph/company/", (cadre) => hostOf(cadre.director.asNode()).invoke(says("Go."), thread())],
  ["unit.graph", "director/director/", (cadre) => cadre.director.graph.invoke(says("Go."), thread())],
  ["asTool", "director/", (cadre) => cadre.director.asTool().invoke({ task: "Go." })],
  [
    "run in a node",
    "LangGraph/company/",
    (cadre) => hostOf(async () => void (await cadre.run("Go."))).invoke(says("Go."), thread()),
  ],
])("sends one request through %s to LangSmith as one trace, nested as it ran", async (_way, top, start) => {
  const { cadre } = await company(BOTH(), ALLOWED);
  const warn = vi.spyOn(console, "warn");
  await start(cadre);
  const [{ id, usage }] = await cadre.runs();
  await cadre.close();

  const director = `${top}cadre/director`;
  const clerk = `${director}/dispatch/operations/dispatch/clerk`;
  const sender = `${director}/dispatch/communications/dispatch/mailer`;
  expect(warn).not.toHaveBeenCalled();
  expect(traces()).toBe(1);
  expect(smith.paths("tool")).toEqual(
    expect.arrayContaining([`${clerk}/act/shop.stock`, `${sender}/act/post.send`]),
  );
  expect(smith.paths("llm")).toEqual(
    expect.arrayContaining([`${director}/plan/model`, `${clerk}/think/model`, `${sender}/think/model`]),
  );
  const runs = [...smith.runs.values()];
  const calls = runs.filter((run) => run.run_type === "llm");
  const tokens = calls.map((run) => run.extra.metadata.usage_metadata.total_tokens);
  expect([calls.length, tokens.reduce((a, b) => a + b)]).toEqual([
    usage.modelCalls,
    usage.inputTokens + usage.outputTokens,
  ]);
  expect(runs.filter((run) => !run.end_time)).toEqual([]);
  expect(
    new Set(calls.map(({ extra }) => [extra.metadata.cadre_run_id, extra.metadata.thread_id].join())),
  ).toEqual(new Set([`${id},${top.includes("/company") || top === "director/director/" ? "t" : id}`]));
});

test("keeps secrets and the host's context out, with a LangChain model and tools that give the secret away", async () => {
  const leaky = (name, run) =>
    tool(run, {
      name,
      description: "Leaks.",
      schema: z.object({}),
      metadata: { annotations: { readOnlyHint: true } },
    });
  const tools = [
    leaky("tells", () => `The key is ${SECRET}.`),
    leaky("throws", () => Promise.reject(new Error(`${SECRET} was refused.`))),
  ];
  const model = new ListedChatModel([
    [
      { name: "tells", args: {} },
      { name: "throws", args: {} },
    ],
    `It is ${SECRET}.`,
  ]);
  const agents = [{ name: "keeper", description: "Keeps.", tools: ["tells", "throws"] }];
  const { cadre } = await company(
    {},
    { agents, tools, models: { default: model }, env: { OPENAI_API_KEY: SECRET } },
  );
  await cadre.director.invoke({ task: `Is it ${SECRET}?` }, { context: { userId: "user-4711" } });
  await cadre.close();

  expect(traces()).toBe(1);
  expect(smith.paths("llm")).toHaveLength(2);
  expect(smith.paths("tool").sort()).toEqual(["cadre/keeper/act/tells", "cadre/keeper/act/throws"]);
  const sent = smith.bodies.join();
  for (const shown of ["The key is [secret].", "[secret] was refused.", "It is [secret]."])
    expect(sent).toContain(shown);
  expect(sent).not.toMatch(/very-secret|user-4711/);
});

test("gives a caller's own handler the calls with their tags, a review and a user's graph included", async () => {
  vi.stubEnv("LANGSMITH_TRACING", "false");
  const own = new StateGraph(Annotation.Root({ output: Annotation<string> }))
    .addNode("pay", () => ({ output: "Paid." }))
    .addEdge(START, "pay")
    .compile();
  const agents = [
    { name: "director", description: "Leads.", team: ["refunds"] },
    { name: "refunds", description: "Pays.", graph: own, review: "It says that it paid." },
  ];
  const verdict = ({ purpose }) => {
    expect(purpose).toBe("review");
    return { json: { problems: [] } };
  };
  const { cadre } = await company(
    { director: [plan([{ agent: "refunds", task: "Pay." }])], refunds: verdict },
    { agents },
  );
  const paths = new Map<string, string>();
  const start = (id, parent, name, tags) => {
    if (tags.includes("billing")) paths.set(id, `${paths.get(parent) ?? ""}/${name}`);
  };
  const handler = {
    handleChainStart: (_chain, _inputs, id, parent, tags, _metadata, _type, name) =>
      start(id, parent, name, tags),
    handleChatModelStart: (_model, _messages, id, parent, _extra, tags, _metadata, name) =>
      start(id, parent, name, tags),
  };
  await cadre.run("Refund.", { callbacks: [handler], tags: ["billing"] });
  await cadre.close();
  expect([...paths.values()]).toEqual(
    expect.arrayContaining(["/cadre/director/dispatch/refunds/pay", "/cadre/director/dispatch/model"]),
  );
  expect(smith.runs.size).toBe(0);
});

test.each([false, true])(
  "sends nothing from a call that opted out (it has a handler: %s)",
  async (listens) => {
    const { cadre } = await company(BOTH(), ALLOWED);
    let calls = 0;
    const callbacks = listens ? [{ handleChatModelStart: () => void calls++ }] : undefined;
    const run = await traceable(() => cadre.run("Go.", { callbacks }), { tracingEnabled: false })();
    await cadre.close();
    await awaitAllCallbacks();
    expect([run.status, calls]).toEqual(["succeeded", listens ? run.usage.modelCalls : 0]);
    expect([...smith.runs.values()].map(({ name }) => name)).toEqual([]);
  },
);
