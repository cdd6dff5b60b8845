import type { Env } from "../server.js";

export interface Endpoint {
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
}

export interface Settings {
  embeddings: Endpoint | { local: string } | undefined;
  chat: Endpoint | undefined;
  maxDocumentMb: number;
}

const LOCAL = "local:";

/** Naming a model for knowledge is what lets documents leave the machine: the OPENAI_ variables alone never do. */
export function readSettings(env: Env): Settings {
  const maxDocumentMb = Number(env.KNOWLEDGE_MAX_MB || 20);
  if (!(maxDocumentMb > 0)) {
    throw new Error(
      `KNOWLEDGE_MAX_MB is "${env.KNOWLEDGE_MAX_MB}". Set it to a number of megabytes, such as 20.`,
    );
  }
  const embeddings = env.KNOWLEDGE_EMBEDDINGS?.startsWith(LOCAL)
    ? { local: env.KNOWLEDGE_EMBEDDINGS.slice(LOCAL.length) }
    : readEndpoint(env, "KNOWLEDGE_EMBEDDINGS");
  return { embeddings, chat: readEndpoint(env, "KNOWLEDGE_MODEL"), maxDocumentMb };
}

function readEndpoint(env: Env, variable: string): Endpoint | undefined {
  const model = env[variable];
  if (!model) return undefined;
  const url = env[`${variable}_URL`];
  const key = env[`${variable}_KEY`];
  // The shared key belongs to the shared address, and goes to no other.
  if (url) return { model, baseUrl: url, apiKey: key || undefined };
  const apiKey = key || env.OPENAI_API_KEY || undefined;
  if (!env.OPENAI_BASE_URL && !apiKey) {
    throw new Error(`${variable} names "${model}" but no endpoint. Set ${variable}_URL or OPENAI_API_KEY.`);
  }
  return { model, baseUrl: env.OPENAI_BASE_URL || "https://api.openai.com/v1", apiKey };
}

/** The options that LangChain's chat and embedding clients share. */
export function clientOptions({ model, baseUrl, apiKey }: Endpoint) {
  // Given no key, the client would take OPENAI_API_KEY from the process.
  return { model, apiKey: apiKey ?? "none", configuration: { baseURL: baseUrl }, timeout: 120_000 };
}

/** Endpoints quote a refused key in their errors, and these messages reach models and logs. */
export function endpointError({ model, apiKey }: Endpoint, error: unknown): Error {
  const [message = ""] = (error instanceof Error ? error.message : String(error)).split("\n");
  return new Error(`${model}: ${(apiKey ? message.replaceAll(apiKey, "[key]") : message).slice(0, 300)}`);
}
