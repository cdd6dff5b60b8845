import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { hashValue } from "../core/json.js";
import type { Job } from "../core/run.js";
import type { RunRow } from "../core/store.js";
import type { Engine } from "../runs/engine.js";

/**
 * The namespace of a task inside a subgraph has three parts: the task around it, how many subgraphs that task has
 * started before, and the task itself. LangGraph does not document this format, so a test fails if it changes.
 */
const NESTED = /^(.*:[^|]+)(?:\|(\d+))?\|[^|]+$/;

const workOf = ({ request, graph, skill, inputs }: Job) => hashValue([request, graph, skill, inputs]);

/** Whom a job is for, by the context that is stored with it. */
const callerOf = ({ context }: Job) => hashValue(context ?? {});

/** One call can be made for several users. The first one's run has the call's id, and the others are numbered. */
const numbered = (id: string, number: number) => (number === 0 ? id : `host-${hashValue([id, number], 20)}`);

async function runsOf({ store }: Engine, id: string): Promise<RunRow[]> {
  const runs: RunRow[] = [];
  for (;;) {
    const run = await store.getRun(numbered(id, runs.length));
    if (!run) return runs;
    runs.push(run);
  }
}

/** By attempt at a host's task and by call: the runs that the attempt found, and the number that each caller took. */
const attempts = new WeakMap<object, Map<string, { found: Promise<RunRow[]>; taken: Map<string, number> }>>();

/** Callers who have taken over another's run, by its id, so that a retry finds it again. The oldest are forgotten. */
const resumers = new Map<string, string>();
const MAX_RESUMERS = 1000;

/** A caller takes their own run if there is one. Otherwise they take the next, which resumes it if it is another's. */
async function take(engine: Engine, attempt: object, id: string, caller: string): Promise<string> {
  const calls = attempts.get(attempt) ?? new Map();
  if (!calls.has(id)) attempts.set(attempt, calls.set(id, { found: runsOf(engine, id), taken: new Map() }));
  const { found, taken }: { found: Promise<RunRow[]>; taken: Map<string, number> } = calls.get(id);
  const runs = await found;
  let number = taken.get(caller);
  if (number === undefined) {
    const used = new Set(taken.values());
    number = runs.findIndex((run, index) => !used.has(index) && callerOf(run.job) === caller);
    if (number < 0) for (number = 0; used.has(number); ) number++;
    taken.set(caller, number);
  }
  const run = runs[number];
  if (run && callerOf(run.job) !== caller) resumers.set(run.id, caller);
  if (resumers.size > MAX_RESUMERS) resumers.delete(resumers.keys().next().value as string);
  return numbered(id, number);
}

/**
 * The id of the run that belongs to a host's task: the same after a retry, an interrupt or a crash, and
 * different in each turn and for each user that it serves. `call` tells apart the calls
 * within one task. Undefined outside a graph.
 */
export async function runIdIn(
  engine: Engine,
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
  const stored = engine.company.setup.redact(job);
  const caller = callerOf(stored);
  if (outer === undefined) return take(engine, executionInfo, idAt(checkpointNs, taskId), caller);

  // A retry starts a subgraph afresh, with new task ids, and so does a second use of it. A retry has the same job.
  const idInStart = (start: number) => idAt(outer, start, metadata?.langgraph_step, metadata?.langgraph_path);
  const isSame = (run: RunRow) =>
    workOf(run.job) === workOf(stored) && [callerOf(run.job), resumers.get(run.id)].includes(caller);
  for (let start = 0; start < Number(started); start++) {
    const earlier = (await runsOf(engine, idInStart(start))).find(isSame);
    if (earlier) return earlier.id;
  }
  return take(engine, executionInfo, idInStart(Number(started)), caller);
}
