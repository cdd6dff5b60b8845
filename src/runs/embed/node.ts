import { AIMessage } from "@langchain/core/messages";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { hashValue } from "../../core/json.js";
import type { Job, Run } from "../../core/run.js";
import { answerOf } from "../../core/wording.js";
import { wrongCall } from "../create.js";
import type { Engine } from "../engine.js";
import { lastRequest, withConversation } from "./conversation.js";
import { runInHost } from "./host.js";

/** How a node reads and writes its host's state. */
export interface NodeMapping<State, Update> {
  /** A request, or a job such as `{ request, inputs }` or `{ graph, inputs }`. */
  input(state: State): string | Omit<Job, "agent"> | Promise<string | Omit<Job, "agent">>;
  /** Called once the run has ended, whether it succeeded or not. */
  output(run: Run, state: State): Update | Promise<Update>;
}

export const overMessages: NodeMapping<unknown, unknown> = {
  input: lastRequest,
  output(run) {
    const { id, status, error, files, usage } = run;
    const cadre = { runId: id, status, ...(error && { error }), files, usage };
    return { messages: [new AIMessage({ id, content: answerOf(run), response_metadata: { cadre } })] };
  },
};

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

export async function runNode<State, Update>(
  engine: () => Promise<Engine>,
  agent: string,
  mapping: NodeMapping<State, Update>,
  state: State,
  config: LangGraphRunnableConfig | undefined,
): Promise<Update> {
  if (!config?.executionInfo)
    throw wrongCall(`Add the node of ${agent} to a graph, or call it with the config that your node got.`);
  // Found only afterwards, a missing `output` would throw when the run has made its writes.
  if (typeof mapping.input !== "function" || typeof mapping.output !== "function")
    throw wrongCall("Give asNode() two functions, as { input, output }, or nothing to work over `messages`.");
  const given = await mapping.input(state);
  const job = { ...(typeof given === "string" ? { request: given } : given), agent };
  if (job.id === undefined) refuseSecondRequest(config.executionInfo, agent, job);
  return mapping.output(await runInHost(engine, withConversation(job, state), config), state);
}
