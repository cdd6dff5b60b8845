// Agents as tools. Tuned: results go up by `toolUseBehavior`, and reach the writer through the run's context.
// The SDK has no checkpoints, so this contestant stores nothing.
import {
  Agent,
  getAllMcpTools,
  MCPServerStdio,
  OpenAIProvider,
  run,
  setDefaultModelProvider,
  setTracingDisabled,
  type ToolToFinalOutputFunction,
} from "@openai/agents";
import type { Open } from "../w1/child.js";
import {
  isAnalyst,
  isSource,
  JOBS,
  type Role,
  requestFor,
  rolePrompt,
  TEAMS,
  TOOLS,
} from "../w1/workload.js";

/** The parts of the report so far. */
type Parts = string[];

const textOf = (output: unknown): string =>
  typeof output === "string" ? output : (output as { text: string }).text;

/** Ends an agent's turn with what its tools returned, unless it has more to do. */
const returnResults: ToolToFinalOutputFunction = ({ context }, results) => {
  const outputs = results.flatMap((result) =>
    result.type === "function_output" ? { from: result.tool.name as Role, text: textOf(result.output) } : [],
  );
  if (outputs.some(({ from }) => ["research", "operations", "writer"].includes(from)))
    return { isFinalOutput: false, isInterrupted: undefined };
  for (const { from, text } of outputs) if (isSource(from)) (context as Parts).push(text);
  const finalOutput = outputs.map(({ text }) => text).join("\n\n");
  return { isFinalOutput: true, isInterrupted: undefined, finalOutput };
};

export const open: Open = async ({ modelUrl, server }) => {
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
  const tools = await getAllMcpTools<Parts>([office]);

  const asTool = (role: Role) =>
    agent(role).asTool({
      toolName: role,
      toolDescription: JOBS[role],
      customOutputExtractor: ({ finalOutput }) => `${finalOutput}`,
    });

  function agent(role: Role): Agent<Parts> {
    return new Agent<Parts>({
      name: role,
      model: "scripted",
      instructions: ({ context }) => [rolePrompt(role), ...(role === "writer" ? context : [])].join("\n\n"),
      tools: TEAMS[role]?.map(asTool) ?? tools.filter(({ name }) => name === TOOLS[role]),
      toolUseBehavior: isAnalyst(role) ? "run_llm_again" : returnResults,
    });
  }

  const director = agent("director");
  return { run: (week) => run(director, requestFor(week), { context: [] }), close: () => office.close() };
};
