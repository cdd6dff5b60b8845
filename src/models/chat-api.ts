import { z } from "zod";
import { asText, isObject, type JsonObject } from "../core/json.js";
import type { Message } from "../core/model.js";
import type { Api, Exchange } from "./api.js";

/** Where DeepSeek, Ollama and vLLM, OpenRouter and Gemini put what they want to see again. */
const REPLAYED = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];

const replySchema = z.object({
  choices: z.array(
    z.object({
      finish_reason: z.string().nullish(),
      message: z.looseObject({
        content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
        refusal: z.string().nullish(),
        tool_calls: z
          .array(
            z.looseObject({
              id: z.string().nullish(),
              function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
            }),
          )
          .nullish(),
      }),
    }),
  ),
  usage: z
    .object({
      prompt_tokens: z.number().nullish(),
      completion_tokens: z.number().nullish(),
      cost: z.number().nullish().catch(null),
    })
    .nullish(),
});

function replayed(source: Record<string, unknown>): JsonObject {
  const present = REPLAYED.filter((key) => source[key] !== undefined && source[key] !== null);
  return Object.fromEntries(present.map((key) => [key, source[key]])) as JsonObject;
}

function writeMessage(message: Message, { names, endpoint: { provider }, author }: Exchange) {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.role !== "assistant") return { role: message.role, content: message.text };
  const replay = message.replay?.author === author ? message.replay : {};
  const calls = message.toolCalls.map((call, index) => ({
    id: call.id,
    type: "function",
    // Servers parse earlier arguments for their chat template, and refuse the request if they cannot.
    function: { name: names.outward(call.name), arguments: isObject(call.args) ? asText(call.args) : "{}" },
    ...(Array.isArray(replay.calls) ? (replay.calls[index] as JsonObject) : provider.onCall),
  }));
  return {
    role: "assistant",
    content: message.text || (calls.length > 0 ? null : ""),
    ...(calls.length > 0 && { tool_calls: calls }),
    ...provider.onMessage,
    ...(replay.message as JsonObject | undefined),
  };
}

export const chatApi: Api = {
  name: "chat",
  write(exchange) {
    const { request, format, names, endpoint, settings } = exchange;
    const tools = request.tools?.map(({ name, description, inputSchema }) => ({
      type: "function",
      function: { name: names.outward(name), description, parameters: inputSchema },
    }));
    // Never strict: a strict schema may have no optional property and no open object.
    const schema = { json_schema: { name: request.purpose, schema: request.schema, strict: false } };
    return {
      model: endpoint.model,
      messages: request.messages.map((message) => writeMessage(message, exchange)),
      ...(tools?.length && { tools, ...endpoint.provider.withTools }),
      ...(format !== "text" && {
        response_format: { type: format, ...(format === "json_schema" && schema) },
      }),
      temperature: settings.temperature,
      reasoning_effort: settings.effort,
      [exchange.tokenCap]: settings.maxTokens,
    };
  },
  read(body, author) {
    const { choices, usage } = replySchema.safeParse(body).data ?? {};
    if (!choices?.[0]) return undefined;
    const { message, finish_reason: reason } = choices[0];
    const calls = message.tool_calls ?? [];
    const replay = { author, message: replayed(message), calls: calls.map(replayed) };
    const hasReplay = [replay.message, ...replay.calls].some((fields) => Object.keys(fields).length > 0);
    const { content } = message;
    return {
      text: Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? ""),
      calls: calls.map((call) => ({ id: call.id, name: call.function.name, args: call.function.arguments })),
      refusal:
        message.refusal || (reason === "content_filter" ? "its content filter stopped the reply" : undefined),
      truncated: reason === "length",
      replay: hasReplay ? replay : undefined,
      inputTokens: usage?.prompt_tokens,
      outputTokens: usage?.completion_tokens,
      costUsd: usage?.cost,
    };
  },
};
