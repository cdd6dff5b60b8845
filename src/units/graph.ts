import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import {
  Annotation,
  BaseCheckpointSaver,
  Command,
  END,
  interrupt,
  type LangGraphRunnableConfig,
} from "@langchain/langgraph";
import { failureOf } from "../core/errors.js";
import { passHalts } from "../journal/halt.js";
import type { Brief, Desk, Ending } from "./brief.js";

/** All that an agent's checkpoint holds. What was said and returned is in the run's records, by handle. */
export interface Progress {
  /** The planning round, or the turn of the loop, from 1. */
  turn: number;
  /** Repairs or retries within that turn. */
  tries: number;
  /** What the next node needs to know of the last one. */
  note?: string;
  ending?: Ending;
}

export const UnitState = Annotation.Root({ progress: Annotation<Progress> });

/** One agent's work on one brief. It reaches the nodes as context, and is never checkpointed. */
export interface Assignment {
  desk: Desk;
  brief: Brief;
  halt?: unknown;
}

export interface Move {
  to: string;
  progress: Progress;
}

export const end = (progress: Progress, ending: Ending): Move => ({
  to: END,
  progress: { ...progress, ending },
});

/** Makes a graph node of `move`. A failure ends the graph as a value; a halt parks it, to run this node again. */
export function node<A extends Assignment>(move: (assignment: A, progress: Progress) => Promise<Move>) {
  return async ({ progress }: typeof UnitState.State, config: LangGraphRunnableConfig): Promise<Command> => {
    const assignment = config.context?.assignment as A;
    const { desk } = assignment;
    try {
      // A tool may run a graph of its own, which must not become a subgraph of this one.
      const next = await detached(() => move(assignment, progress)).catch((error) => {
        passHalts(error, desk.signal);
        return end(progress, { error: desk.run.redact(failureOf(error, desk.step)) });
      });
      // A checkpoint must never be ahead of the records that it stands on.
      await desk.run.writer.flush();
      return new Command({ goto: next.to, update: { progress: next.progress } });
    } catch (halt) {
      assignment.halt = halt;
      return interrupt(null);
    }
  };
}

const SEPARATOR = "\n";

/**
 * Files each agent's checkpoints under its run's thread, with its scope as the namespace. LangGraph would
 * name a subgraph's namespace by call order, which can differ after a restart.
 */
export class ScopedSaver extends BaseCheckpointSaver {
  private readonly saver: BaseCheckpointSaver;

  constructor(saver: BaseCheckpointSaver) {
    super(saver.serde);
    this.saver = saver;
  }

  async getTuple(config: RunnableConfig) {
    const tuple = await this.saver.getTuple(stored(config));
    if (!tuple) return undefined;
    const parentConfig = tuple.parentConfig && asAsked(tuple.parentConfig, config);
    return { ...tuple, config: asAsked(tuple.config, config), parentConfig };
  }

  list(...[config, options]: Parameters<BaseCheckpointSaver["list"]>) {
    return this.saver.list(stored(config), options);
  }

  async put(...[config, ...rest]: Parameters<BaseCheckpointSaver["put"]>) {
    return asAsked(await this.saver.put(stored(config), ...rest), config);
  }

  putWrites(...[config, ...rest]: Parameters<BaseCheckpointSaver["putWrites"]>) {
    return this.saver.putWrites(stored(config), ...rest);
  }

  deleteThread(threadId: string) {
    return this.saver.deleteThread(threadId);
  }
}

/**
 * For Cadre's own graphs. Pending writes keep one node's work while another in its superstep is unfinished,
 * and these graphs run one node at a time, each of which replays from the records.
 */
export class UnitSaver extends ScopedSaver {
  override async putWrites() {}
}

function stored({ configurable }: RunnableConfig): RunnableConfig {
  const [thread_id, scope] = String(configurable?.thread_id).split(SEPARATOR);
  // Only a user's own graph has namespaces below its scope.
  const checkpoint_ns = configurable?.checkpoint_ns ? `${scope}|${configurable.checkpoint_ns}` : scope;
  return { configurable: { thread_id, checkpoint_ns, checkpoint_id: configurable?.checkpoint_id } };
}

function asAsked({ configurable }: RunnableConfig, asked: RunnableConfig): RunnableConfig {
  const { thread_id, checkpoint_ns = "" } = asked.configurable ?? {};
  return { configurable: { ...configurable, thread_id, checkpoint_ns } };
}

/** The thread id under which `ScopedSaver` keeps the graph that works at a desk. */
export const threadOf = ({ run, scope }: Desk): string => run.id + SEPARATOR + scope;

/** Runs `work` outside any LangGraph node that it was called from, so that it inherits no config. */
export function detached<T>(work: () => T): T {
  return AsyncLocalStorageProviderSingleton.getInstance().run(undefined, work);
}

export interface UnitGraph {
  checkpointer?: BaseCheckpointSaver | boolean;
  invoke(input: object | null, config: object): Promise<{ progress?: Progress }>;
}

/** Starts an agent's graph at the node `first`, or resumes it from its checkpoint. */
export async function runGraph<A extends Assignment>(
  graph: UnitGraph,
  first: string,
  assignment: A,
): Promise<Ending> {
  const { scope } = assignment.desk;
  const configurable = { thread_id: threadOf(assignment.desk) };
  const begun = await (graph.checkpointer as BaseCheckpointSaver).getTuple({ configurable });
  // Turns are bounded by the agent's own limits.
  const config = {
    configurable,
    context: { assignment },
    recursionLimit: Number.MAX_SAFE_INTEGER,
    durability: "async",
  };
  // Going through START would cost each agent a superstep and a checkpoint more.
  const input = begun ? null : new Command({ goto: first, update: { progress: { turn: 1, tries: 0 } } });
  const { progress } = await detached(() => graph.invoke(input, config));
  if (assignment.halt !== undefined) throw assignment.halt;
  if (!progress?.ending) throw new Error(`The graph at ${scope} stopped without an ending.`);
  return progress.ending;
}
