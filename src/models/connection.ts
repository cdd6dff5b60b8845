import type { BaseChatOpenAIFields } from "@langchain/openai";
import { LONGEST_TIMER_MS } from "../core/duration.js";
import { findJson } from "../core/find-json.js";
import { isObject } from "../core/json.js";
import { fetchWith } from "../servers/remote/proxy.js";
import type { Endpoint } from "./endpoint.js";
import type { Api } from "./providers.js";

/** Node's own fetch gives up on a reply that has not begun after this long. */
const FETCH_TIMEOUT_MS = 300_000;

/** A key goes to its own URL only. With just these two settings, fetch keeps no second copy of a request's body. */
const NO_REDIRECTS = { redirect: "error", window: null } as const;

/** Puts a response in the form that the SDK reads. Plain JSON becomes a stream of one event, so all replies are read alike. */
async function readable(response: Response): Promise<Response> {
  if (response.ok && !response.headers.get("content-type")?.includes("json")) return response;
  const text = await response.text();
  if (response.ok) return new Response(`data: ${text.replace(/[\r\n]/g, " ")}\n\n`);
  // The SDK reads an error only from a top-level `error`. Gemini puts that in a list, and others use `detail`.
  const body = [findJson(text)].flat()[0];
  const error = isObject(body) && isObject(body.error) ? body.error : { message: text || "no reason given" };
  return Response.json({ error }, { status: response.status, headers: response.headers });
}

/** Sends a request with the endpoint's key and headers, and no others. */
export function sender(endpoint: Endpoint, api: Api, timeoutMs = 0): typeof fetch {
  const { apiKey, env } = endpoint;
  const send = fetchWith(
    env,
    timeoutMs > FETCH_TIMEOUT_MS ? { headersTimeout: 0, bodyTimeout: 0 } : undefined,
  );
  const headers = new Headers({ "content-type": "application/json", accept: "application/json" });
  if (api === "messages") headers.set("anthropic-version", "2023-06-01");
  if (apiKey && api === "messages") headers.set("x-api-key", apiKey);
  else if (apiKey) headers.set("authorization", `Bearer ${apiKey}`);
  for (const [name, value] of Object.entries(endpoint.headers ?? {})) headers.set(name, value);
  return (url, init) => send(url, { ...init, ...NO_REDIRECTS, headers: [...headers] });
}

/** The URL to which an API's paths are added. People paste a whole address, and Anthropic's SDK takes one with no `/v1`. */
export function baseOf({ url }: Endpoint, api: Api): string {
  const path = url.pathname.replace(/\/((chat\/completions|(?<=v1\/)messages)\/?)?$/, "");
  return url.origin + (api === "messages" && !path.endsWith("/v1") ? `${path}/v1` : path);
}

/** The fields that point a LangChain OpenAI model at an endpoint, and keep the process's variables out of it. */
export function connect(endpoint: Endpoint, api: Api, timeoutMs: number): BaseChatOpenAIFields {
  const send = sender(endpoint, api, timeoutMs);
  return {
    model: endpoint.model,
    apiKey: "set below",
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    streaming: true,
    outputVersion: "v0",
    configuration: {
      baseURL: baseOf(endpoint, api),
      defaultQuery: Object.fromEntries(endpoint.url.searchParams),
      logLevel: "off",
      // Our headers replace the SDK's, which it fills from the process's variables for any endpoint.
      fetch: (url, init) => send(url, init).then(readable),
    },
  };
}
