import { execFileSync } from "node:child_process";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { expect, test, vi } from "vitest";
import { AGENTS, call, company, plan } from "../company.js";
import { deciding, hostOf, mailer, raised, says, thread } from "./host.js";

const drawn = (graph) => Object.keys(graph.getGraph({ xray: true }).nodes);
const STOCK_SCRIPT = () => ({
  director: [plan([{ agent: "operations", task: "List the stock." }])],
  operations: [plan([{ agent: "clerk", task: "List the stock." }])],
  clerk: [call("shop.stock"), "Anvils and bolts."],
});
const TREE = [
  "director:plan",
  "director:operations:plan",
  "director:operations:clerk:think",
  "director:communications:mailer:act",
];

test("draws the director, each manager and each employee, alone and in a host", async () => {
  const { director } = (await company()).cadre;
  expect(drawn(director.graph)).toEqual(expect.arrayContaining(TREE));
  for (const node of [director.graph, director.asNode()]) {
    const host = hostOf(node);
    expect(drawn(host)).toEqual(expect.arrayContaining(TREE.map((id) => `company:${id}`)));
    const picture = await host.getGraphAsync({ xray: true });
    expect(picture.drawMermaid()).toMatch(/subgraph director.*subgraph communications.*subgraph mailer/s);
    expect(picture.drawMermaid()).toContain(
      "operations_dispatch -.-> company_director_operations_clerk___start__",
    );
    expect(JSON.stringify([picture, await host.getGraphAsync()])).toContain("company:director:operations");
    expect([...host.getSubgraphs(undefined, true)].map(([path]) => path)).toContain(
      "company|director|operations|clerk",
    );
  }
});

test("runs the very graphs that it draws", async () => {
  const { cadre } = await company(STOCK_SCRIPT());
  const spies = [...cadre.director.graph.getSubgraphs(undefined, true)].map(
    ([path, graph]) => [path, vi.spyOn(graph, "_streamIterator")] as const,
  );
  const { messages } = await cadre.director.graph.invoke(says("Stock?"));
  expect(messages.at(-1).text).toBe("Anvils and bolts.");
  expect(spies.filter(([, spy]) => spy.mock.calls.length > 0).map(([path]) => path)).toEqual([
    "director",
    "director|operations",
    "director|operations|clerk",
  ]);
});

test("draws members whose names LangGraph would refuse, a shared member and a user's own graph", async () => {
  const own = new StateGraph(Annotation.Root({ output: Annotation<string> }))
    .addNode("look", () => ({}))
    .addNode("pay", () => ({ output: "Paid." }))
    .addEdge(START, "look")
    .addEdge("look", "pay")
    .compile();
  const agents = [
    { name: "messages", description: "Leads.", team: ["review", "progress", "refunds", "库存"] },
    { name: "review", description: "Leads.", team: ["库存"] },
    { name: "progress", description: "Works." },
    { name: "库存", description: "Works." },
    { name: "refunds", description: "Pays.", graph: own },
  ];
  const script = { messages: [plan([{ agent: "progress", task: "Go." }])], progress: ["Gone."] };
  const { graph } = (await company(script, { agents })).cadre.director;
  const ids = ["review", "review (agent):库存:think", "库存:think", "progress (agent):act", "refunds:pay"];
  expect(drawn(graph)).toEqual(expect.arrayContaining(ids.map((id) => `messages (agent):${id}`)));
  expect(graph.getGraph({ xray: true }).drawMermaid()).toContain("refunds");
  expect((await graph.invoke(says("Go."))).messages.at(-1).text).toBe("Gone.");
});

test("pauses for an approval as a graph of its own and as a subgraph, and shows its state", async () => {
  const { cadre, sent } = await company({ mailer });
  const unit = cadre.unit("mailer");
  const hosts = [hostOf(unit.graph), hostOf(unit.asNode()), unit.graph];
  for (const host of hosts) {
    if (host === unit.graph) host.checkpointer = new MemorySaver();
    const { pending } = raised(await host.invoke(says("Mail."), thread()));
    const { tasks } = await host.getState(thread(), { subgraphs: true });
    expect(tasks[0].interrupts).toMatchObject([{ value: { pending } }]);
    expect((await host.invoke(deciding(pending), thread())).messages.at(-1).text).toBe("Mailed: Mail.");
  }
  expect(sent).toHaveLength(3);
});

test("opens an organisation and makes its node without loading LangChain, and loads it to draw", () => {
  const program = `
    import { openCadre } from "cadre-agents";
    const loaded = () => Symbol.for("ls:tracing_async_local_storage") in globalThis;
    const cadre = await openCadre({ agents: ${JSON.stringify(AGENTS.map(({ tools, ...agent }) => agent))}, env: {} });
    cadre.director.asNode();
    const before = loaded();
    console.log(before, cadre.director.graph.getName(), loaded());`;
  const said = execFileSync(process.execPath, ["--input-type=module", "-e", program], { env: {} });
  expect(String(said)).toBe("false director true\n");
});

// Each of these is a part of LangGraph that it does not document. Subgraph discovery is the first test above.

test("LangGraph still takes a lent checkpointer from `__pregel_checkpointer` (units/saver.ts)", async () => {
  const [own, lent] = [new MemorySaver(), new MemorySaver()];
  const graph = hostOf(() => interrupt("Sure?"), {}, own);
  await graph.invoke(says("Go."), { configurable: { thread_id: "t", __pregel_checkpointer: lent } });
  expect([Object.keys(own.storage), await lent.getTuple(thread())]).toEqual([[], expect.anything()]);
});

test("LangGraph still counts a task's subgraphs in their namespaces (embed/identity.ts)", async () => {
  const seen: string[] = [];
  const inner = hostOf((_state, config) => void seen.push(config.executionInfo.checkpointNs), {}, null);
  const twice = async () => void [await inner.invoke(says("A")), await inner.invoke(says("B"))];
  await hostOf(twice).invoke(says("Go."), thread());
  expect(seen.map((ns) => ns.replace(/:[\w-]+/g, ":ID"))).toEqual([
    "company:ID|company:ID",
    "company:ID|1|company:ID",
  ]);
});

test("LangGraph still gives its stream handlers the names that runs/trace.ts looks for", async () => {
  const names: string[] = [];
  const host = hostOf(
    (_state, { callbacks }) => void names.push(...callbacks.handlers.map(({ name }) => name)),
  );
  for await (const _ of await host.stream(says("Go."), { ...thread(), streamMode: ["messages", "tools"] }));
  await (await host.streamEvents(says("Go."), { ...thread(), version: "v3" })).output;
  expect(new Set(names)).toEqual(
    new Set(["StreamMessagesHandler", "StreamProtocolMessagesHandler", "StreamToolsHandler"]),
  );
});
