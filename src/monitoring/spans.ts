import type { Tracer } from "@opentelemetry/api";
import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import type { Failure } from "../core/errors.js";
import type { RunEvent } from "../core/events.js";
import type { TurnWatcher } from "./turns.js";

type Event<Type> = Extract<RunEvent, { type: Type }>;
type SpanEnd = { at: string; status: string; error?: Failure };

/** The GenAI conventions are still in development, so their names are written in this file alone. */
const OPERATION = "gen_ai.operation.name";
const PROVIDER = "gen_ai.provider.name";
const PROVIDER_NAMES: Record<string, string> = { azure: "azure.ai.openai", gemini: "gcp.gemini" };

export const runAttributes = (runId: string): Attributes => ({
  [OPERATION]: "invoke_workflow",
  "cadre.run.id": runId,
});

/** The spans of one turn at a run, under `root`. What people, models and tools wrote goes in only with `content`. */
export class Spans implements TurnWatcher {
  private readonly steps = new Map<string, Span>();
  private readonly calls = new Map<string, Span>();
  private readonly tracer: Tracer;
  private readonly root: Span;
  private readonly content: boolean;

  constructor(tracer: Tracer, root: Span, content: boolean) {
    this.tracer = tracer;
    this.root = root;
    this.content = content;
  }

  hear(event: RunEvent): void {
    const step = this.steps.get(event.step) ?? this.root;
    const note = (attributes: Attributes) => step.addEvent(event.type, attributes, new Date(event.at));
    switch (event.type) {
      case "step.started":
        this.steps.set(event.step, this.startStep(event));
        break;
      case "step.finished":
        this.finish(this.steps.get(event.step), event, { "cadre.step.output": event.preview });
        this.steps.delete(event.step);
        break;
      case "model.started": {
        const attributes = { [OPERATION]: "chat", [PROVIDER]: "unknown", "cadre.purpose": event.purpose };
        this.calls.set(event.call, this.start(step, event, "chat", attributes, SpanKind.CLIENT));
        break;
      }
      case "model.finished":
        this.finishChat(event);
        break;
      case "tool.started":
        this.calls.set(event.call, this.startTool(step, event));
        break;
      case "tool.finished":
        this.finish(this.calls.get(event.call), event, { "gen_ai.tool.call.result": event.preview });
        this.calls.delete(event.call);
        break;
      case "step.retried":
        note({ "cadre.attempt": event.attempt, "error.type": event.error.code });
        break;
      case "plan.made":
        note({ "cadre.round": event.round });
        break;
      case "pending.raised":
        note({ "cadre.pending.id": event.id, "cadre.pending.kind": event.kind });
        break;
      case "pending.decided":
        note({ "cadre.pending.id": event.id, "cadre.pending.action": event.action });
        break;
      case "run.finished":
        this.finish(this.root, event);
    }
  }

  end(): void {
    const lost = { at: new Date().toISOString(), status: "interrupted" };
    for (const span of [...this.calls.values(), ...this.steps.values(), this.root])
      if (span.isRecording()) this.finish(span, lost);
  }

  private start(
    parent: Span,
    event: RunEvent,
    name: string,
    own: Attributes,
    kind = SpanKind.INTERNAL,
  ): Span {
    const { runId, step, agent, at } = event;
    const attributes = { "cadre.run.id": runId, "cadre.step": step, "gen_ai.agent.name": agent, ...own };
    const under = trace.setSpan(ROOT_CONTEXT, parent);
    return this.tracer.startSpan(name, { kind, attributes, startTime: new Date(at) }, under);
  }

  private startStep(event: Event<"step.started">): Span {
    const { parent, kind, label, agent, task } = event;
    if (parent === null)
      this.root.updateName(`invoke_workflow ${label}`).setAttribute("gen_ai.workflow.name", label);
    const above = (parent === null ? undefined : this.steps.get(parent)) ?? this.root;
    const own = { "cadre.step.kind": kind, ...(this.content && { "cadre.step.task": task }) };
    if (kind !== "agent") return this.start(above, event, `step ${kind}`, own);
    return this.start(above, event, `invoke_agent ${agent}`, {
      ...own,
      [OPERATION]: "invoke_agent",
      [PROVIDER]: "cadre",
    });
  }

  private startTool(step: Span, event: Event<"tool.started">): Span {
    return this.start(step, event, `execute_tool ${event.tool}`, {
      [OPERATION]: "execute_tool",
      "gen_ai.tool.name": event.tool,
      "gen_ai.tool.call.id": event.call,
      "cadre.effect.id": event.effect,
      ...(this.content && { "gen_ai.tool.call.arguments": event.args }),
    });
  }

  /** The model's name is known only after the call, since a fallback may have answered. */
  private finishChat(event: Event<"model.finished">): void {
    const { call, model, provider, usage } = event;
    const span = this.calls.get(call);
    if (model) span?.updateName(`chat ${model}`);
    span?.setAttributes({
      [PROVIDER]: provider && (PROVIDER_NAMES[provider] ?? provider),
      "gen_ai.request.model": model,
      "gen_ai.usage.input_tokens": usage?.inputTokens,
      "gen_ai.usage.output_tokens": usage?.outputTokens,
      "cadre.cost_usd": usage?.costUsd ?? undefined,
    });
    this.finish(span, event);
    this.calls.delete(call);
  }

  private finish(span: Span | undefined, { at, status, error }: SpanEnd, content: Attributes = {}): void {
    span?.setAttributes({ "cadre.status": status, "error.type": error?.code, ...(this.content && content) });
    // A message may quote the data that caused it.
    if (error)
      span?.setStatus({ code: SpanStatusCode.ERROR, message: this.content ? error.message : error.code });
    span?.end(new Date(at));
  }
}
