import type { Failure } from "./errors.js";
import type { ModelReply, ModelRequest } from "./model.js";
import type { Parked } from "./outages.js";
import type { Plan, StepKind } from "./plan.js";
import type { Pending, RunStatus, Usage } from "./run.js";

/** `interrupted`: the run was cancelled, drained or stopped by a limit, or its process died. */
export type StepStatus = "succeeded" | "failed" | "skipped" | "blocked" | "waiting" | "interrupted";
export type CallStatus = "succeeded" | "failed" | "waiting" | "interrupted";

interface StepFacts {
  parent: string | null;
  kind: StepKind | "forEach";
  label: string;
  task?: string;
  /** For an item of a forEach: how many items there are. */
  of?: number;
}

/**
 * Each `*.started` gets exactly one `*.finished`. A step that waited, and the run around it, start again.
 * Long text is cut short here; `result` is the id under which the whole of it is stored.
 */
export type EventBody =
  | { type: "run.started"; resumed: boolean }
  | { type: "run.finished"; status: RunStatus; error?: Failure; parked?: Parked[]; usage: Usage }
  | { type: "run.flagged"; message: string }
  | ({ type: "step.started" } & StepFacts)
  /** A rerun has this step's outcome from the run `from`, and does not start it. */
  | ({ type: "step.kept"; from: string; status: StepStatus; result?: string } & StepFacts)
  | { type: "step.retried"; attempt: number; error: Failure; delayMs: number }
  | { type: "step.finished"; status: StepStatus; error?: Failure; result?: string; preview?: string }
  | { type: "plan.made"; round: number; plan: Plan; next: "finish" | "look" | "ask" | "decline" }
  | { type: "plan.refused"; faults: string[] }
  | { type: "model.started"; call: string; purpose: ModelRequest["purpose"] }
  | {
      type: "model.finished";
      call: string;
      status: CallStatus;
      model?: string;
      provider?: string;
      usage?: ModelReply["usage"];
      error?: Failure;
    }
  | { type: "tool.started"; call: string; tool: string; args: string; effect?: string }
  | { type: "tool.progressed"; call: string; message: string }
  | {
      type: "tool.finished";
      call: string;
      tool: string;
      status: CallStatus;
      result?: string;
      preview?: string;
      error?: Failure;
    }
  | { type: "pending.raised"; id: string; kind: Pending["kind"]; tool?: string; question?: string }
  | { type: "pending.decided"; id: string; action: string; by: string; claimed?: boolean };

/** `step` is a path such as `stock/table/read` or `remind[3]/send`; the run's top step is "". */
export type RunEvent = EventBody & { runId: string; seq: number; at: string; step: string; agent: string };

/**
 * A piece of a run's answer as it is written, or word that the pieces so far were not the answer after all.
 * Deltas are not stored, and have no number.
 */
export type AnswerDelta =
  { type: "answer.delta"; runId: string; text: string } | { type: "answer.reset"; runId: string };
