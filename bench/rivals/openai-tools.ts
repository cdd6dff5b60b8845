// What the contestants on OpenAI Agents share: the model and the MCP tools. The SDK has no checkpoints.
import {
  type FunctionTool,
  getAllMcpTools,
  MCPServerStdio,
  OpenAIProvider,
  setDefaultModelProvider,
  setTracingDisabled,
} from "@openai/agents";
import type { Setting } from "../w1/child.js";
import { memberOf } from "../w1/workload.js";
import { workloadOf } from "../w1/workloads/index.js";
import { callFilled, PLACEHOLDER_RULE, withPlaceholders } from "./placeholders.js";

export const textOf = (output: unknown): string =>
  typeof output === "string" ? output : (output as { text: string }).text;

export async function connect<Context>({ job, form, modelUrl, server }: Setting) {
  setTracingDisabled(true);
  setDefaultModelProvider(
    new OpenAIProvider({ baseURL: modelUrl, apiKey: "not-a-real-key", useResponses: false }),
  );
  const office = new MCPServerStdio({
    name: "office",
    cacheToolsList: true,
    clientSessionTimeoutSeconds: 60,
    ...server,
  });
  await office.connect();
  const tools = (await getAllMcpTools<Context>([office])) as FunctionTool<Context>[];
  const workload = workloadOf(job);
  const custom = form === "custom";
  return {
    workload,
    rules: custom ? [PLACEHOLDER_RULE] : [],
    toolOf(role: string): FunctionTool<Context> {
      const { tool: name, sink } = memberOf(workload, role);
      const tool = tools.find((each) => each.name === name) as FunctionTool<Context>;
      if (!custom || !sink) return tool;
      return {
        ...tool,
        invoke: (context, input) =>
          callFilled(JSON.parse(input), (args) => tool.invoke(context, JSON.stringify(args)).then(textOf)),
      };
    },
    playerOf: (run: (request: string) => Promise<unknown>) => ({
      run: (week: string) =>
        custom ? withPlaceholders(() => run(workload.request(week))) : run(workload.request(week)),
      close: () => office.close(),
    }),
  };
}
