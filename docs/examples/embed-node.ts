import { Annotation, Command, isInterrupted, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import type { CadreInterrupt, CadreResume, Pending, Unit } from "cadre-agents";

const Ticket = Annotation.Root({ question: Annotation<string>, answer: Annotation<string> });

export async function answerTicket(unit: Unit, question: string, allows: (item: Pending) => boolean) {
  const node = unit.asNode({
    input: (state: typeof Ticket.State) => state.question,
    output: (run) => ({ answer: run.error?.message ?? run.text }),
  });
  const graph = new StateGraph(Ticket)
    .addNode("company", node)
    .addEdge(START, "company")
    .compile({ checkpointer: new MemorySaver() });
  const config = { configurable: { thread_id: "ticket-1" } };

  let state = await graph.invoke({ question }, config);
  while (isInterrupted<CadreInterrupt>(state)) {
    const pending = state.__interrupt__.flatMap(({ value }) => value?.pending ?? []);
    if (pending.length === 0) throw new Error("The run waits for a time. Resume the thread later.");
    const resume: CadreResume = { decisions: {}, by: "ada" };
    for (const item of pending) resume.decisions[item.id] = { action: allows(item) ? "approve" : "reject" };
    state = await graph.invoke(new Command({ resume }), config);
  }
  return state.answer;
}
