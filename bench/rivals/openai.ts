// Agents as tools. Tuned: results go up by `toolUseBehavior`, and reach those who need them through the run's context.
import { Agent, run, type ToolToFinalOutputFunction } from "@openai/agents";
import type { Open } from "../w1/child.js";
import { isAwaited, memberOf, rolePrompt } from "../w1/workload.js";
import { connect, textOf } from "./openai-tools.js";
import { keep } from "./placeholders.js";

/** By source, the parts so far. */
type Parts = Record<string, string>;

export const open: Open = async (setting) => {
  const { workload, rules, toolOf, playerOf } = await connect<Parts>(setting);

  /** Ends an agent's turn with what its tools returned, unless it has more to do. */
  const returnResults: ToolToFinalOutputFunction = ({ context }, results) => {
    const outputs = results.flatMap((result) =>
      result.type === "function_output" ? { from: result.tool.name, text: textOf(result.output) } : [],
    );
    for (const { from, text } of outputs) (context as Parts)[from] = text;
    if (outputs.some(({ from }) => isAwaited(workload, from)))
      return { isFinalOutput: false, isInterrupted: undefined };
    const finalOutput = [...new Set(outputs.map(({ text }) => text))].join("\n\n");
    return { isFinalOutput: true, isInterrupted: undefined, finalOutput };
  };

  function asTool(role: string) {
    const { job, source } = memberOf(workload, role);
    return agent(role).asTool({
      toolName: role,
      toolDescription: job,
      customOutputExtractor: ({ finalOutput }) => (source ? keep(role, `${finalOutput}`) : `${finalOutput}`),
    });
  }

  function agent(role: string): Agent<Parts> {
    const { team, source, sink } = memberOf(workload, role);
    const from = sink?.from ?? [];
    return new Agent<Parts>({
      name: role,
      model: "scripted",
      instructions: ({ context }) =>
        [
          rolePrompt(workload, role),
          ...(from.length > 0 ? rules : []),
          ...from.map((name) => context[name]),
        ].join("\n\n"),
      tools: team?.map(asTool) ?? [toolOf(role)],
      toolUseBehavior: source?.analysis ? "run_llm_again" : returnResults,
    });
  }

  const director = agent("director");
  return playerOf((request) => run(director, request, { context: {} }));
};
