import type { ModelRequest } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import { toolNames } from "../core/tool-names.js";
import type { Endpoint } from "./endpoint.js";
import { BROKE_OFF, readFault } from "./faults.js";
import type { Api, Format, Provider } from "./providers.js";

/** What an endpoint takes. It starts from the table of providers, and is corrected by what the endpoint refuses. */
export interface Dialect extends Pick<Provider, "formats" | "tokenCap"> {
  api: Api;
  /** It has moved to another API, and will not move again. */
  moved?: true;
  streaming: "with_usage" | "plain" | "none";
  /** It answers in a stream or not at all. */
  onlyStreams?: true;
  /** Fields that Cadre adds unasked, and that this model refuses. */
  without: string[];
  /** How often each tool's declaration has been refused. */
  refused: ReadonlyMap<string, number>;
  /** The model's earlier reasoning is left out. This holds for one call only. */
  forgets?: boolean;
}

function firstApi({ useMessagesApi, useResponsesApi, body = {} }: ModelSettings, endpoint: Endpoint): Api {
  if (useMessagesApi) return "messages";
  if (useResponsesApi) return "responses";
  const { api = "chat", host } = endpoint.provider;
  // Further fields were written for one API, and another would refuse them.
  const hasFields = Object.keys(body).some((key) => key !== "stream");
  const declined = (api === "messages" ? useMessagesApi : useResponsesApi) === false;
  return host?.test(endpoint.url.hostname) && !hasFields && !declined ? api : "chat";
}

export function firstDialect(settings: ModelSettings, endpoint: Endpoint): Dialect {
  const api = firstApi(settings, endpoint);
  return {
    api,
    formats: api === "messages" ? ["text"] : endpoint.provider.formats,
    tokenCap: endpoint.provider.tokenCap,
    streaming: settings.body?.stream === false ? "none" : "with_usage",
    without: [],
    refused: new Map(),
  };
}

const ABOUT_FORMAT =
  /response[_ ]?format|text\.format|json[_ ](object|mode)|schema|grammar|structured output/i;
const NO_RESPONSES = /not supported with the Responses API|api\.responses\.write/;
const STALE_REASONING =
  /`(redacted_)?thinking` block|invalid_encrypted_content|of type 'reasoning'|Item with id 'rs_/;
const UNASKED = { include: /Encrypted content is not supported/, enable_thinking: /enable_thinking/ };

/** llama.cpp, Ollama, Moonshot and xAI do not say which tool was at fault. */
const ABOUT_SOME_TOOL =
  /failed to parse grammar|schema (conversion|validation) failed|tools\.function\.parameters|(tool|function) (input |parameter )?schema/i;

/** The tools whose declarations an error objects to, by their places or their names. */
function toolsNamedIn(said: string, { tools = [] }: ModelRequest): string[] {
  if (!/schema|parameters|description|grammar/i.test(said)) return [];
  const { outward } = toolNames(tools);
  // Gemini counts its functions inside one tool.
  const place = /function_declarations/.test(said) ? /function_declarations\[(\d+)/g : /\btools[.[](\d+)/g;
  const places = [...said.matchAll(place)].map(([, index]) => Number(index));
  const named = tools.filter(
    ({ name }, index) => places.includes(index) || said.includes(`'${outward(name)}'`),
  );
  return (named.length === 0 && ABOUT_SOME_TOOL.test(said) ? tools : named).map(({ name }) => name);
}

/** The dialect to try next, if the error says that this one is not taken. Each change is one-way, so this ends. */
export function corrected(
  dialect: Dialect,
  error: unknown,
  request: ModelRequest,
  { listening, begun }: { listening: boolean; begun: boolean },
): Dialect | undefined {
  const { status = 0, said } = readFault(error);
  const change = (fields: Partial<Dialect>): Dialect => ({ ...dialect, ...fields });
  const streamed = listening && dialect.streaming !== "none" && !dialect.onlyStreams;
  // Some endpoints never say why a stream ended, so only a whole reply shows that nothing is missing.
  if (streamed && said === BROKE_OFF) return change({ streaming: "none" });
  if (begun) return undefined;
  if (dialect.api === "responses" && !dialect.moved && NO_RESPONSES.test(said))
    return change({ api: "chat", moved: true });
  if (![400, 404, 405, 406, 415, 422, 500, 501].includes(status)) return undefined;
  if (dialect.api === "chat" && !dialect.moved && said.includes("v1/responses"))
    return change({ api: "responses", moved: true });
  if (dialect.tokenCap === "max_tokens" && said.includes("max_completion_tokens")) {
    return change({ tokenCap: "max_completion_tokens" });
  }
  if (!dialect.onlyStreams && /only supports? stream|for non-streaming calls/.test(said))
    return change({ onlyStreams: true, streaming: "with_usage" });
  const [field] =
    Object.entries(UNASKED).find(([name, words]) => words.test(said) && !dialect.without.includes(name)) ??
    [];
  if (field) return change({ without: [...dialect.without, field] });
  // Claude's thinking is bound to all that came before it, and that changes when tools are added or turns folded.
  if (!dialect.forgets && STALE_REASONING.test(said)) return change({ forgets: true });
  const count = (name: string) => dialect.refused.get(name) ?? 0;
  const odd = toolsNamedIn(said, request).filter((name) => count(name) < 2);
  if (odd.length > 0)
    return change({
      refused: new Map([...dialect.refused, ...odd.map((name) => [name, count(name) + 1] as const)]),
    });
  if (request.schema && dialect.formats.length > 1 && ABOUT_FORMAT.test(said)) {
    return change({ formats: dialect.formats.slice(1) });
  }
  // An endpoint need not say that the stream is what it refuses.
  if (!streamed || !(status === 400 || status === 501 || /\bstream|include_usage/i.test(said)))
    return undefined;
  const aboutUsage = dialect.streaming === "with_usage" && /stream_options|include_usage/.test(said);
  return change({ streaming: aboutUsage ? "plain" : "none" });
}

export function formatFor({ schema }: ModelRequest, { formats }: Dialect): Format {
  const best = (schema && formats[0]) ?? "text";
  // JSON mode gives objects only.
  return best === "json_object" && (schema?.type ?? "object") !== "object" ? "text" : best;
}

/** The Messages API demands a cap, and thinking counts against it. Every current Claude model allows this one. */
const CLAUDE_MAX_TOKENS = 32_000;

/** The fields that LangChain would leave out or choose by the model's name, which says little at another endpoint. */
export function bodyFor(request: ModelRequest, dialect: Dialect, { effort, maxTokens }: ModelSettings) {
  const type = formatFor(request, dialect);
  // Never strict: a strict schema may have no optional property and no open object.
  const schema =
    type === "json_schema" ? { name: request.purpose, schema: request.schema, strict: false } : undefined;
  const stream = dialect.streaming === "none" ? undefined : true;
  if (dialect.api === "messages")
    return { stream, max_tokens: maxTokens ?? CLAUDE_MAX_TOKENS, output_config: effort && { effort } };
  if (dialect.api === "responses") {
    return {
      stream,
      text: type === "text" ? undefined : { format: { type, ...schema } },
      reasoning: effort && { effort },
      max_output_tokens: maxTokens,
      include: ["reasoning.encrypted_content"],
    };
  }
  return {
    stream,
    stream_options: dialect.streaming === "with_usage" ? { include_usage: true } : undefined,
    response_format: type === "text" ? undefined : { type, json_schema: schema },
    reasoning_effort: effort,
    [dialect.tokenCap]: maxTokens,
  };
}
