// Subagents as tools. Tuned: results go up by `returnDirect`, and down from the parent's state, with no typing.
import { type BaseMessage, createAgent, type StructuredTool, type ToolRuntime, tool } from "langchain";
import { z } from "zod";
import type { Open } from "../w1/child.js";
import { isAnalyst, JOBS, type Role, rolePrompt, TEAMS } from "../w1/workload.js";
import { connect, saying } from "./langgraph.js";

const toolResults = (messages: BaseMessage[]) =>
  messages.flatMap((message) => (message.type === "tool" ? message.text : []));

function handedDown(member: Role, messages: BaseMessage[]): string[] {
  if (member === "communications") return toolResults(messages);
  return member === "writer" ? messages.slice(0, 1).map(({ text }) => text) : [];
}

/** After these, their lead has more to do. */
const RETURN_TO_LEAD: Role[] = ["research", "operations", "writer"];

export const open: Open = async (setting) => {
  const { model, checkpointer, toolOf, playerOf } = await connect(setting);

  const toolsOf = (role: Role): StructuredTool[] =>
    TEAMS[role]?.map(subagent) ?? [Object.assign(toolOf(role), { returnDirect: !isAnalyst(role) })];

  function subagent(role: Role): StructuredTool {
    const agent = createAgent({ model, systemPrompt: rolePrompt(role), tools: toolsOf(role) });
    async function ask({ task }: { task: string }, { state }: ToolRuntime<{ messages: BaseMessage[] }>) {
      const { messages } = await agent.invoke(
        saying([task, ...handedDown(role, state.messages)].join("\n\n")),
      );
      const last = messages.at(-1);
      return last?.type === "tool" ? toolResults(messages).join("\n\n") : last?.text;
    }
    return tool(ask, {
      name: role,
      description: JOBS[role],
      schema: z.object({ task: z.string() }),
      returnDirect: !RETURN_TO_LEAD.includes(role),
    });
  }

  return playerOf(
    createAgent({ model, checkpointer, systemPrompt: rolePrompt("director"), tools: toolsOf("director") }),
  );
};
