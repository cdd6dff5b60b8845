import type { Json, JsonObject } from "./json.js";
import type { ToolOffer } from "./model.js";
import type { Workspace } from "./workspace.js";

/** A tool as its server describes it, with the user's settings applied. */
export interface Tool extends ToolOffer {
  readOnly: boolean;
  /** It says that it writes. A tool that says nothing is neither this nor `readOnly`. */
  declaresWrites: boolean;
  idempotent: boolean;
  openWorld: boolean;
  /** What its server says about using its tools. */
  instructions?: string;
}

export interface ToolResult {
  /** Structured content if there is any (a lone `result` key unwrapped), else the text. */
  output: Json;
  text: string;
  /** Absolute paths of the files that the call made. */
  files: string[];
  /** The text only sums the output up, so a model is shown both. */
  summary?: true;
  /** The folders that a command made and left empty, which its run's later commands must find. */
  folders?: string[];
  /** Files and folders that earlier calls made, and that this one has superseded or removed. */
  replaces?: string[];
  /** What the tool wants a person to know of this result. Each becomes a warning of the run. */
  warnings?: string[];
  /** A write was made, and did not do what it was for. The call fails with this message, and is not repeated. */
  shortfall?: string;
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
  /** The gate has passed this call as a read, so it is not made if the tool has turned into a write. */
  asRead?: boolean;
  /** For the bundled mail server: the file to read in place of each path in the arguments. */
  copies?: Record<string, string>;
  runId?: string;
  agent?: string;
  /** The `context` that the caller gave the run. Each call gets a copy of its own. */
  context: Record<string, unknown>;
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

/** With a `workspace`, the tools of the files server are those of an agent that has a shell. */
export interface Tools {
  /** The tools that fit any of the patterns. Opens only the servers that they name. */
  list(patterns: readonly string[], workspace?: Workspace): Promise<Tool[]>;
  /** The variables to set before this tool or pattern can be used. Opens nothing. */
  missing(pattern: string): string[];
  /**
   * One try. The code of the error says what is known of the call:
   * `server_unavailable`: it was not sent. `tool_failed`: the tool answered that it failed.
   * `connection_lost` and `timed_out`: it may have taken effect. An abort rejects with the signal's reason.
   */
  call(name: string, args: JsonObject, context: ToolContext, workspace?: Workspace): Promise<ToolResult>;
  close(): Promise<void>;
}
