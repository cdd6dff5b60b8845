import { Command } from "@langchain/langgraph";
import { failureOf } from "../core/errors.js";
import { shorten } from "../core/json.js";
import { passHalts } from "../journal/halt.js";
import type { Brief, StepResult, UnitContext } from "./brief.js";
import type { AgentGraph, NodeRunner } from "./compile.js";
import { type Edges, END } from "./edges.js";
import { lending, UnitSaver } from "./saver.js";

const TRACED_TASK_CHARS = 500;

/** All that an agent's checkpoint holds. What was said and returned is in the run's records, by handle. */
export interface Progress {
  /** The planning round, or the turn of the loop, from 1. */
  turn: number;
  /** Repairs or retries within that turn. */
  tries: number;
  /** What the next node needs to know of the last one. */
  note?: string;
  ending?: StepResult;
}

/** One agent's work on one brief. Every node gets it, and it is never checkpointed. */
export interface Assignment {
  ctx: UnitContext;
  brief: Brief;
}

/** What a node returns: the node to run next, and the state to checkpoint. */
export interface Move {
  to: string;
  progress: Progress;
}

type Node<A> = (assignment: A, progress: Progress) => Promise<Move>;

/** The code of each node that `edges.ts` names. */
export type Nodes<E extends Edges, A extends Assignment = Assignment> = Record<keyof E, Node<A>>;

export const end = (progress: Progress, ending: StepResult): Move => ({
  to: END,
  progress: { ...progress, ending },
});

/**
 * Starts an agent's graph at the node `first`, or resumes it from its checkpoint. A node that fails ends the graph
 * with the failure as a value. A node that halts interrupts the graph, and runs again when the graph is resumed.
 */
export async function runGraph<A extends Assignment>(
  graph: AgentGraph,
  nodes: Nodes<Edges, A>,
  first: string,
  assignment: A,
): Promise<StepResult> {
  const { ctx, brief } = assignment;
  const { run, scope } = ctx;
  let halt: unknown;

  const runNode: NodeRunner = async (name, progress, { callbacks }) => {
    try {
      const work = () => (nodes[name] as Node<A>)(assignment, progress);
      return await run.trace.under(scope, callbacks, work).catch((error) => {
        passHalts(error, ctx.signal);
        return end(progress, { error: run.redact(failureOf(error, ctx.step)) });
      });
    } catch (thrown) {
      halt = thrown;
      return undefined;
    }
  };

  const saver = await UnitSaver.open(ctx);
  // Going through START would cost each agent a superstep and a checkpoint more.
  const input = saver.begun
    ? null
    : new Command({ goto: first, update: { progress: { turn: 1, tries: 0 } } });
  // Every runnable's `stream` is built on this method. `invoke` adds two web streams, and some 7% to a run's own time.
  const states = graph._streamIterator(input, {
    ...run.trace.config(ctx, shorten(brief.task, TRACED_TASK_CHARS)),
    configurable: lending(saver, ctx),
    context: { runNode },
    // The agent's own limits bound its turns.
    recursionLimit: Number.MAX_SAFE_INTEGER,
    durability: "async",
    streamMode: "values",
  });
  let ending: StepResult | undefined;
  for await (const { progress } of states) ending = progress?.ending;
  if (halt !== undefined) throw halt;
  if (!ending) throw new Error(`The graph at ${scope} stopped without an ending.`);
  return ending;
}
