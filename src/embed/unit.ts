import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type * as LangGraph from "@langchain/langgraph";
import { z } from "zod";
import { parsed } from "../core/calls.js";
import type { AnswerDelta, RunEvent } from "../core/events.js";
import type { JsonObject } from "../core/json.js";
import type { Agent } from "../core/organisation.js";
import { jsonObjectSchema } from "../core/plan.js";
import type { Job, Run } from "../core/run.js";
import type { CallerContext } from "../core/watch.js";
import type { Company } from "../runs/company.js";
import { withHostContext } from "../runs/context.js";
import type { Engine } from "../runs/engine.js";
import type { Carrying } from "../runs/follow.js";
import { streamOf } from "../runs/stream.js";
import { asSubgraph, nodeName } from "../units/compile.js";
import { loadNow } from "./library.js";
import type { NodeMapping } from "./node.js";
import { type ToolOptions, toolOf, type UnitTool } from "./tool.js";

type Node<State, Update> = (state: State, config: LangGraph.LangGraphRunnableConfig) => Promise<Update>;

type Messages = typeof LangGraph.MessagesAnnotation;
type UnitGraph = LangGraph.CompiledStateGraph<
  Messages["State"],
  Messages["Update"],
  string,
  Messages["spec"],
  Messages["spec"]
>;

const USAGE = "Call invoke({ task, inputs? }), with the task in words. For messages, use asNode().";
const briefSchema = z.strictObject(
  { task: z.string(USAGE), inputs: jsonObjectSchema.optional(), context: jsonObjectSchema.optional() },
  USAGE,
);

/** `inputs` and `context` are those of a job. */
type Brief = { task: string; inputs?: JsonObject; context?: JsonObject };

/** `context` is treated as a host graph's is, so a node can pass its own config on. */
type CallOptions = Omit<Carrying, "reopening" | "hostContext" | "unattended"> & { context?: CallerContext };

/** An agent as something to call. */
export interface Unit {
  readonly name: string;
  readonly description: string;
  /** A compiled graph over `messages`. Its one node is `asNode()`, with the agent's own graph as its subgraph. */
  readonly graph: UnitGraph;
  invoke(brief: Brief, options?: CallOptions): Promise<Run>;
  /** `invoke`, as the run's events with the pieces of its answer between them. Leaving early cancels the run. */
  stream(
    brief: Brief,
    options?: Omit<CallOptions, "onEvent" | "onDelta">,
  ): AsyncGenerator<RunEvent | AnswerDelta, Run>;
  /** A LangGraph node that takes the last human message as its request, and adds its answer to `messages`. */
  asNode(): Node<{ messages: BaseMessage[] }, { messages: AIMessage[] }>;
  /** A LangGraph node over any state. */
  asNode<State, Update>(mapping: NodeMapping<State, Update>): Node<State, Update>;
  /** A LangChain tool that takes a `task`. Its message has the run as its `artifact`. */
  asTool(options?: ToolOptions): UnitTool;
}

/** What a unit needs of the Cadre that it belongs to. */
interface Owner {
  company: Company;
  engine(): Promise<Engine>;
  run(job: Job, carrying: Carrying): Promise<Run>;
}

const graphs = new WeakMap<Agent, UnitGraph>();

/**
 * Lets a node, which stays a plain function, show its graph to a host. LangGraph looks for subgraphs only in a
 * runnable, and finds those among the `steps` of one. A test fails if that changes.
 */
function showing<N extends Node<never, unknown>>(node: N, name: string, graph: () => UnitGraph): N {
  const runnable = { lc_runnable: true, lc_id: ["cadre", name], getName: () => name, invoke: node };
  return Object.defineProperty(Object.assign(node, runnable), "steps", { get: () => [graph()] });
}

export function unitOf(agent: Agent, { company, engine, run }: Owner): Unit {
  const { name, description } = agent;
  const { organisation, hosted } = company.setup;

  // LangChain loads when the node first runs or is drawn, so that opening an organisation stays quick.
  const nodeOf =
    <State, Update>(mapping?: NodeMapping<State, Update>): Node<State, Update> =>
    async (state, config) =>
      (await import("./node.js")).runNode(engine, name, mapping, state, config);

  function graph(): UnitGraph {
    const known = graphs.get(agent);
    if (known) return known;
    const library = loadNow<typeof LangGraph>("@langchain/langgraph");
    const { Runnable } = loadNow<typeof import("@langchain/core/runnables")>("@langchain/core/runnables");
    const { END, MessagesValue, START, StateGraph, StateSchema } = library;
    const state = { messages: MessagesValue };
    const node = nodeName(name, state);
    // The node runs again after each interrupt. Without that edge, Mermaid leaves out the subgraphs of a host.
    const options = { ...asSubgraph({ library, Runnable, organisation, hosted }, agent), ends: [node, END] };
    const compiled = new StateGraph(new StateSchema(state))
      .addNode(node, nodeOf<unknown, { messages: AIMessage[] }>(), options)
      .addEdge(START, node)
      .compile({ name, description }) as unknown as UnitGraph;
    graphs.set(agent, compiled);
    return compiled;
  }

  async function invoke(brief: Brief, { context, ...options }: CallOptions = {}): Promise<Run> {
    const { task, ...rest } = parsed(briefSchema, brief);
    const job = withHostContext(company.setup, { ...rest, request: task, agent: name }, context);
    return run(job, { ...options, hostContext: context });
  }

  return {
    name,
    description,
    get graph() {
      return graph();
    },
    invoke,
    stream: (brief, options) => streamOf((carrying) => invoke(brief, carrying), { ...options, deltas: true }),
    asNode: <State, Update>(mapping?: NodeMapping<State, Update>) => showing(nodeOf(mapping), name, graph),
    asTool: (options = {}) => toolOf(engine, agent, options),
  };
}
