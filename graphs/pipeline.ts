import { fileURLToPath } from "node:url";
import { AIMessage } from "@langchain/core/messages";
import { Annotation, END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { openCadre } from "cadre-agents";

// A LangGraph pipeline with the company inside it. `langgraphjs dev` serves it: see langgraph.json.
export const cadre = await openCadre({ dir: fileURLToPath(new URL("..", import.meta.url)) });

const State = Annotation.Root({
  ...MessagesAnnotation.spec,
  /** The files of the latest weekly report. */
  files: Annotation<string[]>,
});
type State = typeof State.State;

/** Commands run saved graphs, which need no model. Anything else goes to the director. */
function route({ messages }: State) {
  const text = messages.at(-1)?.text.trim();
  if (text === "/weekly") return "weekly";
  return text === "/remind" ? "remind" : "company";
}

const weekly = cadre.director.asNode({
  input: (_state: State) => ({ graph: "weekly-report" }),
  output: (run, _state, answer) => ({ files: run.files, messages: [new AIMessage(answer)] }),
});

// Its mails need approval, which reaches the pipeline's caller as an interrupt.
const remind = cadre.director.asNode({
  input: (_state: State) => ({ graph: "overdue-reminders" }),
  output: (_run, _state, answer) => ({ messages: [new AIMessage(answer)] }),
});

/** The server supplies a checkpointer. To run it yourself, compile `pipeline` with one. */
export const pipeline = new StateGraph(State)
  .addNode("company", cadre.director.asNode())
  .addNode("weekly", weekly)
  .addNode("remind", remind)
  .addConditionalEdges(START, route, ["company", "weekly", "remind"])
  .addEdge("company", END)
  .addEdge("weekly", END)
  .addEdge("remind", END);

export const graph = pipeline.compile();
