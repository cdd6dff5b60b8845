import type { Runnable } from "@langchain/core/runnables";
import type * as LangGraph from "@langchain/langgraph";
import { z } from "zod";
import { CadreError } from "../core/errors.js";
import { type Agent, isLead, type Organisation } from "../core/organisation.js";
import { type Edges, EMPLOYEE, END, LEAD } from "./edges.js";
import type { Move, Progress } from "./graph.js";

type Config = LangGraph.LangGraphRunnableConfig;
type State = { progress: Progress };

type Channels = { progress: LangGraph.LastValue<Progress> };

export type AgentGraph = LangGraph.CompiledStateGraph<State, Partial<State>, string, Channels, Channels>;

/** Runs one node for one assignment, and reaches the graph as its context. It gives undefined if the node halted. */
export type NodeRunner = (node: string, progress: Progress, config: Config) => Promise<Move | undefined>;

/** What graphs are compiled from. The caller loads LangGraph, so that opening an organisation does not. */
export interface GraphSource {
  library: typeof LangGraph;
  Runnable: typeof Runnable;
  organisation: Organisation;
  /** The users' own graphs that were given in code, by agent. */
  hosted: Record<string, unknown>;
}

/** The node that runs steps. It calls the members' graphs, and every agent has it for written steps. */
export const DISPATCH = "dispatch";

/** An employee's loop, with the node that runs a skill's steps for `act`, or a graph's steps by themselves. */
const WORKER: Edges = { ...EMPLOYEE, act: [...EMPLOYEE.act, DISPATCH], [DISPATCH]: ["act", END] };

/** The LangGraph server reads a state that has a schema directly. For any other it runs the TypeScript compiler. */
const STATE = { progress: z.any() };

const compiled = new WeakMap<Organisation, Map<string, AgentGraph>>();

export const plans = (agent: Agent): boolean => isLead(agent) || agent.mode === "plan";

function outsideRun(): never {
  throw new CadreError("invalid_call", "An agent's graph works only inside a run. Invoke `unit.graph`.");
}

/** LangGraph refuses a node whose name is taken by another node, by the state, or by a property of every object. */
export const nodeName = (agent: string, taken: object): string =>
  agent in taken ? `${agent} (agent)` : agent;

/** The options of the node that stands for an agent in a graph around it. */
export function asSubgraph(source: GraphSource, agent: Agent) {
  const graph = agent.graph ? source.hosted[agent.name] : graphOf(source, agent);
  return { subgraphs: graph ? [graph as AgentGraph] : [], metadata: { description: agent.description } };
}

/** A node is a runnable, since LangGraph would give a plain function an ambient config that costs time and is unused. */
function nodeOf({ library: { Command, GraphInterrupt }, Runnable }: GraphSource, name: string) {
  class Node extends Runnable<State, LangGraph.Command> {
    override name = name;
    lc_namespace = ["cadre"];

    async invoke({ progress }: State, config: Config = {}) {
      const runNode: NodeRunner = config.context?.runNode ?? outsideRun;
      const move = await runNode(name, progress, config);
      if (!move) throw new GraphInterrupt([{ value: null }]);
      return new Command({ goto: move.to, update: { progress: move.progress } });
    }
  }
  return new Node();
}

function compile(source: GraphSource, agent: Agent): AgentGraph {
  const { START, StateGraph, StateSchema } = source.library;
  const edges: Edges = plans(agent) ? LEAD : WORKER;
  const builder = new StateGraph(new StateSchema(STATE)) as unknown as LangGraph.StateGraph<
    Channels,
    State,
    Partial<State>,
    string
  >;
  const members = agent.team.map((name) => ({ name, node: nodeName(name, { ...edges, ...STATE }) }));

  for (const [name, next] of Object.entries(edges)) {
    const called = name === DISPATCH ? members.map(({ node }) => node) : [];
    builder.addNode(name, nodeOf(source, name), { ends: [...next, ...called] });
  }
  // Dispatch invokes these same graphs itself: LangGraph's supersteps would make a step wait for unrelated ones.
  for (const { name, node } of members) {
    const member = source.organisation.agents[name] as Agent;
    builder.addNode(node, outsideRun, { ...asSubgraph(source, member), ends: [DISPATCH] });
  }
  // `runGraph` enters at one of these nodes directly.
  builder.addConditionalEdges(START, outsideRun, [Object.keys(edges)[0] as string, DISPATCH]);
  return builder.compile({ name: agent.name, description: agent.description }) as unknown as AgentGraph;
}

/** An agent's graph, with its members' graphs as subgraphs. It is compiled once for each copy of an organisation. */
export function graphOf(source: GraphSource, agent: Agent): AgentGraph {
  const graphs = compiled.get(source.organisation) ?? new Map<string, AgentGraph>();
  compiled.set(source.organisation, graphs);
  const key = `${agent.name}:${plans(agent)}`;
  const graph = graphs.get(key) ?? compile(source, agent);
  graphs.set(key, graph);
  return graph;
}
