import type { Json, JsonObject } from "./json.js";
import type { ToolOffer } from "./model.js";

/** A tool as its server describes it, with the user's settings applied. */
export interface Tool extends ToolOffer {
  readOnly: boolean;
  /** It says that it writes. A tool that says nothing is neither this nor `readOnly`. */
  declaresWrites: boolean;
  idempotent: boolean;
  openWorld: boolean;
}

export interface ToolResult {
  /** Structured content if there is any (a lone `result` key unwrapped), else the text. */
  output: Json;
  text: string;
  /** Absolute paths of the files that the call made. */
  files: string[];
}

export interface Question {
  question: string;
  choices?: string[];
  /** The JSON Schema of the answer, when it is a form. */
  schema?: JsonObject;
}

export interface ToolContext {
  signal: AbortSignal;
  /** The same every time that this effect is sent. Absent for a read. */
  effectKey?: string;
  runId?: string;
  agent?: string;
  progress(message: string): void;
  /**
   * Asks a person. Resolves to the answer, or to undefined if they declined. With no answer yet it
   * rejects: let that error pass, and the tool is called again once the answer is there.
   */
  ask(question: Question): Promise<Json | undefined>;
}

/**
 * Stands between the gate and every tool. `proceed` makes the real call; what is returned, or thrown,
 * counts as the tool's own reply.
 */
export type Intercept = (
  call: { tool: Tool; args: JsonObject },
  proceed: () => Promise<ToolResult>,
) => Promise<ToolResult>;

export interface Tools {
  /** The tools that fit any of the patterns. Opens only the servers that they name. */
  list(patterns: readonly string[]): Promise<Tool[]>;
  /** The variables to set before this tool or pattern can be used. Opens nothing. */
  missing(pattern: string): string[];
  /**
   * One try. The code of the error says what is known of the call:
   * `server_unavailable`: it was not sent. `tool_failed`: the tool answered that it failed.
   * `connection_lost` and `timed_out`: it may have taken effect. An abort rejects with the signal's reason.
   */
  call(name: string, args: JsonObject, context: ToolContext): Promise<ToolResult>;
  close(): Promise<void>;
}
