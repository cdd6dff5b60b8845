import { CadreError, isCadreError, messageOf, type Outage } from "../core/errors.js";
import { asText, isObject, shorten } from "../core/json.js";
import { retryAfterIn } from "../core/outages.js";

/** What is known of a failed call, whichever SDK threw it. */
export interface Fault {
  status?: number;
  /** The other side's words, with its codes. */
  said: string;
  retryAfterMs?: number;
}

export const NOT_A_REPLY = "what came is not a model's reply";
export const BROKE_OFF = "the stream ended before the reply did";

const LATER = "A `fallback` model could take its calls meanwhile.";
const SPENT =
  /insufficient_quota|credit_balance_exhausted|credit balance is too low|(spend|usage)_limit_exceeded/;
const TOO_LONG = /context[_ ](length|size|window)|prompt is too long|input tokens exceed/i;
const GONE =
  /model_not_found|model_decommissioned|\bmodel\b.{0,80}\b(does not exist|(has been|was) (deprecated|decommissioned|retired|shut down)|no longer (available|supported))/i;
const NETWORK = /connection|fetch failed|terminated|timed? ?out|socket|network|ECONN|ENOTFOUND|EAI_AGAIN/i;

/** The wait that an error asks for. Gemini gives it in the body, as a `google.rpc.RetryInfo` such as `37.5s`. */
function retryAfterMs({ headers, error, errorDetails }: Record<string, unknown>): number | undefined {
  const details = isObject(error) ? error.details : errorDetails;
  const info = (Array.isArray(details) ? details : []).find(
    (detail) => isObject(detail) && detail.retryDelay,
  );
  const seconds = Number.parseFloat(info?.retryDelay);
  if (seconds >= 0) return Math.ceil(seconds * 1000);
  return isObject(headers) && typeof headers.get === "function"
    ? retryAfterIn(headers as unknown as Headers)
    : undefined;
}

export function readFault(error: unknown): Fault {
  const fault: Fault = { said: "" };
  const words: string[] = [];
  let link = error;
  for (let depth = 0; isObject(link) && depth < 5; depth++, link = link.cause) {
    // An error that came inside a reply, under HTTP 200, is the failure of a provider behind a gateway.
    const inner = link.error ? (typeof link.code === "number" ? link.code : 502) : undefined;
    const status = link.status ?? link.statusCode ?? link.status_code ?? inner;
    if (typeof status === "number") fault.status ??= status;
    fault.retryAfterMs ??= retryAfterMs(link);
    // OpenRouter keeps the upstream provider's words apart from its own.
    const upstream = isObject(link.error) && isObject(link.error.metadata) ? link.error.metadata.raw : "";
    const message = asText(link.message).replace(/^\d{3} |\s+Troubleshooting URL: \S+\s*$/g, "");
    for (const word of [message, upstream, link.code, link.type, link.param]) {
      if (typeof word === "string" && !words.some((earlier) => earlier.includes(word))) words.push(word);
    }
  }
  const [first = messageOf(error), ...rest] = words.filter(Boolean);
  return { ...fault, said: rest.length > 0 ? `${first} (${rest.join("; ")})` : first };
}

export interface FaultContext {
  /** The model, and where it is. */
  name: string;
  keySetting?: string;
  secrets?: string[];
  quotaPasses?: boolean;
}

function judge({ status, said }: Fault, { keySetting, quotaPasses }: FaultContext) {
  const passes = (what: string, advice: string, outage?: Outage) => ({
    transient: true,
    what,
    advice,
    outage,
  });
  const stays = (what: string, advice: string) => ({ ...passes(what, advice), transient: false });
  if (status === 402 || /Arrearage/.test(said) || (SPENT.test(said) && !quotaPasses)) {
    return stays("has no credit or quota left", "Add some to the account, or choose another model.");
  }
  if (status === 410 || (status !== undefined && status < 500 && GONE.test(said))) {
    return stays(
      "does not exist, has been shut down, or is closed to this key",
      "Name a current model in CADRE_MODEL, or under `models` in cadre.yaml.",
    );
  }
  if (status === 401 || status === 403) return stays("refused the key", `Check ${keySetting ?? "its key"}.`);
  if (status === 429) return passes("is limiting the rate of calls", LATER, "busy");
  if (status === 413 || TOO_LONG.test(said)) {
    return stays(
      "cannot take this much input",
      "Set its `contextTokens` to its real size, or use a larger model.",
    );
  }
  if (status === undefined && said.includes("unexpected redirect"))
    return stays("answered with a redirect", "Redirects are not followed: set the URL that it leads to.");
  if (status === 404 || (status && status >= 300 && status < 400)) {
    return stays(
      "was not found",
      "Check the model's name (CADRE_MODEL) and the URL, which usually ends in /v1.",
    );
  }
  if (status === 408 || status === 409 || (status && status >= 500)) {
    return passes("failed", LATER, status === 409 || status === 501 ? undefined : "down");
  }
  if (said === NOT_A_REPLY)
    return passes("gave no answer", "Check the URL, which usually ends in /v1.", "silent");
  if (!status && (said === BROKE_OFF || /not valid JSON|in JSON|end of JSON|empty response/.test(said)))
    return passes("sent a broken reply", "Try again.");
  if (!status && NETWORK.test(said)) {
    return passes("could not be reached", "Check the URL, and that the server is running.", "silent");
  }
  return stays("refused the request", "Check the model's settings.");
}

/** The error that the port promises. The SDK's own is not kept as its cause, since it may hold the key. */
export function modelError(error: unknown, context: FaultContext): CadreError {
  if (isCadreError(error)) return error;
  const fault = readFault(error);
  const { transient, what, advice, outage } = judge(fault, context);
  const hidden = (context.secrets ?? [])
    .map((secret) => secret.replace(/^Bearer /i, ""))
    .filter((secret) => secret.length >= 6)
    .reduce((text, secret) => text.replaceAll(secret, "[hidden]"), fault.said);
  const said = shorten(hidden.replace(/\s+/g, " ").trim(), 400).replace(/\.$/, "");
  const message = `${context.name} ${what}${fault.status ? ` (HTTP ${fault.status})` : ""}: ${said}. ${advice}`;
  return transient
    ? new CadreError("model_unavailable", message, { transient, outage, retryAfterMs: fault.retryAfterMs })
    : new CadreError("model_refused", message);
}
