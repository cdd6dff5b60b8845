import { toMs } from "../core/duration.js";
import { CadreError } from "../core/errors.js";
import { asText, hashText, isObject, type JsonObject, shorten } from "../core/json.js";
import type { Model, ModelRequest } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import type { Api } from "./api.js";
import { chatApi } from "./chat-api.js";
import type { Send } from "./connection.js";
import { DEFAULT_TIMEOUT, withDeadline } from "./deadline.js";
import type { Endpoint } from "./endpoint.js";
import { modelError, readFault } from "./faults.js";
import { withSchema } from "./prompt.js";
import { type Format, providers } from "./providers.js";
import { type RawReply, readReply } from "./reply.js";
import { responsesApi } from "./responses-api.js";
import { toolNames } from "./tool-names.js";

/** How to talk to an endpoint. It starts from the table and is corrected by what the endpoint refuses. */
interface Manner {
  api: Api;
  /** Those not yet refused, best first. */
  formats: readonly Format[];
  tokenCap: Endpoint["provider"]["tokenCap"];
}

const ABOUT_FORMAT =
  /response[_ ]?format|text\.format|json[_ ](object|mode)|schema|grammar|structured output/i;

/** The manner to try next, if the error says that this one is not taken. Each change is one-way, so this ends. */
function corrected(manner: Manner, error: unknown, request: ModelRequest): Manner | undefined {
  const { status = 0, said } = readFault(error);
  if (![400, 404, 422, 500, 501].includes(status)) return undefined;
  if (manner.api === chatApi && said.includes("v1/responses")) return { ...manner, api: responsesApi };
  if (manner.tokenCap === "max_tokens" && said.includes("max_completion_tokens")) {
    return { ...manner, tokenCap: "max_completion_tokens" };
  }
  const canStepDown = request.schema && manner.formats.length > 1 && ABOUT_FORMAT.test(said);
  return canStepDown ? { ...manner, formats: manner.formats.slice(1) } : undefined;
}

/** Gateways report a failure of the provider behind them under HTTP 200. */
function throwIfFailed(body: JsonObject): void {
  const choice = Array.isArray(body.choices) ? body.choices[0] : undefined;
  const error = body.error ?? (isObject(choice) ? choice.error : undefined);
  if (!error) return;
  const { message, code } = isObject(error) ? error : { message: error, code: undefined };
  throw Object.assign(new Error(asText(message)), {
    error,
    code,
    status: typeof code === "number" ? code : 502,
  });
}

function readBody(body: unknown, api: Api, name: string, author: string): RawReply {
  if (isObject(body)) throwIfFailed(body);
  const raw = isObject(body) ? api.read(body, author) : undefined;
  if (!raw) {
    const message = `${name} sent something that is not a model's reply. Check the URL, which usually ends in /v1.`;
    throw new CadreError("model_unavailable", message, { transient: true });
  }
  if (raw.refusal)
    throw new CadreError("model_refused", `${name} would not answer: ${shorten(raw.refusal, 400)}`);
  return raw;
}

/** A model at an OpenAI-compatible endpoint. */
export function remoteModel(settings: ModelSettings, endpoint: Endpoint): Model {
  const { provider, url, apiKey, keySetting } = endpoint;
  const name = `The model "${endpoint.model}" at ${url.host}`;
  const author = hashText(`${url.origin} ${endpoint.model}`, 8);
  const secrets = [apiKey ?? "", ...Object.values(endpoint.headers ?? {}), ...url.searchParams.values()]
    .map((secret) => secret.replace(/^Bearer /i, ""))
    .filter((secret) => secret.length >= 6);
  const servedBy = [...providers].find(([, known]) => known === provider)?.[0] ?? "openai_compatible";
  let connection: Promise<Send> | undefined;
  let learned: Manner = { ...provider, api: settings.useResponsesApi ? responsesApi : chatApi };

  async function ask(asked: ModelRequest, manner: Manner, send: Send, signal: AbortSignal) {
    const { schema } = asked;
    const best = (schema && manner.formats[0]) ?? "text";
    // JSON mode gives objects only.
    const format = best === "json_object" && (schema?.type ?? "object") !== "object" ? "text" : best;
    const unseen = schema && !(format === "json_schema" && provider.showsSchema);
    const request = unseen ? { ...asked, messages: withSchema(asked.messages, schema) } : asked;
    const names = toolNames(request.tools);
    const written = manner.api.write({
      request,
      format,
      names,
      endpoint,
      settings,
      author,
      tokenCap: manner.tokenCap,
    });
    const body = await send(manner.api, { ...written, ...provider.body, ...settings.body }, signal);
    const reply = readReply(readBody(body, manner.api, name, author), asked, names, settings);
    return { ...reply, provider: servedBy };
  }

  async function negotiate(request: ModelRequest, send: Send, signal: AbortSignal) {
    const first = learned;
    for (let manner = first; ; ) {
      try {
        const reply = await ask(request, manner, send, signal);
        if (manner !== first) learned = manner;
        return reply;
      } catch (error) {
        const next = corrected(manner, error, request);
        if (!next) throw error;
        manner = next;
      }
    }
  }

  return {
    contextTokens: settings.contextTokens ?? provider.contextTokens,
    async call(request, signal) {
      const { timeout = DEFAULT_TIMEOUT } = settings;
      try {
        connection ??= import("./connection.js").then(({ connect }) => connect(endpoint, toMs(timeout)));
        const send = await connection;
        return await withDeadline({ name, timeout }, signal, (own) => negotiate(request, send, own));
      } catch (error) {
        signal.throwIfAborted();
        throw modelError(error, { name, keySetting, secrets, quotaPasses: provider.quotaPasses });
      }
    },
  };
}
