import { setTimeout as sleep } from "node:timers/promises";
import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { CallbackManager } from "@langchain/core/callbacks/manager";
import { awaitAllCallbacks } from "@langchain/core/callbacks/promises";
import type { Serialized } from "@langchain/core/load/serializable";
import {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { AsyncLocalStorageProviderSingleton as ambient } from "@langchain/core/singletons";
import { LangChainTracer } from "@langchain/core/tracers/tracer_langchain";
import { messageOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Message, ModelReply, ModelRequest } from "../core/model.js";
import type { RunRow } from "../core/store.js";
import type { ToolResult } from "../core/tool.js";
import type { Trace, Traced, Tracing } from "../core/watch.js";
import type { Redact } from "../journal/secrets.js";

const FLUSH_MS = 5000;

/** Runs `work` outside any LangGraph node that it was called from, so that it inherits no config. */
export const detached = <T>(work: () => T): T => ambient.getInstance().run(undefined, work);

/** Runs `work` detached, and keeps the LANGSMITH variables from giving what it invokes a trace of its own. */
export const untraced = <T>(work: () => T): T => detached(() => ambient.runWithConfig({}, work));

/** Whether LangGraph added this handler for a host's `messages` or `tools` stream. It is known only by its name. */
export const feedsHostStream = ({ name }: BaseCallbackHandler): boolean =>
  /^Stream\w*(Messages|Tools)Handler$/.test(name);

/** The callbacks of `tracing`, with the handlers that `keep` accepts. Undefined if there are none. */
export function callbacksOf(
  { callbacks, tags, metadata }: Tracing,
  keep: (handler: BaseCallbackHandler) => boolean,
): CallbackManager | undefined {
  const manager = CallbackManager.configure(callbacks, undefined, tags, undefined, metadata);
  for (const handler of manager?.handlers ?? []) if (!keep(handler)) manager?.removeHandler(handler);
  return manager?.handlers.length ? manager : undefined;
}

const isTracer = ({ name }: BaseCallbackHandler) => name === "langchain_tracer";

/**
 * Keeps a caller's choice to turn LangSmith off for one call. LangGraph forgets that choice inside each graph, and
 * adds a tracer unless it finds one, so it is given one that sends nothing.
 */
function keepingOptOut(callbacks: CallbackManager | undefined): CallbackManager | undefined {
  if (callbacks?.handlers.some(isTracer) || !detached(() => callbacksOf({}, isTracer))) return callbacks;
  const client = { createRun: async () => {}, updateRun: async () => {} };
  const silenced = callbacks ?? new CallbackManager();
  silenced.addHandler(detached(() => new LangChainTracer({ client })));
  return silenced;
}

/** Waits, within reason, until handlers that work in the background have sent what they were given. */
export async function flushTraces(): Promise<void> {
  await Promise.race([awaitAllCallbacks(), sleep(FLUSH_MS, undefined, { ref: false })]);
}

const serialized = (name: string): Serialized => ({ lc: 1, type: "not_implemented", id: ["cadre", name] });

const replyFields = ({ text, toolCalls }: Pick<ModelReply, "text" | "toolCalls">) => ({
  content: text,
  tool_calls: toolCalls.flatMap(({ args, ...call }) => (typeof args === "string" ? [] : { ...call, args })),
  invalid_tool_calls: toolCalls.flatMap(({ args, ...call }) =>
    typeof args === "string" ? { ...call, args } : [],
  ),
});

function toLangChain(message: Message): BaseMessage {
  if (message.role === "assistant") return new AIMessage(replyFields(message));
  if (message.role === "tool")
    return new ToolMessage({ content: message.text, tool_call_id: message.callId });
  return message.role === "system" ? new SystemMessage(message.text) : new HumanMessage(message.text);
}

function generationOf(reply: ModelReply) {
  const { inputTokens, outputTokens, costUsd } = reply.usage;
  const totalTokens = inputTokens + outputTokens;
  const message = new AIMessage({
    ...replyFields(reply),
    response_metadata: { model_name: reply.model, model_provider: reply.provider },
    usage_metadata: {
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      total_tokens: totalTokens,
      ...(costUsd !== null && { total_cost: costUsd }),
    },
  });
  const tokenUsage = { promptTokens: inputTokens, completionTokens: outputTokens, totalTokens };
  return { generations: [[{ text: reply.text, message }]], llmOutput: { tokenUsage } };
}

/**
 * The trace of one process's turn at a run. It opens the model and tool runs itself, with redacted values, and
 * keeps the real models and tools out of the trace, since they would report what they saw as it is.
 */
export class RunTrace implements Trace {
  /** By scope, the callbacks of the node or agent that is at work there. The scope "" is the whole run's. */
  private readonly parents = new Map<string, CallbackManager>();
  private readonly root: CallbackManager | undefined;
  private readonly row: RunRow;
  private readonly redact: Redact;

  /** A caller that gives no callbacks has those of the node that it calls from. A service has no caller. */
  constructor(row: RunRow, redact: Redact, caller?: Tracing) {
    this.row = row;
    this.redact = redact;
    const keep = (handler: BaseCallbackHandler) => !feedsHostStream(handler);
    this.root = caller
      ? keepingOptOut(
          callbacksOf(
            { ...caller, callbacks: caller.callbacks ?? ambient.getRunnableConfig()?.callbacks },
            keep,
          ),
        )
      : detached(() => callbacksOf({}, keep));
    // LangSmith groups traces into conversations by `thread_id`.
    const thread = this.root?.inheritableMetadata.thread_id ?? row.job.thread ?? row.id;
    this.root?.addMetadata({ cadre_run_id: row.id, thread_id: thread });
  }

  get isOn(): boolean {
    return this.root !== undefined;
  }

  /** Traces the whole turn as one run, under which all else is nested. */
  run<T>(work: () => Promise<T>, outputs: (ending: T) => Promise<object>): Promise<T> {
    const { request, graph, inputs } = this.row.job;
    return this.chain(this.root, "", "cadre", { request, graph, inputs }, work, outputs);
  }

  agent<T extends object>(at: Traced, inputs: JsonObject, work: () => Promise<T>): Promise<T> {
    return this.chain(this.parentOf(at), at.scope, at.agent.name, inputs, work, async (ending) => ending);
  }

  config(at: Traced, task: string): Tracing {
    const callbacks = this.parentOf(at);
    if (!callbacks) return {};
    // LangGraph would label the run with the thread id that its checkpoints are filed under.
    const { thread_id } = callbacks.inheritableMetadata;
    return { callbacks, metadata: { thread_id, cadre_task: this.redact(task) } };
  }

  async under<T>(scope: string, callbacks: Tracing["callbacks"], work: () => Promise<T>): Promise<T> {
    if (!this.root || !callbacks || Array.isArray(callbacks)) return detached(work);
    this.parents.set(scope, callbacks);
    try {
      return await detached(work);
    } finally {
      this.parents.delete(scope);
    }
  }

  async model(at: Traced, request: ModelRequest, call: () => Promise<ModelReply>): Promise<ModelReply> {
    const parent = this.parentOf(at);
    if (!parent) return call();
    const { messages, tools, purpose } = this.redact(request);
    const offered = tools?.map(({ name, description, inputSchema: parameters }) => ({
      type: "function",
      function: { name, description, parameters },
    }));
    parent.addMetadata({ cadre_purpose: purpose, ls_model_type: "chat" });
    const [run] = await parent.handleChatModelStart(
      serialized("model"),
      [messages.map(toLangChain)],
      undefined,
      undefined,
      { invocation_params: { tools: offered } },
      undefined,
      undefined,
      "model",
    );
    const reply = await this.reporting(untraced(call), (error) => run?.handleLLMError(error));
    await run?.handleLLMEnd(generationOf(this.redact(reply)));
    return reply;
  }

  async tool(
    at: Traced,
    name: string,
    args: JsonObject,
    call: () => Promise<ToolResult>,
  ): Promise<ToolResult> {
    const parent = this.parentOf(at);
    if (!parent) return call();
    const input = JSON.stringify(this.redact(args));
    const run = await parent.handleToolStart(
      serialized(name),
      input,
      undefined,
      undefined,
      undefined,
      undefined,
      name,
    );
    const result = await this.reporting(untraced(call), (error) => run.handleToolError(error));
    await run.handleToolEnd(structuredClone(this.redact(result.output)));
    return result;
  }

  private async chain<T>(
    parent: CallbackManager | undefined,
    scope: string,
    name: string,
    inputs: object,
    work: () => Promise<T>,
    outputs: (ending: T) => Promise<object>,
  ): Promise<T> {
    if (!parent) return detached(work);
    const shown = structuredClone(this.redact(inputs));
    const run = await parent.handleChainStart(
      serialized(name),
      shown,
      undefined,
      undefined,
      undefined,
      undefined,
      name,
    );
    const ending = await this.reporting(this.under(scope, run.getChild(), work), (error) =>
      run.handleChainError(error),
    );
    await run.handleChainEnd(this.redact(await outputs(ending)));
    return ending;
  }

  /** Reports a failure of `work` by its redacted message alone, since its stack and cause may hold a secret too. */
  private async reporting<T>(
    work: Promise<T>,
    report: (error: Error) => Promise<void> | undefined,
  ): Promise<T> {
    try {
      return await work;
    } catch (error) {
      await report(Object.assign(new Error(this.redact(messageOf(error))), { stack: undefined }));
      throw error;
    }
  }

  /** A copy of the callbacks of the nearest scope around `at`, labelled with its agent and step. */
  private parentOf({ scope, step, agent }: Traced): CallbackManager | undefined {
    if (!this.root) return undefined;
    let around = scope;
    while (around !== "" && !this.parents.has(around))
      around = around.slice(0, Math.max(0, around.lastIndexOf("/")));
    // A node's callbacks list a tracer once for each graph around it, until they are configured.
    const labels = { cadre_agent: agent.name, cadre_step: step };
    return CallbackManager.configure(
      this.parents.get(around) ?? this.root,
      undefined,
      undefined,
      undefined,
      labels,
    );
  }
}
