import { ChatOpenAICompletions, ChatOpenAIResponses } from "@langchain/openai";
import { LONGEST_TIMER_MS } from "../core/duration.js";
import { isObject } from "../core/json.js";
import type { Api } from "./api.js";
import type { Endpoint } from "./endpoint.js";
import { findJson } from "./reply.js";

export type Send = (api: Api, body: Record<string, unknown>, signal: AbortSignal) => Promise<unknown>;

/** Node's own fetch gives up on a reply that has not begun after this long. */
const FETCH_PATIENCE_MS = 300_000;

/** A key goes to its own URL only. With just these two settings, fetch keeps no second copy of a request's body. */
const NO_REDIRECTS = { redirect: "error", window: null } as const;

async function patientFetch(): Promise<typeof fetch> {
  const undici = await import("undici");
  const dispatcher = new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return ((url: string, init: object) => undici.fetch(url, { ...init, dispatcher })) as typeof fetch;
}

/** The SDK reads an error only from a top-level `error`. Gemini puts that in a list, and others use `detail`. */
async function withReadableError(response: Response): Promise<Response> {
  if (response.ok) return response;
  const text = await response.text();
  const body = [findJson(text)].flat()[0];
  const error = isObject(body) && isObject(body.error) ? body.error : { message: text || "no reason given" };
  return Response.json({ error }, { status: response.status, headers: response.headers });
}

/**
 * Sends finished bodies through LangChain's OpenAI models. Their `invoke` is passed by: it drops the
 * reasoning fields that providers want back, and reports to whatever LangChain run surrounds it.
 */
export async function connect(endpoint: Endpoint, timeoutMs: number): Promise<Send> {
  const send = timeoutMs > FETCH_PATIENCE_MS ? await patientFetch() : fetch;
  const headers = new Headers({ "content-type": "application/json", accept: "application/json" });
  if (endpoint.apiKey) headers.set("authorization", `Bearer ${endpoint.apiKey}`);
  for (const [name, value] of Object.entries(endpoint.headers ?? {})) headers.set(name, value);
  const { origin, pathname, searchParams } = endpoint.url;
  const fields: ConstructorParameters<typeof ChatOpenAIResponses>[0] = {
    model: endpoint.model,
    apiKey: "set below",
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    configuration: {
      baseURL: origin + pathname.replace(/\/(chat\/completions\/?)?$/, ""),
      defaultQuery: Object.fromEntries(searchParams),
      logLevel: "off",
      // Our headers replace the SDK's, which it fills from the process's variables for any endpoint.
      fetch: (url, init) =>
        send(url, { ...init, ...NO_REDIRECTS, headers: [...headers] }).then(withReadableError),
    },
  };
  const [chat, responses] = [new ChatOpenAICompletions(fields), new ChatOpenAIResponses(fields)];
  // The body goes as an option: given a schema in the first argument, the SDK throws away a reply that is not pure JSON.
  return (api, body, signal) =>
    api.name === "chat"
      ? chat.completionWithRetry({ model: endpoint.model, messages: [] }, { body, signal })
      : responses.completionWithRetry({}, { body, signal });
}
