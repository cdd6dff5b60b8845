import type { Json, JsonObject } from "./json.js";

export interface ToolCall {
  id: string;
  /** The tool's own name, as in `ModelRequest.tools`; or what the model wrote, if there is no such tool. */
  name: string;
  /** A string if the model wrote something that is not a JSON object, or was cut off in the middle of it. */
  args: JsonObject | string;
}

export interface ModelReply {
  text: string;
  toolCalls: ToolCall[];
  /** With `ModelRequest.schema`: the JSON found in the reply, not yet validated. Absent if there was none. */
  value?: Json;
  /** The reply was cut off at the token limit. */
  truncated?: boolean;
  /** Why the reply cannot be used, in words for the model that wrote it. */
  fault?: string;
  /** Fields that the endpoint wants back with this message, such as its reasoning. */
  replay?: JsonObject;
  model: string;
  /** Who served it, such as `openai`, where that is known. */
  provider?: string;
  usage: {
    inputTokens: number;
    outputTokens: number;
    costUsd: number | null;
    /** The part of `inputTokens` that was read from the provider's cache. */
    cachedTokens?: number;
    /** The part of `costUsd` that was worked out from the table of list prices. */
    listedUsd?: number;
  };
}

/** A picture on this machine. */
export interface Image {
  file: string;
  mediaType: string;
}

export type Message =
  | { role: "system" | "user"; text: string; images?: Image[] }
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
  /** @deprecated Cadre never sets it, and its models ignore it. */
  mustCall?: boolean;
  /** The JSON Schema of the reply. It may have optional properties and open objects. Never given with `tools`. */
  schema?: JsonObject;
  /**
   * The prompt already describes the reply's form. The schema is then added to the prompt only for a model
   * that cannot be given it in any other way.
   */
  schemaInPrompt?: true;
}

export interface Model {
  /** As the user wrote it, such as `deepseek/deepseek-flash`. */
  readonly name?: string;
  /** For a model that has a fallback: the same model without it. */
  readonly primary?: Model;
  /** Asks its provider for the day on which it will be shut down, such as `2027-03-01`. */
  shutdownDate?(signal: AbortSignal): Promise<string | undefined>;
  readonly contextTokens: number;
  /** Where it is served. Silence at an address that has never answered is a mistake, and not an outage. */
  readonly address?: string;
  /** @deprecated It has no effect: models of every size get the same prompts. */
  readonly tiny?: boolean;
  /** It is given `images` with a user's message. Any other model is told that there is one that it cannot see. */
  readonly vision?: boolean;
  /**
   * One try: retrying is the caller's business. Throws `model_unavailable` (transient, perhaps with
   * `retryAfterMs`) for a fault that may pass, and `model_refused` for one that will not. With `outage`, a run waits
   * for the fault to pass; without, it tries three more times.
   *
   * `onText` is given the reply's text as it arrives, without reasoning or anything that may be a tool call.
   * It is a preview: a model need not stream, or may stop part of the way, and only the reply is whole.
   */
  call(request: ModelRequest, signal: AbortSignal, onText?: (delta: string) => void): Promise<ModelReply>;
}

export interface Models {
  /** The model of that name, or the default one. Throws `no_model`, saying what to set, if there is none. */
  get(name?: string): Model;
  close(): Promise<void>;
}
