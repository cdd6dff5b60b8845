import { readFile } from "node:fs/promises";
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  type AIMessageChunk,
  type BaseMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import type { LLMResult } from "@langchain/core/outputs";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { quoteLongNumbers } from "../core/digits.js";
import { CadreError } from "../core/errors.js";
import { asText, isObject, type Json, type JsonObject, mapStrings, shorten } from "../core/json.js";
import type { Image, Message, Model, ModelReply } from "../core/model.js";
import type { ModelSettings } from "../core/settings.js";
import { type ToolNames, toolNames } from "../core/tool-names.js";
import { withDeadline } from "./deadline.js";
import { BROKE_OFF, modelError, readFault } from "./faults.js";
import { type Listing, listingByName } from "./prices.js";
import { withSchema } from "./prompt.js";
import { type RawReply, readReply } from "./reply.js";
import { type TextStream, textStream } from "./text-stream.js";
import { portableSchema } from "./tool-schemas.js";

interface ChatModel extends Pick<ModelSettings, "model" | "price"> {
  chat: BaseChatModel;
  /** Options of this call that only this kind of chat model knows. */
  options?: object;
  listings?: Listing[];
  /** The model and where it is, for messages. */
  name: string;
  /** Marks this model's `replay`: what one model signed or encrypted, another refuses. */
  author: string;
  /** The model gets the request's schema in some other way, so it is not added to the prompt. */
  hasSchema?: boolean;
}

/** Text that was cut inside an emoji keeps half of it, and providers refuse a request that holds such a half. */
const wellFormed = <T>(value: T): T =>
  mapStrings(value as Json, (text) => text.replace(/\p{Surrogate}/gu, "\ufffd")) as T;

