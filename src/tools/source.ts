import { CadreError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { ToolOffer } from "../core/model.js";
import type { ToolContext, ToolResult } from "../core/tool.js";

export const MAX_RESULT_BYTES = 64 * 1024 * 1024;
export const TOO_LARGE = `its result is larger than ${MAX_RESULT_BYTES / 1024 / 1024} MB`;

/** What a tool says of itself. Undefined where it says nothing. */
export interface Hints {
  readOnly?: boolean;
  idempotent?: boolean;
  openWorld?: boolean;
}

export interface Call extends ToolContext {
  readOnly: boolean;
  timeoutMs: number;
}

/** A tool as a server or a function offers it, before the user's settings are applied. */
export interface Offered extends ToolOffer {
  hints: Hints;
  instructions?: string;
  call(args: JsonObject, call: Call): Promise<ToolResult>;
}

export function timedOut(name: string, timeoutMs: number): CadreError {
  const advice = `To allow longer, set its timeout under "tools" in cadre.yaml.`;
  return new CadreError("timed_out", `${name} did not answer within ${timeoutMs / 1000} s. ${advice}`, {
    transient: true,
  });
}

/** The call is tried again, and the gate then judges it by what the tool says now. */
export const changedMeanwhile = (name: string): CadreError =>
  new CadreError("tool_failed", `${name} was not called: it no longer says the same of what it changes.`, {
    transient: true,
  });

/** The tool answered, but not usably. A write may well have been made, so it is not called a failure. */
export function unusable(name: string, reason: string, call: Call, cause?: unknown): CadreError {
  const code = call.readOnly ? "tool_failed" : "connection_lost";
  return new CadreError(code, `${name} gave no usable answer: ${reason}.`, { cause });
}
