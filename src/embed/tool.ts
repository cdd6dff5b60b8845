import type { ToolMessage } from "@langchain/core/messages";
import type { DynamicStructuredTool, ToolRuntime } from "@langchain/core/tools";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { z } from "zod";
import { CadreError } from "../core/errors.js";
import type { Agent } from "../core/organisation.js";
import { answerOf, callableName, factsOf } from "../core/wording.js";
import type { Engine } from "../runs/engine.js";
import { loadNow } from "./library.js";

export interface ToolOptions {
  /** By default the agent's own. */
  name?: string;
  description?: string;
}

const inputSchema = z.object({
  task: z.string().describe("What to do, in full, with every name, number and address that it needs."),
});

type Input = z.infer<typeof inputSchema>;

export type UnitTool = DynamicStructuredTool<typeof inputSchema, Input, Input, string | ToolMessage>;

type Runtime = LangGraphRunnableConfig & Partial<Pick<ToolRuntime, "state" | "toolCall">>;

export function toolOf(engine: () => Promise<Engine>, agent: Agent, options: ToolOptions): UnitTool {
  const { name = callableName(agent.name), description = agent.description } = options;

  async function call({ task }: Input, runtime: Runtime): Promise<string | ToolMessage> {
    const [{ runInHost }, { withConversation }, messages] = await Promise.all([
      import("./host.js"),
      import("./conversation.js"),
      import("@langchain/core/messages"),
    ]);
    const callId = runtime.toolCall?.id;
    const job = withConversation({ request: task, agent: agent.name }, runtime.state);
    // Some models give every call the same id, and code gives none, so the task is part of the name too.
    const run = await runInHost(engine, job, runtime, { call: [callId, task] });
    const content = answerOf(run);
    const status = run.status === "succeeded" ? "success" : "error";
    if (callId)
      return new messages.ToolMessage({
        tool_call_id: callId,
        name,
        content,
        status,
        artifact: run,
        response_metadata: { cadre: factsOf(run) },
      });
    if (status === "error") throw new CadreError(run.error?.code ?? "unanswered", content);
    return content;
  }

  return loadNow<typeof import("@langchain/core/tools")>("@langchain/core/tools").tool(call, {
    name,
    description,
    schema: inputSchema,
  });
}
