import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { AIMessageChunk, type AIMessageChunkFields, type BaseMessage } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import {
  type BaseChatOpenAICallOptions,
  type BaseChatOpenAIFields,
  ChatOpenAICompletions,
  ChatOpenAIResponses,
  convertMessagesToCompletionsMessageParams,
  convertMessagesToResponsesInput,
  type OpenAIClient,
} from "@langchain/openai";
import { asText, isObject, type Json, type JsonObject } from "../core/json.js";
import { NOT_A_REPLY } from "./faults.js";
import type { Provider } from "./providers.js";

// LangChain's two OpenAI models, changed where they would lose what a provider wants back or fail on an untidy
// reply. Each overrides only `_streamResponseChunks`, and a call's `body` has fields that replace LangChain's own.

export type Fields = BaseChatOpenAIFields & { provider: Provider };
export type CallOptions = BaseChatOpenAICallOptions & { body?: object };
export type Run = CallbackManagerForLLMRun | undefined;

/** Where DeepSeek, Ollama and vLLM, OpenRouter and Gemini put what they want to see again. */
const REPLAYED = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];

export const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);
const textOf = (content: Json | undefined, field = "text") =>
  Array.isArray(content)
    ? content.map((part) => asText(isObject(part) ? part[field] : "")).join("")
    : asText(content);

export async function emit(run: Run, fields: Omit<AIMessageChunkFields, "content">, text = "") {
  const chunk = new ChatGenerationChunk({ text, message: new AIMessageChunk({ ...fields, content: text }) });
  await run?.handleLLMNewToken(text, undefined, undefined, undefined, undefined, { chunk });
  return chunk;
}

export function usageOf(input: unknown, output: unknown, details: Record<string, unknown>) {
  if (typeof input !== "number" || typeof output !== "number") return undefined;
  const count = (name: string) => Number(details[name]) || 0;
  return {
    input_tokens: input,
    output_tokens: output,
    total_tokens: count("total_tokens") || input + output,
    input_token_details: { cache_read: count("cached_tokens"), cache_creation: count("cache_write_tokens") },
  };
}

/** A failure that came under HTTP 200, in the shape of the SDK's own errors. */
const failure = (error: Json) =>
  Object.assign(new Error(asText(error)), isObject(error) && { message: error.message, code: error.code }, {
    error,
  });

/** Adds a delta's reasoning to what came before it. LangChain's merging would also join a detail's repeated `format`. */
function gather(kept: JsonObject, delta: JsonObject): void {
  for (const key of REPLAYED) {
    const [before, piece] = [kept[key], delta[key]];
    if (piece === undefined || piece === null) continue;
    if (!Array.isArray(before)) kept[key] = typeof before === "string" ? before + asText(piece) : piece;
    else {
      for (const detail of objectsIn(piece)) {
        const last = before.at(-1);
        const field = { "reasoning.text": "text", "reasoning.summary": "summary" }[asText(detail.type)];
        if (field && isObject(last) && last.type === detail.type && last.index === detail.index) {
          const filled = Object.fromEntries(Object.entries(detail).filter(([, value]) => value));
          Object.assign(last, filled, { [field]: asText(last[field]) + asText(detail[field]) });
        } else before.push(detail);
      }
    }
  }
}

export class CompletionsModel extends ChatOpenAICompletions<CallOptions> {
  constructor(private readonly own: Fields) {
    super(own);
  }

