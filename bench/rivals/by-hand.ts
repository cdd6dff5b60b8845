// The floor: W1 as a fixed LangGraph graph. There are no leads, and the model writes only the two analyses.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import type { Open } from "../w1/child.js";
import { rolePrompt } from "../w1/workload.js";
import { FILE, TITLE } from "../w1/workloads/report.js";
import { connect, textOf, threadOf } from "./langgraph.js";

const text = Annotation<string>;
const State = Annotation.Root({ week: text, market: text, news: text, sales: text, stock: text });

export const open: Open = async (setting) => {
  const { workload, model, checkpointer, toolOf, close } = await connect(setting);

  const call = (role: string, args: object) => toolOf(role).invoke(args).then(textOf);

  async function analyse(role: string, week: string): Promise<string> {
    const reply = await model.invoke([
      { role: "system", content: rolePrompt(workload, role) },
      { role: "user", content: `For week ${week}:\n${await call(role, { week })}` },
    ]);
    return reply.text;
  }

  const graph = new StateGraph(State)
    .addNode("readMarket", async ({ week }) => ({ market: await analyse("market_analyst", week) }))
    .addNode("readNews", async ({ week }) => ({ news: await analyse("news_analyst", week) }))
    .addNode("readSales", async ({ week }) => ({ sales: await call("sales_clerk", { week }) }))
    .addNode("readStock", async ({ week }) => ({ stock: await call("stock_clerk", { week }) }))
    .addNode("write", async ({ week, market, news, sales, stock }) => {
      await call("writer", { week, content: [TITLE, market, news, sales, stock].join("\n\n") });
    })
    .addNode("mail", async ({ week }) => {
      await call("mailer", { week, to: "board", attachment: FILE });
    });
  const reads = ["readMarket", "readNews", "readSales", "readStock"] as const;
  for (const read of reads) graph.addEdge(START, read);
  const compiled = graph
    .addEdge([...reads], "write")
    .addEdge("write", "mail")
    .compile({ checkpointer });
  return { run: (week) => compiled.invoke({ week }, threadOf(week)), close };
};
