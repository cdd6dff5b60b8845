import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { expect, test } from "vitest";
import { company } from "../company.js";

const refusal = (text) => ({ code: "invalid_call", message: expect.stringContaining(text) });

test.each([["Count."], [{ messages: [] }], [{ task: "Count.", input: { shelf: 1 } }]])(
  "invoke(%j) says how it is called, and starts no run",
  async (brief: any) => {
    const { cadre } = await company();
    await expect(cadre.director.invoke(brief)).rejects.toMatchObject(refusal("invoke({ task, inputs? })"));
    expect(await cadre.runs()).toEqual([]);
  },
);

test("a node with half a mapping starts no run", async () => {
  const { cadre } = await company();
  const node = cadre.director.asNode({ input: () => "Mail Ada." } as any);
  const host = new StateGraph(MessagesAnnotation).addNode("company", node).addEdge(START, "company");
  await expect(host.compile().invoke({ messages: [] })).rejects.toMatchObject(refusal("{ input, output }"));
  expect(await cadre.runs()).toEqual([]);
});
