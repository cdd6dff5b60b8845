import { isObject } from "../core/json.js";
import { baseOf, sender } from "./connection.js";
import type { Endpoint } from "./endpoint.js";
import type { Api } from "./providers.js";

const TIMEOUT_MS = 15_000;

/** The day on which the endpoint's list of models says that this one goes. Many endpoints have no such list or day. */
export async function shutdownDate(
  endpoint: Endpoint,
  api: Api,
  signal: AbortSignal,
): Promise<string | undefined> {
  const url = new URL(`${baseOf(endpoint, api)}/models${endpoint.url.search}`);
  if (api === "messages") url.searchParams.set("limit", "1000");
  const list = await sender(endpoint, api)(url.href, {
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  })
    .then((response) => response.json())
    .catch(() => undefined);
  const models = isObject(list) && Array.isArray(list.data) ? list.data.filter(isObject) : [];
  // Anthropic lists a model under its dated name, and not under its alias.
  const entry =
    models.find(({ id }) => id === endpoint.model) ??
    models.find(({ id }) => String(id).replace(/-\d{8}$/, "") === endpoint.model);
  // These are OpenAI's, Anthropic's and OpenRouter's names for it.
  const day = entry?.shutdown_date ?? entry?.retires_at ?? entry?.expiration_date;
  return day
    ? new Date(typeof day === "number" ? day * 1000 : String(day)).toJSON()?.slice(0, 10)
    : undefined;
}
