import { AIMessage } from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton as ambient } from "@langchain/core/singletons";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { wrongCall } from "../core/calls.js";
import { hashValue } from "../core/json.js";
import type { Job, Run } from "../core/run.js";
import { answerOf, factsOf } from "../core/wording.js";
import type { Engine } from "../runs/engine.js";
import { lastRequest, withConversation } from "./conversation.js";
import { runInHost } from "./host.js";
import { HostTokens } from "./tokens.js";

/** How a node reads and writes its host's state. */
export interface NodeMapping<State, Update> {
  /** A request, or a job such as `{ request, inputs }` or `{ graph, inputs }`. */
  input(state: State): string | Omit<Job, "agent"> | Promise<string | Omit<Job, "agent">>;
  /** Called once the run has ended, however it ended. `answer` is what the node over `messages` would say. */
  output(run: Run, state: State, answer: string): Update | Promise<Update>;
}

/** What each attempt at a host's task has asked of each agent. */
const asked = new WeakMap<object, Map<string, string>>();

/** A node's run is named after the host's task alone, so a second request there would get the first's answer. */
function refuseSecondRequest(attempt: object, agent: string, job: Job): void {
  const hashes = asked.get(attempt) ?? new Map<string, string>();
  const hash = hashValue(job);
  if ((hashes.get(agent) ?? hash) !== hash) {
    throw wrongCall(
      `The node of ${agent} got two requests in one task of its host. Fan out with Send, or use asTool().`,
    );
  }
  asked.set(attempt, hashes.set(agent, hash));
}

/** Runs a node. Without a mapping it answers the last human message of `messages` with one AI message. */
export async function runNode<State, Update>(
  engine: () => Promise<Engine>,
  agent: string,
  mapping: NodeMapping<State, Update> | undefined,
  state: State,
  config: LangGraphRunnableConfig | undefined,
): Promise<Update> {
  if (!config?.executionInfo)
    throw wrongCall(`Add the node of ${agent} to a graph, or call it with the config that your node got.`);
  // A missing `output` would otherwise be found only after the run had made its writes.
  if (mapping && (typeof mapping.input !== "function" || typeof mapping.output !== "function"))
    throw wrongCall("Give asNode() two functions, as { input, output }, or nothing to work over `messages`.");
  const { executionInfo } = config;
  // LangGraph's `interrupt` and `writer` find their task in the ambient config, which a runnable sets for itself.
  return ambient.runWithConfig(config, async () => {
    const given = mapping ? await mapping.input(state) : lastRequest(state);
    const job = { ...(typeof given === "string" ? { request: given } : given), agent };
    if (job.id === undefined) refuseSecondRequest(executionInfo, agent, job);
    const tokens = HostTokens.for(config, !mapping);
    try {
      const run = await runInHost(engine, withConversation(job, state), config, { onDelta: tokens?.hear });
      const [content, cadre] = [answerOf(run), factsOf(run)];
      await tokens?.finish(run.id, content, cadre);
      if (mapping) return await mapping.output(run, state, content);
      const id = tokens?.idFor(run.id) ?? run.id;
      return { messages: [new AIMessage({ id, content, response_metadata: { cadre } })] } as Update;
    } finally {
      await tokens?.withdraw();
    }
  });
}
