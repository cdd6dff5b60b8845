import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { asText, isObject, shorten } from "../core/json.js";

/** What is known of a failed call, whichever SDK threw it. */
export interface Fault {
  status?: number;
  /** The other side's words, with its codes. */
  said: string;
  retryAfterMs?: number;
}

const SPENT = /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded/;
const TOO_LONG = /context[_ ](length|size|window)|prompt is too long|input tokens exceed/i;
const NETWORK = /connection|fetch failed|terminated|timed? ?out|socket|network|ECONN|ENOTFOUND|EAI_AGAIN/i;

function retryAfterMs(headers: unknown): number | undefined {
  if (!isObject(headers) || typeof headers.get !== "function") return undefined;
  const read = (name: string) => (headers as unknown as Headers).get(name) || "none";
  const after = read("retry-after");
  const waits = [Number(read("retry-after-ms")), Number(after) * 1000, Date.parse(after) - Date.now()];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

export function readFault(error: unknown): Fault {
  const fault: Fault = { said: "" };
  const words: string[] = [];
  let link = error;
  for (let depth = 0; isObject(link) && depth < 5; depth++, link = link.cause) {
    const status = link.status ?? link.statusCode ?? link.status_code;
    if (typeof status === "number") fault.status ??= status;
    fault.retryAfterMs ??= retryAfterMs(link.headers);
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
  const passes = (what: string, advice: string) => ({ transient: true, what, advice });
  const stays = (what: string, advice: string) => ({ transient: false, what, advice });
  if (status === 402 || /Arrearage/.test(said) || (SPENT.test(said) && !quotaPasses)) {
    return stays("has no credit or quota left", "Add some to the account, or choose another model.");
  }
  if (status === 401 || status === 403) return stays("refused the key", `Check ${keySetting ?? "its key"}.`);
  if (status === 429) return passes("is limiting the rate of calls", "Try again later, or set a `fallback`.");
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
    return passes("failed", "Try again later, or set a `fallback`.");
  }
  if (!status && /not valid JSON|in JSON|end of JSON/.test(said))
    return passes("sent a broken reply", "Try again.");
  if (!status && NETWORK.test(said)) {
    return passes("could not be reached", "Check the URL, and that the server is running.");
  }
  return stays("refused the request", "Check the model's settings.");
}

/** The error that the port promises. The SDK's own is not kept as its cause, since it may hold the key. */
export function modelError(error: unknown, context: FaultContext): CadreError {
  if (isCadreError(error)) return error;
  const fault = readFault(error);
  const { transient, what, advice } = judge(fault, context);
  const hidden = (context.secrets ?? []).reduce(
    (text, secret) => text.replaceAll(secret, "[hidden]"),
    fault.said,
  );
  const said = shorten(hidden.replace(/\s+/g, " ").trim(), 400).replace(/\.$/, "");
  const message = `${context.name} ${what}${fault.status ? ` (HTTP ${fault.status})` : ""}: ${said}. ${advice}`;
  return transient
    ? new CadreError("model_unavailable", message, { transient, retryAfterMs: fault.retryAfterMs })
    : new CadreError("model_refused", message);
}
