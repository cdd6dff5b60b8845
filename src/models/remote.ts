import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { toMs } from "../core/duration.js";
import { hashText } from "../core/json.js";
import type { Model, ModelRequest } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import { connect } from "./connection.js";
import { DEFAULT_TIMEOUT, withDeadline } from "./deadline.js";
import { bodyFor, corrected, type Dialect, firstDialect, formatFor } from "./dialect.js";
import type { Endpoint } from "./endpoint.js";
import { modelError } from "./faults.js";
import { paceOf } from "./pace.js";
import { listedContext } from "./prices.js";
import { type Api, providers } from "./providers.js";
import { shutdownDate } from "./shutdown.js";
import { loosened } from "./tool-schemas.js";

async function load() {
  const [{ CompletionsModel, ResponsesModel }, { MessagesModel }, { askChatModel }] = await Promise.all([
    import("./openai.js"),
    import("./anthropic.js"),
    import("./langchain.js"),
  ]);
  return { chat: CompletionsModel, responses: ResponsesModel, messages: MessagesModel, askChatModel };
}

/** The request without what the endpoint has refused. */
const fitted = (request: ModelRequest, { refused, forgets }: Dialect): ModelRequest => ({
  ...request,
  tools: request.tools?.map((tool) => loosened(tool, refused.get(tool.name))),
  messages: request.messages.map((message) => (forgets ? { ...message, replay: undefined } : message)),
});

/** A model at an endpoint. It asks for a stream only when someone listens. */
export function remoteModel(settings: ModelSettings, endpoint: Endpoint): Model {
  const { provider, url, apiKey, keySetting, listings } = endpoint;
  const { model, price, temperature, timeout = DEFAULT_TIMEOUT } = settings;
  const name = `The model "${endpoint.model}" at ${url.host}`;
  const author = hashText(`${url.origin} ${endpoint.model}`, 8);
  const secrets = [apiKey ?? "", ...Object.values(endpoint.headers ?? {}), ...url.searchParams.values()];
  const servedBy = [...providers].find(([, known]) => known === provider)?.[0] ?? "openai_compatible";
  const chats: Partial<Record<Api, BaseChatModel>> = {};
  // Providers count calls for each account and model.
  const pace = paceOf(hashText(JSON.stringify([url, endpoint.model, secrets])));
  let loading: ReturnType<typeof load> | undefined;
  let learned = firstDialect(settings, endpoint);
  let { contextTokens } = settings;

  function libraries() {
    loading ??= load();
    return loading;
  }

  async function ask(dialect: Dialect, ...[request, signal, onText]: Parameters<Model["call"]>) {
    const { api, onlyStreams, without } = dialect;
    const { [api]: Chat, askChatModel } = await libraries();
    const body = {
      ...bodyFor(request, onText || onlyStreams ? dialect : { ...dialect, streaming: "none" }, settings),
      ...(api === "chat" && request.tools?.length ? provider.withTools : {}),
      ...provider.body,
      ...Object.fromEntries(without.map((field) => [field, undefined])),
      ...settings.body,
    };
    chats[api] ??= new Chat({ ...connect(endpoint, api, toMs(timeout)), temperature, provider });
    const hasSchema =
      formatFor(request, dialect) === "json_schema" && (provider.showsSchema || request.schemaInPrompt);
    const asked = { chat: chats[api], options: { body }, name, author, model, price, listings, hasSchema };
    return askChatModel(asked, fitted(request, dialect), signal, onText);
  }

  async function negotiate(...[request, signal, onText]: Parameters<Model["call"]>) {
    const first = learned;
    let begun = false;
    const watched = (delta: string) => {
      begun = true;
      onText?.(delta);
    };
    for (let dialect = first; ; ) {
      try {
        // A listener who has heard part of one reply must not hear another after it.
        const reply = await ask(dialect, request, signal, onText && !begun ? watched : undefined);
        if (dialect !== first) learned = { ...dialect, forgets: false };
        return { ...reply, provider: servedBy };
      } catch (error) {
        const next = corrected(dialect, error, request, { listening: Boolean(onText), begun });
        if (!next) throw error;
        dialect = next;
      }
    }
  }

  return {
    get contextTokens() {
      contextTokens ??= listedContext(listings) ?? provider.contextTokens;
      return contextTokens;
    },
    vision: settings.vision ?? true,
    name: model,
    shutdownDate: (signal) => shutdownDate(endpoint, learned.api, signal),
    address: url.origin + url.pathname,
    async call(request, signal, onText) {
      const explain = (error: unknown): never => {
        signal.throwIfAborted();
        throw modelError(error, { name, keySetting, secrets, quotaPasses: provider.quotaPasses });
      };
      // Neither loading the libraries nor waiting for a turn counts against the time limit.
      await libraries().catch(explain);
      return pace.keep(signal, () =>
        withDeadline({ name, timeout }, signal, (own) => negotiate(request, own, onText)).catch(explain),
      );
    },
  };
}
