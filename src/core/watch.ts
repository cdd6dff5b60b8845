import type { RunnableConfig } from "@langchain/core/runnables";
import type { JsonObject } from "./json.js";
import type { ModelReply, ModelRequest } from "./model.js";
import type { ToolResult } from "./tool.js";

/** What the caller says of a run, such as who the user is. Function tools get it, and no model does. */
export type CallerContext = Record<string, unknown>;

/** The part of a LangChain config that says who traces some work, and how it is labelled. */
export type Tracing = Pick<RunnableConfig, "callbacks" | "tags" | "metadata">;

/** Where a call is made. Its scope decides which traced run it is nested under. */
export interface Traced {
  scope: string;
  step: string;
  agent: { name: string };
}

/** Reports a run's calls to LangChain's callback handlers, without secrets. With no handlers it only makes them. */
export interface Trace {
  /** What to invoke an agent's graph with, so that it is traced in its place. */
  config(at: Traced, task: string): Tracing;
  /** Does the work of a graph's node, with the calls in `scope` and below it nested under that node. */
  under<T>(scope: string, callbacks: Tracing["callbacks"], work: () => Promise<T>): Promise<T>;
  /** Traces the work of an agent that runs no graph for it. */
  agent<T extends object>(at: Traced, inputs: JsonObject, work: () => Promise<T>): Promise<T>;
  model(at: Traced, request: ModelRequest, call: () => Promise<ModelReply>): Promise<ModelReply>;
  tool(at: Traced, name: string, args: JsonObject, call: () => Promise<ToolResult>): Promise<ToolResult>;
}

/** One try at the run's answer, as a model writes it. */
export interface Draft {
  write(text: string): void;
  /** Keeps a piece back, to be passed on if the run ends with it. */
  hold(text: string): void;
  withdraw(): void;
}

/** What a run has from whoever carries it on in this process. None of it is stored. */
export interface Watched {
  readonly context: CallerContext;
  readonly trace: Trace;
  /** Starts the answer anew. Undefined while nobody listens for it. */
  draftAnswer(): Draft | undefined;
}
