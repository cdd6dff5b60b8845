import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import { z } from "zod";
import type { JsonObject } from "../../core/json.js";
import type { Agent } from "../../core/organisation.js";
import { jsonObjectSchema } from "../../core/plan.js";
import type { Run } from "../../core/run.js";
import { createRun, parsed } from "../create.js";
import type { Engine } from "../engine.js";
import { type Carrying, carryOn } from "../follow.js";
import { show } from "../view.js";
import type { NodeMapping } from "./node.js";
import { type ToolOptions, toolOf, type UnitTool } from "./tool.js";

type Node<State, Update> = (state: State, config: LangGraphRunnableConfig) => Promise<Update>;

const USAGE = "Call invoke({ task, inputs? }), with the task in words. For messages, use asNode().";
const briefSchema = z.strictObject({ task: z.string(USAGE), inputs: jsonObjectSchema.optional() }, USAGE);

/** An agent as something to call. */
export interface Unit {
  readonly name: string;
  readonly description: string;
  invoke(
    brief: { task: string; inputs?: JsonObject },
    options?: Pick<Carrying, "signal" | "onEvent">,
  ): Promise<Run>;
  /** A LangGraph node that takes the last human message as its request, and adds its answer to `messages`. */
  asNode(): Node<{ messages: BaseMessage[] }, { messages: AIMessage[] }>;
  /** A LangGraph node over any state. */
  asNode<State, Update>(mapping: NodeMapping<State, Update>): Node<State, Update>;
  /** A LangChain tool that takes a `task`. Its message has the run as its `artifact`. */
  asTool(options?: ToolOptions): UnitTool;
}

export function unitOf(agent: Agent, engine: () => Promise<Engine>): Unit {
  const { name, description } = agent;
  // LangChain loads when the node first runs, so that opening an organisation stays quick.
  const asNode =
    <State, Update>(mapping?: NodeMapping<State, Update>): Node<State, Update> =>
    async (state, config) => {
      const { overMessages, runNode } = await import("./node.js");
      const chosen = mapping ?? (overMessages as NodeMapping<State, Update>);
      return runNode(engine, name, chosen, state, config);
    };
  return {
    name,
    description,
    async invoke(brief, options = {}) {
      const { task, inputs } = parsed(briefSchema, brief);
      const ready = await engine();
      const { id } = await createRun(ready, { request: task, agent: name, inputs }, { here: true });
      await carryOn(ready, id, options);
      return show(ready, id);
    },
    asNode,
    asTool: (options = {}) => toolOf(engine, agent, options),
  };
}