  private write(message: BaseMessage): object {
    const [written] = convertMessagesToCompletionsMessageParams({ messages: [message] });
    if (written?.role !== "assistant") return { ...written };
    const { onMessage, onCall } = this.own.provider;
    const kept = message.additional_kwargs as { message?: JsonObject; calls?: JsonObject[] };
    const calls = written.tool_calls?.map((call, index) => ({ ...call, ...(kept.calls?.[index] ?? onCall) }));
    // Several providers refuse a message that has neither words nor calls.
    const content = written.content || (calls ? null : "(no reply)");
    return { ...written, content, tool_calls: calls, ...onMessage, ...kept.message };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    run: Run,
  ) {
    const written = messages.map((message) => this.write(message));
    const body = { ...this.invocationParams(options), messages: written, ...options.body };
    // The first argument has the SDK read a stream, whether or not `body` asks for one.
    const asStream = { model: this.model, messages: [], stream: true as const };
    const calls: { index?: Json; id?: Json; kept: JsonObject }[] = [];
    const kept: JsonObject = {};
    let [answered, finish, tier, usage] = [false, "", "", {} as JsonObject];
    for await (const event of await this.completionWithRetry(asStream, { body, signal: options.signal })) {
      const [choice] = objectsIn(event?.choices);
      // Some endpoints repeat the usage and the reason in several events, so only the last of each counts.
      if (isObject(event?.usage)) usage = event.usage;
      tier = event?.service_tier ?? tier;
      if (choice?.error) throw failure(choice.error);
      const isWhole = !choice?.delta && isObject(choice?.message);
      finish = asText(choice?.finish_reason) || (isWhole ? "stop" : finish);
      // Gemini gives a reason and no message when a filter stops it.
      answered ||= finish !== "";
      const delta = choice?.delta ?? choice?.message;
      if (!isObject(delta)) continue;
      answered = true;
      gather(kept, delta);
      const pieces = objectsIn(delta.tool_calls).map((piece) => {
        const { name, arguments: args } = isObject(piece.function) ? piece.function : ({} as JsonObject);
        // Gemini gives its calls no index, and some servers give them all the same one.
        const isNew = isWhole || (piece.index === undefined && name);
        const earlier = calls.findLast(
          ({ index, id }) => index === piece.index && (!piece.id || piece.id === id),
        );
        const call = (!isNew && earlier) || { index: piece.index, id: piece.id, kept: {} };
        if (call !== earlier) calls.push(call);
        gather(call.kept, piece);
        return { index: calls.indexOf(call), id: asText(piece.id), name: asText(name), args: asText(args) };
      });
      const refused = delta.refusal ? { refusal: delta.refusal } : {};
      yield emit(run, { tool_call_chunks: pieces, additional_kwargs: refused }, textOf(delta.content));
    }
    if (!answered) throw new Error(NOT_A_REPLY);
    const replay = { message: kept, calls: calls.map((call) => call.kept) };
    const hasReplay = [kept, ...replay.calls].some((fields) => Object.keys(fields).length > 0);
    yield emit(run, {
      additional_kwargs: hasReplay ? replay : {},
      response_metadata: {
        model_provider: "openai",
        finish_reason: finish,
        cost: usage.cost,
        service_tier: tier || undefined,
      },
      usage_metadata: usageOf(usage.prompt_tokens, usage.completion_tokens, {
        // DeepSeek and Moonshot have their own names for it.
        cached_tokens: usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
        ...(usage.prompt_tokens_details as object),
        total_tokens: usage.total_tokens,
      }),
    });
  }
}

/** A remark that a model makes on its way. It goes back with the reasoning, and is no part of the answer. */
const isCommentary = (item: object) => "phase" in item && item.phase === "commentary";

export class ResponsesModel extends ChatOpenAIResponses<CallOptions> {
  constructor(own: Fields) {
    // The conversation is kept in the run's records and not by the endpoint, whose tools are strict unless told otherwise.
    super({ ...own, zdrEnabled: true, supportsStrictToolCalling: false });
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    run: Run,
  ) {
    const input = messages.flatMap((message) => [
      ...objectsIn(message.additional_kwargs.reasoning),
      ...convertMessagesToResponsesInput({ messages: [message], zdrEnabled: true, model: "" })
        .filter((item) => !(item.type === "message" && item.role === "assistant" && item.content === ""))
        .map((item) =>
          item.type === "message" ? { ...item, phase: message.additional_kwargs.phase } : item,
        ),
    ]);
    const body = { ...this.invocationParams(options), input, include: undefined, ...options.body };
    const asides = new Set<number>();
    let [answered, streamed] = [false, 0];
    for await (const event of await this.completionWithRetry(
      { stream: true },
      { body, signal: options.signal },
    )) {
      if (event?.type === "error") throw failure({ ...event });
      if (event?.type === "response.output_item.added" && isCommentary(event.item))
        asides.add(event.output_index);
      if (event?.type === "response.output_text.delta" && !asides.has(event.output_index)) {
        streamed += event.delta.length;
        yield emit(run, { response_metadata: { model_provider: "openai" } }, event.delta);
      }
      // The last event holds the whole response, which is also what an endpoint that does not stream sends.
      const isLast = /^response\.(completed|incomplete|failed)$/.test(event?.type);
      const response = (
        isLast && "response" in event ? event.response : event
      ) as OpenAIClient.Responses.Response;
      if (response?.error) throw failure({ ...response.error });
      if (!Array.isArray(response?.output)) continue;
      answered = true;
      const items = (type: string) => objectsIn(response.output).filter((item) => item.type === type);
      const answers = items("message").filter((item) => !isCommentary(item));
      const parts = answers.flatMap((item) => objectsIn(item.content));
      const reasoning = objectsIn(response.output).flatMap((item) => {
        if (isCommentary(item))
          return { type: "message", role: "assistant", phase: "commentary", content: textOf(item.content) };
        return item.type === "reasoning" && item.encrypted_content ? item : [];
      });
      const phase = answers.at(-1)?.phase;
      const { usage, service_tier } = response;
      const refusal = textOf(parts, "refusal");
      const fields = {
        tool_call_chunks: items("function_call").map(({ call_id: id, name, arguments: args }, index) => ({
          index,
          id: asText(id),
          name: asText(name),
          args: asText(args),
        })),
        additional_kwargs: {
          ...(reasoning.length > 0 && { reasoning }),
          ...(phase && { phase }),
          ...(refusal && { refusal }),
        },
        response_metadata: { finish_reason: response.incomplete_details?.reason ?? "stop", service_tier },
        usage_metadata: usageOf(usage?.input_tokens, usage?.output_tokens, {
          ...usage?.input_tokens_details,
        }),
      };
      yield emit(run, fields, textOf(parts).slice(streamed));
    }
    if (!answered && streamed === 0) throw new Error(NOT_A_REPLY);
  }
}