async function writeImage({ file, mediaType }: Image) {
  return {
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${await readFile(file, "base64")}` },
  };
}

async function writeMessage(message: Message, names: ToolNames, author: string): Promise<BaseMessage> {
  if (message.role === "user" && message.images?.length) {
    const images = await Promise.all(message.images.map(writeImage));
    return new HumanMessage({ content: [{ type: "text", text: message.text }, ...images] });
  }
  if (message.role === "tool")
    return new ToolMessage({ tool_call_id: message.callId, content: message.text });
  if (message.role !== "assistant") {
    return message.role === "system" ? new SystemMessage(message.text) : new HumanMessage(message.text);
  }
  // A stored record that has no `fields` holds the message's `additional_kwargs` themselves.
  const { author: writer, fields, ...extras } = message.replay ?? {};
  return new AIMessage({
    content: message.text,
    ...(writer === author && ((fields ?? { additional_kwargs: extras }) as JsonObject)),
    // Servers parse earlier arguments for their chat template, and refuse the request if they cannot.
    tool_calls: message.toolCalls.map(({ id, name, args }) => ({
      type: "tool_call",
      id,
      name: names.outward(name),
      args: isObject(args) ? args : {},
    })),
  });
}

/** How Groq, Gemini, Ollama, llama.cpp and Anthropic say that they could not read what their model wrote. */
const GARBLED =
  /tool_use_failed|json_validate_failed|output_parse_failed|MALFORMED_FUNCTION_CALL|error parsing tool call|Failed to parse input at pos|schema_enforcement_failed/;

/** The endpoint keeps what the model wrote, so these words stand for it: some endpoints refuse an empty message. */
const garbled = (why: string): RawReply => ({
  text: "(a reply that could not be read)",
  calls: [],
  fault: `Your reply could not be read, so nothing was done: ${shorten(why, 300)}. Write it again, in the form that was asked for.`,
});

function readMessage(message: AIMessageChunk, ending: object, { name, author }: ChatModel): RawReply {
  const { content, usage_metadata: usage, tool_call_chunks: pieces } = message;
  const metadata: Record<string, unknown> = { ...ending, ...message.response_metadata };
  const { finish_reason, stop_reason, finishReason, done_reason, incomplete_details: details } = metadata;
  const given = finish_reason ?? stop_reason ?? finishReason ?? done_reason;
  const reason = asText(given ?? (isObject(details) ? details.reason : metadata.status));
  // Both of OpenAI's formats say why a stream ended, and the SDK does not mind if one just stops.
  if (pieces && metadata.model_provider === "openai" && !reason) throw new Error(BROKE_OFF);
  // The raw copies of the calls may hold broken arguments, which must not be sent back.
  const { tool_calls: raw, function_call: _call, refusal, ...extras } = message.additional_kwargs;
  if (refusal || /^(content_filter|refusal$)/.test(reason)) {
    const why = shorten(asText(refusal || `its content filter stopped the reply (${reason})`), 400);
    throw new CadreError("model_refused", `${name} would not answer: ${why}`);
  }
  // Thinking blocks and their signatures are in the content or the extras, as each integration chooses.
  const blocks = Array.isArray(content) ? content : undefined;
  const fields = { content: blocks, additional_kwargs: extras, response_metadata: message.response_metadata };
  // LangChain has rounded any long number in the arguments that it parsed.
  const whole = (message.tool_calls ?? []).map((call) => {
    const written = raw?.find(({ id }) => id === call.id)?.function?.arguments;
    return typeof written === "string" && quoteLongNumbers(written) !== written
      ? { ...call, args: written }
      : call;
  });
  const hasReplay = blocks || Object.keys(extras).length > 0;
  return {
    text: message.text,
    // In a streamed message's `tool_calls`, LangChain has mended JSON that was cut off. The pieces are as written.
    calls: pieces?.length ? pieces : [...whole, ...(message.invalid_tool_calls ?? [])],
    truncated: /^(length|max_(output_)?tokens|model_context_window_exceeded)/i.test(reason),
    replay: hasReplay ? { author, fields: JSON.parse(JSON.stringify(fields)) } : undefined,
    inputTokens: usage?.input_tokens,
    // Gemini counts its thinking in the total alone.
    outputTokens: usage && Math.max(usage.output_tokens, usage.total_tokens - usage.input_tokens || 0),
    cachedTokens: usage?.input_token_details?.cache_read,
    cacheWriteTokens: usage?.input_token_details?.cache_creation,
    tier: asText(metadata.service_tier),
    costUsd: typeof metadata.cost === "number" ? metadata.cost : undefined,
    ...(GARBLED.test(reason) && garbled(reason)),
  };
}

/**
 * A model that has a `streaming` setting follows it, since its endpoint may be one that cannot stream.
 * Any other streams if it can and someone listens.
 */
function streams(chat: BaseChatModel, listening: boolean): boolean {
  if ("streaming" in chat && typeof chat.streaming === "boolean") return chat.streaming;
  const none = BaseChatModel.prototype._streamResponseChunks;
  return listening && (chat._streamResponseChunks ?? none) !== none;
}

/** Has `invoke` stream, as LangGraph's handlers do. */
class StreamHandler extends BaseCallbackHandler {
  name = "cadre_stream";
  lc_prefer_streaming = true;
  override awaitHandlers = true;
  /** A streamed message lacks the reason for its end, which is kept here. */
  readonly ending = {};

  constructor(private readonly text?: TextStream) {
    super();
  }

  /** Some integrations report a call's arguments as tokens too, so the chunk's own text comes first. */
  override handleLLMNewToken(
    ...[token, , , , , fields]: Parameters<NonNullable<BaseCallbackHandler["handleLLMNewToken"]>>
  ) {
    this.text?.write(fields?.chunk && "message" in fields.chunk ? fields.chunk.message.text : token);
  }

  override handleLLMEnd({ generations }: LLMResult) {
    Object.assign(this.ending, generations[0]?.[0]?.generationInfo);
  }
}

/**
 * Runs `work` outside the surrounding LangChain run and any LangSmith trace, since the caller reports the call
 * itself, with secrets removed. The model's own callbacks still fire, a tracer among them.
 */
function detached<T>({ callbacks }: BaseChatModel, work: () => T): T {
  const own = Array.isArray(callbacks) ? callbacks : (callbacks?.handlers ?? []);
  const hasTracer = own.some((handler) => "name" in handler && handler.name === "langchain_tracer");
  const context = AsyncLocalStorageProviderSingleton;
  return context.getInstance().run(undefined, hasTracer ? work : () => context.runWithConfig({}, work));
}

/** One request to a chat model, Cadre's own or a user's. It throws whatever the model throws. */
export async function askChatModel(
  model: ChatModel,
  ...[request, signal, onText]: Parameters<Model["call"]>
): Promise<ModelReply> {
  const { chat, name, author, hasSchema } = model;
  const names = toolNames(request.tools);
  const tools = (request.tools ?? []).map((tool) => ({
    type: "function",
    function: {
      name: names.outward(tool.name),
      description: tool.description,
      parameters: portableSchema(tool.inputSchema),
    },
  }));
  const bound = tools.length > 0 ? chat.bindTools?.(wellFormed(tools)) : chat;
  if (!bound) {
    const advice = `Give "${request.agent}" a chat model that has \`bindTools\`.`;
    throw new CadreError("model_refused", `${name} cannot call tools. ${advice}`);
  }
  const asked =
    request.schema && !hasSchema ? withSchema(request.messages, request.schema) : request.messages;
  const messages = await Promise.all(
    wellFormed(asked).map((message) => writeMessage(message, names, author)),
  );
  const text = textStream(request, signal, onText);
  const handler = new StreamHandler(text);
  const listener = streams(chat, Boolean(text)) && { callbacks: [handler] };
  const options = { ...model.options, signal, maxRetries: 0, ...listener };
  const raw = await detached(chat, () => bound.invoke(messages, options)).then(
    (message) => readMessage(message, handler.ending, model),
    (error) => {
      const { said } = readFault(error);
      if (!GARBLED.test(said)) throw error;
      return garbled(said);
    },
  );
  const reply = readReply(raw, request, names, model);
  text?.end(reply);
  return reply;
}

/** One call to a user's own chat model. The schema goes in the prompt, which every such model takes. */
export async function callChatModel(
  chat: BaseChatModel,
  ...[request, signal, onText]: Parameters<Model["call"]>
): Promise<ModelReply> {
  const model =
    "model" in chat && typeof chat.model === "string" ? chat.model : (chat._llmType?.() ?? chat.getName());
  const name = `The model "${model}"`;
  try {
    return await withDeadline({ name }, signal, (own) =>
      askChatModel(
        { chat, name, model, author: model, listings: listingByName(model) },
        request,
        own,
        onText,
      ),
    );
  } catch (error) {
    signal.throwIfAborted();
    const secrets = "apiKey" in chat && typeof chat.apiKey === "string" ? [chat.apiKey] : [];
    throw modelError(error, { name, secrets });
  }
}
