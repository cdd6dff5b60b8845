import { AIMessage } from "@langchain/core/messages";
import { StructuredTool, tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { createAgent } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { company } from "../company.js";
import { ListedChatModel } from "./chat-model.js";
import { deciding, hostOf, mailer, raised, says, thread } from "./host.js";

const mail = (task: string) => ({ name: "mailer", args: { task } });
const toolMessages = ({ messages }) => messages.filter(({ type }) => type === "tool");

test("is a LangChain tool, named as every model allows, that also works outside a graph", async () => {
  const agents = [{ name: "库存 v2.1", description: "Counts.", tools: [] }];
  const { cadre } = await company({ "库存 v2.1": ["Four."] }, { agents });
  const counter = cadre.director.asTool();
  expect(counter).toBeInstanceOf(StructuredTool);
  expect(counter).toMatchObject({ name: expect.stringMatching(/^[\w-]{1,64}$/), description: "Counts." });
  expect(cadre.director.asTool({ name: "count" }).name).toBe("count");
  expect(await counter.invoke({ task: "How many?" })).toBe("Four.");
  await expect(counter.invoke({ task: "Again?" })).rejects.toMatchObject({ code: "model_refused" });
});

test("never calls a waiting run done outside a graph", async () => {
  const { cadre } = await company({ mailer });
  const reply = await cadre
    .unit("mailer")
    .asTool()
    .invoke({ ...mail("a"), type: "tool_call", id: "1" });
  expect(reply).toMatchObject({ status: "error", artifact: { status: "waiting" } });
  expect(reply.text).toContain(`cadre approve ${reply.artifact.pending[0].id}`);
});

test("serves createAgent through an approval, and sees its conversation", async () => {
  const { cadre, sent, model } = await company({ mailer });
  const agent = createAgent({
    model: new ListedChatModel(["Hello, Ann.", [mail("Greet Ann.")], "It is sent."]),
    tools: [cadre.unit("mailer").asTool()],
    checkpointer: new MemorySaver(),
  });
  await agent.invoke(says("I am Ann."), thread());
  const { pending } = raised(await agent.invoke(says("Mail me."), thread()));
  const events = [];
  for await (const chunk of await agent.stream(deciding(pending), { ...thread(), streamMode: "custom" }))
    events.push(chunk.cadre.type);

  expect(events).toContain("tool.finished");
  expect(toolMessages((await agent.graph.getState(thread())).values)).toMatchObject([
    { content: "Mailed: Greet Ann.", status: "success", artifact: { effects: [{ status: "done" }] } },
  ]);
  expect(sent).toHaveLength(1);
  const heard = model.requests[0].messages.map(({ text }) => text);
  expect(heard).toEqual(expect.arrayContaining(["I am Ann.", "Hello, Ann.", "Mail me."]));
});

test("gathers the parallel calls of one task in one interrupt, and gives each its own decision", async () => {
  const { cadre, sent } = await company({ mailer });
  const host = hostOf(new ToolNode([cadre.unit("mailer").asTool()]));
  const tool_calls = ["a", "b", "c"].map((to) => ({ ...mail(to), id: to }));
  const { pending } = raised(
    await host.invoke({ messages: [new AIMessage({ content: "", tool_calls })] }, thread()),
  );
  const of = (to) => pending.filter(({ args }) => args.task === to);
  expect(pending).toHaveLength(3);

  const rest = raised(await host.invoke(deciding(of("b"), { action: "reject" }), thread()));
  expect(rest.pending.map(({ args }) => args.task).sort()).toEqual(["a", "c"]);
  const last = raised(await host.invoke(deciding(of("c")), thread()));
  expect(last).toEqual({ type: "cadre.waiting", runIds: [of("a")[0].runId], pending: of("a") });
  expect(toolMessages(await host.invoke(deciding(of("a")), thread()))).toMatchObject([
    { tool_call_id: "a", content: "Mailed: a" },
    { tool_call_id: "b", status: "error", content: expect.stringContaining("host rejected") },
    { tool_call_id: "c", content: "Mailed: c" },
  ]);
  expect(sent).toEqual([{ task: "c" }, { task: "a" }]);
});

test("runs on a LangChain chat model and tool, whose calls stay out of the host's message stream", async () => {
  const price = tool(({ sku }) => ({ sku, euros: 12 }), {
    name: "price",
    description: "Gives a price.",
    schema: z.object({ sku: z.string() }),
    metadata: { annotations: { readOnlyHint: true } },
  });
  const inner = new ListedChatModel([[{ name: "price", args: { sku: "A-1" } }], "Twelve euros."]);
  const agents = [{ name: "pricer", description: "Knows prices.", tools: ["price"] }];
  const { cadre } = await company({}, { agents, tools: [price], models: { default: inner } });
  const outer = new ListedChatModel([[{ name: "pricer", args: { task: "Price A-1." } }], "It is 12."]);
  const agent = createAgent({ model: outer, tools: [cadre.director.asTool()] });

  const streamed = [];
  for await (const [message] of await agent.stream(says("A-1?"), { streamMode: "messages" }))
    streamed.push([message.type, message.text]);
  expect(streamed).toEqual([
    ["ai", ""],
    ["tool", "Twelve euros."],
    ["ai", "It is 12."],
  ]);
  expect(inner.heard[1].at(-1).text).toContain('"euros":12');
});

test("keeps its own graph's config from a tool that runs a graph", async () => {
  const seen = [];
  const inner = hostOf((_state, config) => void seen.push(config.executionInfo), {}, null);
  const tools = [
    {
      name: "shop.graph",
      description: "Runs a graph.",
      readOnly: true,
      run: () => inner.invoke(says("Hi.")),
    },
  ];
  const { cadre, model } = await company(
    { clerk: [{ calls: [{ tool: "shop.graph" }] }, "Done."] },
    { tools },
  );
  await cadre.run({ agent: "clerk", request: "Go." });
  expect(model.requests[1].messages.at(-1).text).toContain("Hi.");
  expect(seen).toMatchObject([{ threadId: undefined, checkpointNs: expect.not.stringContaining("|") }]);
});
