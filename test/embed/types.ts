// Compiled, and never run.
import { Annotation, MessagesValue, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { openCadre, type Unit } from "cadre-agents";
import { createAgent } from "langchain";
import { z } from "zod";

declare const unit: Unit;

const Chat = new StateSchema({ messages: MessagesValue, topic: z.string() });
const chat = new StateGraph(Chat)
  .addNode("company", unit.asNode())
  .addNode("tools", new ToolNode([unit.asTool()]));

const Ticket = Annotation.Root({ question: Annotation<string>, answer: Annotation<string> });
type Ticket = typeof Ticket.State;
const input = ({ question }: Ticket) => question;

const node = unit.asNode({ input, output: (run, { question }) => ({ answer: question + run.text }) });
new StateGraph(Ticket).addNode("company", node);

// @ts-expect-error This state has no messages.
await unit.asNode()({ question: "Why?" }, {});
// @ts-expect-error The answer is text.
(await node({ question: "Why?", answer: "" }, {})).answer satisfies number;
// @ts-expect-error The unit is the agent.
unit.asNode({ input: () => ({ agent: "other" }), output: () => ({}) });
// @ts-expect-error A tool takes a task.
await unit.asTool().invoke({ request: "Count." });

await openCadre({
  agents: [
    { name: "chat", description: "A graph.", graph: chat.compile() },
    { name: "agent", description: "An agent.", graph: createAgent({ model: "any", tools: [unit.asTool()] }) },
  ],
});
