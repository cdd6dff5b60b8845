import { z } from "zod";
import { asText, isObject, type Json } from "../core/json.js";
import type { Message } from "../core/model.js";
import type { Api, Exchange } from "./api.js";

const replySchema = z.object({
  output: z.array(
    z.looseObject({
      type: z.string(),
      content: z
        .array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() }))
        .nullish(),
      call_id: z.string().optional(),
      name: z.string().optional(),
    }),
  ),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  usage: z.object({ input_tokens: z.number().nullish(), output_tokens: z.number().nullish() }).nullish(),
});

function writeItems(message: Message, { names, author }: Exchange): Json[] {
  if (message.role === "tool") {
    return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  }
  if (message.role !== "assistant") return [{ role: message.role, content: message.text }];
  const reasoning = message.replay?.author === author ? message.replay.reasoning : undefined;
  return [
    ...(Array.isArray(reasoning) ? reasoning : []),
    ...(message.text ? [{ role: "assistant", content: message.text }] : []),
    ...message.toolCalls.map((call) => ({
      type: "function_call",
      call_id: call.id,
      name: names.outward(call.name),
      arguments: isObject(call.args) ? asText(call.args) : "{}",
    })),
  ];
}

export const responsesApi: Api = {
  name: "responses",
  write(exchange) {
    const { request, format, names, endpoint, settings } = exchange;
    // Unlike Chat Completions, this API is strict unless told otherwise.
    const tools = request.tools?.map(({ name, description, inputSchema }) => ({
      type: "function",
      name: names.outward(name),
      description,
      parameters: inputSchema,
      strict: false,
    }));
    const schema = { name: request.purpose, schema: request.schema, strict: false };
    return {
      model: endpoint.model,
      input: request.messages.flatMap((message) => writeItems(message, exchange)),
      ...(tools?.length && { tools }),
      ...(format !== "text" && {
        text: { format: { type: format, ...(format === "json_schema" && schema) } },
      }),
      // The conversation is kept in our checkpoints, so the reasoning has to travel with it.
      store: false,
      include: ["reasoning.encrypted_content"],
      temperature: settings.temperature,
      reasoning: settings.effort ? { effort: settings.effort } : undefined,
      max_output_tokens: settings.maxTokens,
    };
  },
  read(body, author) {
    const reply = replySchema.safeParse(body).data;
    if (!reply) return undefined;
    const items = (type: string) => reply.output.filter((item) => item.type === type);
    const parts = items("message").flatMap((item) => item.content ?? []);
    const reasoning = items("reasoning").filter((item) => item.encrypted_content) as Json[];
    const reason = reply.incomplete_details?.reason;
    return {
      text: parts.map((part) => part.text ?? "").join(""),
      calls: items("function_call").map((item) => ({
        id: item.call_id,
        name: item.name ?? "",
        args: item.arguments,
      })),
      refusal:
        parts.find((part) => part.refusal)?.refusal ??
        (reason === "content_filter" ? "its content filter stopped the reply" : undefined),
      truncated: reason === "max_output_tokens",
      replay: reasoning.length > 0 ? { author, reasoning } : undefined,
      inputTokens: reply.usage?.input_tokens,
      outputTokens: reply.usage?.output_tokens,
    };
  },
};
