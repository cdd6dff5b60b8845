// Subagents as tools. Tuned: results go up by `returnDirect`, and down from the parent's state, with no typing.
import { type BaseMessage, createAgent, type StructuredTool, type ToolRuntime, tool } from "langchain";
import { z } from "zod";
import type { Open } from "../w1/child.js";
import { isAwaited, memberOf, needsOf, rolePrompt } from "../w1/workload.js";
import { connect, saying, textOf } from "./langgraph.js";
import { callFilled, keep, PLACEHOLDER_RULE, withPlaceholders } from "./placeholders.js";

const toolResults = (messages: BaseMessage[]) => [
  ...new Set(messages.flatMap((message) => (message.type === "tool" ? message.text : []))),
];

/** What a lead has found, or else what it was given. */
const handedDown = (messages: BaseMessage[]): string[] =>
  toolResults(messages).length > 0 ? toolResults(messages) : messages.slice(0, 1).map(({ text }) => text);

export const open: Open = async (setting) => {
  const { workload, model, checkpointer, toolOf, playerOf } = await connect(setting);
  const custom = setting.form === "custom";

  function filling(plain: StructuredTool): StructuredTool {
    const { name, description, schema } = plain;
    const call = (args: unknown) =>
      callFilled(args as Record<string, string>, (filled) => plain.invoke(filled).then(textOf));
    return tool(call, { name, description, schema });
  }

  function agentOf(role: string) {
    const { team, source, sink } = memberOf(workload, role);
    const fills = custom && Boolean(sink?.from.length);
    const tools = team?.map(subagent) ?? [
      Object.assign(fills ? filling(toolOf(role)) : toolOf(role), { returnDirect: !source?.analysis }),
    ];
    const systemPrompt = [rolePrompt(workload, role), ...(fills ? [PLACEHOLDER_RULE] : [])].join("\n\n");
    return createAgent({ model, systemPrompt, tools, ...(role === "director" && { checkpointer }) });
  }

  function subagent(role: string): StructuredTool {
    const agent = agentOf(role);
    const { job, source } = memberOf(workload, role);
    const needsData = needsOf(workload, role).length > 0;
    async function ask({ task }: { task: string }, { state }: ToolRuntime<{ messages: BaseMessage[] }>) {
      const { messages } = await agent.invoke(
        saying([task, ...(needsData ? handedDown(state.messages) : [])].join("\n\n")),
      );
      const last = messages.at(-1);
      const answer = last?.type === "tool" ? toolResults(messages).join("\n\n") : `${last?.text}`;
      return source ? keep(role, answer) : answer;
    }
    return tool(ask, {
      name: role,
      description: job,
      schema: z.object({ task: z.string() }),
      returnDirect: !isAwaited(workload, role),
    });
  }

  const player = playerOf(agentOf("director"));
  return custom ? { ...player, run: (week) => withPlaceholders(() => player.run(week)) } : player;
};
