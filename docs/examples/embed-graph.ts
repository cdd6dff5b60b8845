import { Annotation, interrupt, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ task: Annotation<string>, output: Annotation<string> });

export const refunds = new StateGraph(State)
  .addNode("decide", ({ task }) => {
    const way = interrupt({ question: `How do we pay? ${task}`, choices: ["card", "voucher"] });
    return { output: `Refunded by ${way}.` };
  })
  .addEdge(START, "decide")
  .compile();
