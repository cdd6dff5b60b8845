import type { JsonObject } from "../core/json.js";

/** Ways to ask for a structured reply, best first. With `text` only the prompt asks. */
export type Format = "json_schema" | "json_object" | "text";

export type Api = "chat" | "responses" | "messages";

export interface Provider {
  /** Its variables are this with `_API_KEY` and `_BASE_URL`. */
  variables: string;
  baseUrl?: string;
  /** Recognises the provider in a URL that the user gave. */
  host?: RegExp;
  /** What it is spoken to in at that host. Anywhere else it is Chat Completions. */
  api?: Api;
  /** Its name in the table of prices. */
  listedAs?: string;
  /** A server that people run themselves, which needs no key. */
  selfHosted?: boolean;
  /** Its model names have a maker's name in front, which is not ours to take off. */
  gateway?: boolean;
  contextTokens: number;
  formats: readonly Format[];
  /** It shows `response_format` to the model itself, so the prompt need not repeat the schema. */
  showsSchema?: boolean;
  tokenCap: "max_tokens" | "max_completion_tokens";
  /** Its 429 `insufficient_quota` is a limit per minute, not a spent account. */
  quotaPasses?: boolean;
  /** Fields added to every request, and to one that offers tools. */
  body?: JsonObject;
  withTools?: JsonObject;
  /** Fields that it demands on earlier messages and tool calls, for those that another model wrote. */
  onMessage?: JsonObject;
  onCall?: JsonObject;
}

/** Any endpoint that the table does not know. */
export const compatible: Provider = {
  variables: "OPENAI",
  contextTokens: 128_000,
  formats: ["json_schema", "json_object", "text"],
  tokenCap: "max_tokens",
};

const openAiLike: Provider = { ...compatible, showsSchema: true, tokenCap: "max_completion_tokens" };
const selfHosted: Provider = { ...compatible, selfHosted: true, contextTokens: 8192 };

export const openAi = {
  ...openAiLike,
  baseUrl: "https://api.openai.com/v1",
  host: /(^|\.)api\.openai\.com$/,
  api: "responses",
} satisfies Provider;

/** Every difference between providers, by the prefix of a model's name. */
export const providers = new Map<string, Provider>(
  Object.entries({
    openai: openAi,
    azure: {
      ...openAiLike,
      listedAs: "azure",
      variables: "AZURE_OPENAI",
      host: /\.(openai|services\.ai)\.azure\.com$/,
    },
    dashscope: {
      ...compatible,
      variables: "DASHSCOPE",
      baseUrl: "https://dashscope.aliyuncs.com/compatible-mode/v1",
      host: /^dashscope(-\w+)?\.aliyuncs\.com$/,
      quotaPasses: true,
      body: { enable_thinking: false },
      withTools: { parallel_tool_calls: true },
    },
    deepseek: {
      ...compatible,
      variables: "DEEPSEEK",
      baseUrl: "https://api.deepseek.com",
      host: /^api\.deepseek\.com$/,
      listedAs: "deepseek",
      formats: ["json_object", "text"],
      onMessage: { reasoning_content: "" },
    },
    gemini: {
      ...compatible,
      variables: "GEMINI",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
      host: /^generativelanguage\.googleapis\.com$/,
      contextTokens: 1_000_000,
      onCall: { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } },
    },
    anthropic: {
      ...compatible,
      variables: "ANTHROPIC",
      baseUrl: "https://api.anthropic.com/v1",
      host: /^api\.anthropic\.com$/,
      api: "messages",
      contextTokens: 200_000,
      // It takes strict schemas only, and those allow no optional property or open object.
      formats: ["text"],
    },
    openrouter: {
      ...compatible,
      variables: "OPENROUTER",
      baseUrl: "https://openrouter.ai/api/v1",
      host: /^openrouter\.ai$/,
      listedAs: "openrouter",
      gateway: true,
    },
    ollama: { ...selfHosted, variables: "OLLAMA", baseUrl: "http://localhost:11434/v1", contextTokens: 4096 },
    vllm: { ...selfHosted, variables: "VLLM", baseUrl: "http://localhost:8000/v1" },
    "llama-server": {
      ...selfHosted,
      variables: "LLAMA_SERVER",
      baseUrl: "http://localhost:8080/v1",
    },
  } satisfies Record<string, Provider>),
);
