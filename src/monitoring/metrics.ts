import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { RunEvent } from "../core/events.js";
import { RUN_STATUSES } from "../core/statuses.js";
import type { Engine } from "../runs/engine.js";
import { type RunStarted, type TurnWatcher, watchTurns } from "./turns.js";

const SECONDS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600];
const DEEPEST_QUEUE = 100_000;

/** What this process has done, from its events. Labels hold names from the organisation, never a run's data. */
function countWork(registry: Registry): (started: RunStarted) => TurnWatcher {
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[]) =>
    new Counter({ name: `cadre_${name}_total`, help, labelNames, registers });
  const timer = (name: string, help: string, labelNames: string[]) =>
    new Histogram({ name: `cadre_${name}_seconds`, help, labelNames, buckets: SECONDS, registers });
  const turns = counter("run_turns", "Turns at runs, by the status that each left its run in.", ["status"]);
  const turnTime = timer("run_turn", "Time from taking a run to letting go of it.", []);
  const modelCalls = counter("model_calls", "Model calls.", ["agent", "status"]);
  const modelTime = timer("model_call", "Time of model calls that succeeded.", ["model"]);
  const tokens = counter("tokens", "Tokens, as the endpoints report them.", ["model", "agent", "type"]);
  const cost = counter("cost_usd", "What models with a price have cost, in US dollars.", ["model", "agent"]);
  const toolCalls = counter("tool_calls", "Tool calls.", ["tool", "status"]);
  const toolErrors = counter("tool_errors", "Tool calls that failed, by error code.", ["tool", "code"]);
  const toolTime = timer("tool_call", "Time of tool calls.", ["tool"]);
  const pending = counter("pending", "Items that were put to a person.", ["kind"]);
  // A series that first appears at 1 shows no increase.
  for (const status of RUN_STATUSES) if (status !== "running") turns.inc({ status }, 0);
  for (const kind of ["approval", "question", "unknown_outcome"]) pending.inc({ kind }, 0);

  return (started) => {
    const calls = new Map<string, string>();
    const seconds = (from: string | undefined, { at }: RunEvent) =>
      Math.max(0, Date.parse(at) - Date.parse(from ?? at)) / 1000;

    function hear(event: RunEvent): void {
      const { agent } = event;
      switch (event.type) {
        case "model.started":
        case "tool.started":
          calls.set(event.call, event.at);
          return;
        case "model.finished": {
          const { model, usage, status, call } = event;
          modelCalls.inc({ agent, status });
          if (!model || !usage) return;
          modelTime.observe({ model }, seconds(calls.get(call), event));
          tokens.inc({ model, agent, type: "input" }, Math.max(0, usage.inputTokens) || 0);
          tokens.inc({ model, agent, type: "output" }, Math.max(0, usage.outputTokens) || 0);
          if (usage.costUsd && usage.costUsd > 0) cost.inc({ model, agent }, usage.costUsd);
          return;
        }
        case "tool.finished": {
          const { tool, status, error, call } = event;
          toolCalls.inc({ tool, status });
          toolTime.observe({ tool }, seconds(calls.get(call), event));
          if (error) toolErrors.inc({ tool, code: error.code });
          return;
        }
        case "pending.raised":
          pending.inc({ kind: event.kind });
          return;
        case "run.finished":
          turns.inc({ status: event.status });
          turnTime.observe(seconds(started.at, event));
      }
    }
    return { hear };
  };
}

/** Prometheus metrics: the state of the whole store, and the work of this process. */
export function openMetrics(engine: Engine): { text(): Promise<string>; close(): void } {
  const { store } = engine;
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `cadre_${name}`, help, labelNames, registers: [registry] });
  const storeUp = gauge("store_up", "1 if the store answered this scrape.");
  const runs = gauge("runs", "Runs in the store.", ["status"]);
  const depth = gauge("queue_depth", "Runs that could go on now, and that no process has taken.");
  const inProgress = gauge("runs_in_progress", "Runs that this process is carrying on.");
  const close = watchTurns(engine, countWork(registry));

  async function text(): Promise<string> {
    const state = await Promise.all([store.countRuns(), store.dueRuns(Date.now(), DEEPEST_QUEUE)]).catch(
      () => undefined,
    );
    storeUp.set(state ? 1 : 0);
    inProgress.set(engine.driving.size);
    if (state) {
      const [counts, due] = state;
      for (const status of RUN_STATUSES) runs.set({ status }, counts[status] ?? 0);
      depth.set(due.length);
    } else {
      runs.reset();
      depth.remove();
    }
    return registry.metrics();
  }

  return { text, close };
}
