import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { hashValue } from "../../core/json.js";
import type { Job } from "../../core/run.js";
import type { Engine } from "../engine.js";

/** A namespace inside a subgraph: the task around it, how often that task has started one before, its own task. */
const NESTED = /^(.*:[^|]+)(?:\|(\d+))?\|[^|]+$/;

const workOf = ({ request, graph, skill, inputs }: Job) => hashValue([request, graph, skill, inputs]);

/**
 * The id of the run that belongs to a host's task: the same after a retry, an interrupt or a crash, and
 * different in each turn. `call` tells apart the calls within one task. Undefined outside a graph.
 */
export async function runIdIn(
  { store, company }: Engine,
  job: Job,
  { executionInfo, metadata, configurable }: LangGraphRunnableConfig,
  call: unknown,
): Promise<string | undefined> {
  // As a tool of another Cadre, the call has a key of its own.
  if (configurable?.effectKey) return `host-${hashValue([job.agent, configurable.effectKey], 20)}`;
  if (!executionInfo) return undefined;
  const { threadId, checkpointNs, taskId } = executionInfo;
  const idAt = (...place: unknown[]) => `host-${hashValue([job.agent, threadId, call, ...place], 20)}`;
  const [, outer, started = "0"] = NESTED.exec(checkpointNs) ?? [];
  if (outer === undefined) return idAt(checkpointNs, taskId);

  // A retry starts a subgraph afresh, with new task ids. Only the job tells that from a second use of it.
  const idInStart = (start: number) => idAt(outer, start, metadata?.langgraph_step, metadata?.langgraph_path);
  for (let start = 0; start < Number(started); start++) {
    const earlier = await store.getRun(idInStart(start));
    if (earlier && workOf(earlier.job) === workOf(company.setup.redact(job))) return earlier.id;
  }
  return idInStart(Number(started));
}
