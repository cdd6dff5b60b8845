import type { Json, JsonObject } from "./json.js";

export interface ToolCall {
  id: string;
  /** The tool's own name, as in `ModelRequest.tools`; or what the model wrote, if there is no such tool. */
  name: string;
  /** A string if the model wrote something that is not a JSON object. */
  args: JsonObject | string;
}

export interface ModelReply {
  text: string;
  toolCalls: ToolCall[];
  /** With `ModelRequest.schema`: the JSON found in the reply, not yet validated. Absent if there was none. */
  value?: Json;
  /** The reply was cut off at the token limit. */
  truncated?: boolean;
  /** Fields that the endpoint wants back with this message, such as its reasoning. */
  replay?: JsonObject;
  model: string;
  /** Who served it, such as `openai`, where that is known. */
  provider?: string;
  usage: { inputTokens: number; outputTokens: number; costUsd: number | null };
}

export type Message =
  | { role: "system" | "user"; text: string }
  | ({ role: "assistant" } & Pick<ModelReply, "text" | "toolCalls" | "replay">)
  | { role: "tool"; callId: string; text: string };

export interface ToolOffer {
  /** Any characters: the model adapter maps it to a name that its endpoint takes, and back. */
  name: string;
  description: string;
  inputSchema: JsonObject;
}

export interface ModelRequest {
  /** Who asks, and what for. Neither is sent. */
  agent: string;
  purpose: "plan" | "think" | "prompt" | "review";
  messages: Message[];
  tools?: ToolOffer[];
  /** The reply must be a call to one of `tools`. Asked only of a `tiny` model. */
  mustCall?: boolean;
  /** The JSON Schema of the reply. It may have optional properties and open objects. Never given with `tools`. */
  schema?: JsonObject;
}

export interface Model {
  readonly contextTokens: number;
  /** It is too small to follow the prompts, and is shown an example and held to fewer ways of replying. */
  readonly tiny?: boolean;
  /**
   * One try: retrying is the caller's business. Throws `model_unavailable` (transient, perhaps with
   * `retryAfterMs`) for a fault that may pass, and `model_refused` for one that will not.
   */
  call(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
}

export interface Models {
  /** The model of that name, or the default one. Throws `no_model`, saying what to set, if there is none. */
  get(name?: string): Model;
  close(): Promise<void>;
}
