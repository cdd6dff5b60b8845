// No hierarchy: one agent of OpenAI Agents has every tool, and stops at the last write.
import { Agent, type FunctionTool, run } from "@openai/agents";
import type { Open } from "../w1/child.js";
import { employeesOf, flatPrompt, memberOf } from "../w1/workload.js";
import { connect, textOf } from "./openai-tools.js";
import { keep } from "./placeholders.js";

export const open: Open = async (setting) => {
  const { workload, rules, toolOf, playerOf } = await connect(setting);
  const tools = employeesOf(workload).map((role): FunctionTool => {
    const [tool, { source }] = [toolOf(role), memberOf(workload, role)];
    if (!source || source.analysis) return tool;
    return { ...tool, invoke: async (...call) => keep(role, textOf(await tool.invoke(...call))) };
  });
  const agent = new Agent({
    name: "generalist",
    model: "scripted",
    instructions: [flatPrompt(workload), ...rules].join("\n\n"),
    tools,
    toolUseBehavior: { stopAtToolNames: tools.slice(-1).map(({ name }) => name) },
  });
  return playerOf((request) => run(agent, request));
};
