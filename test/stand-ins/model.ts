import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ModelCall {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
}

/** What the model says: text, JSON as text, or tool calls. `message` and `call` add fields to those parts. */
export interface Said {
  text?: string;
  json?: unknown;
  calls?: { tool: string; args?: unknown; call?: object }[];
  message?: object;
  finishReason?: string;
}

/** An HTTP response, as it is given. */
export interface Raw {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** Server-sent events in place of a body. A function among them is awaited, and may end the response. */
  events?: unknown[];
}

export type Answer = string | Said | Raw;
export type Answerer = (body: any, call: ModelCall) => Answer | Promise<Answer>;

export const refusal = (status: number, message: string, fields = {}, headers = {}): Raw => ({
  status,
  headers,
  body: { error: { message, type: "invalid_request_error", ...fields } },
});

function success(said: Said, path: string, number: number) {
  const text = said.json === undefined ? said.text : JSON.stringify(said.json);
  const calls = (said.calls ?? []).map(({ tool, args = {}, call }, index) => ({
    id: `call_${number}_${index}`,
    type: "function",
    function: { name: tool, arguments: typeof args === "string" ? args : JSON.stringify(args) },
    ...call,
  }));
  if (path.endsWith("/responses")) {
    const output = [
      { type: "reasoning", id: `rs_${number}`, summary: [], encrypted_content: `sealed-${number}` },
      ...(text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : []),
      ...calls.map((call) => ({ type: "function_call", call_id: call.id, ...call.function })),
    ];
    return { object: "response", status: "completed", output, usage: { input_tokens: 10, output_tokens: 5 } };
  }
  const message = {
    role: "assistant",
    content: text ?? null,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...said.message,
  };
  return {
    id: `chatcmpl-${number}`,
    object: "chat.completion",
    choices: [
      { index: 0, message, finish_reason: said.finishReason ?? (calls.length > 0 ? "tool_calls" : "stop") },
    ],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
}

export const delta = (fields: object, finishReason: string | null = null) => ({
  choices: [{ index: 0, delta: fields, finish_reason: finishReason }],
});

const words = (text: unknown) => (typeof text === "string" ? text.split(/(?= )/) : []);

/** A whole reply as the events that OpenAI would stream: text and arguments come word by word. */
function eventsOf(whole: any, request: any): unknown[] {
  if (whole.output) {
    const text = whole.output.find((item: any) => item.type === "message")?.content[0].text;
    return [
      { type: "response.created", response: { ...whole, status: "in_progress", output: [], usage: null } },
      ...words(text).map((delta) => ({ type: "response.output_text.delta", content_index: 0, delta })),
      { type: "response.completed", response: whole },
    ];
  }
  const { content, tool_calls: calls = [], ...rest } = whole.choices[0].message;
  return [
    delta(rest),
    ...words(content).map((content) => delta({ content })),
    ...calls.flatMap((call: any, index: number) => [
      delta({ tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: "" } }] }),
      ...words(call.function.arguments).map((word) =>
        delta({ tool_calls: [{ index, function: { arguments: word } }] }),
      ),
    ]),
    delta({}, whole.choices[0].finish_reason),
    ...(request.stream_options?.include_usage ? [{ choices: [], usage: whole.usage }] : []),
    "[DONE]",
  ];
}

async function sendEvents(response: ServerResponse, events: unknown[]) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    if (typeof event === "function") await event(response);
    else response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/**
 * An OpenAI-compatible endpoint on loopback, whose replies come from `answer`. It streams when a request
 * asks for that, unless `streams` is false: then it answers every request with plain JSON.
 * Each reports 10 tokens in and 5 out. `env` is what points Cadre at it.
 */
export async function startModelServer(answer: Answerer, { streams = true } = {}) {
  const requests: ModelCall[] = [];
  const server = createServer(async (incoming, response) => {
    let raw: Raw;
    try {
      const body: any = incoming.method === "GET" ? {} : await json(incoming);
      const call = { path: incoming.url!, headers: incoming.headers, body };
      const number = requests.push(call);
      const given = await answer(call.body, call);
      const said = typeof given === "string" ? { text: given } : given;
      raw = "status" in said ? said : { status: 200, body: success(said, call.path, number) };
      if (streams && call.body.stream && !("status" in said)) raw.events = eventsOf(raw.body, call.body);
    } catch (error) {
      raw = refusal(400, `The stand-in threw: ${error}`);
    }
    if (raw.events) return sendEvents(response, raw.events);
    response.writeHead(raw.status, { "content-type": "application/json", ...raw.headers });
    response.end(typeof raw.body === "string" ? raw.body : JSON.stringify(raw.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: "stand-in-key", CADRE_MODEL: "stand-in" },
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** A rule gives the reason for refusing a request, or nothing. */
type Rule = (body: any, call: ModelCall) => string | false | undefined;

const assistants = (body: any): any[] =>
  (body.messages ?? []).filter((message: any) => message.role === "assistant");
const format = (body: any) => body.response_format?.type;
const isJson = (text: string) => {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
};

const plainNames: Rule = (body) =>
  body.tools?.some((tool: any) => !/^[\w-]{1,64}$/.test((tool.function ?? tool).name)) &&
  "Invalid 'tools[0].function.name': string does not match pattern.";
const mentionsJson: Rule = (body) =>
  format(body) === "json_object" &&
  !/json/i.test(JSON.stringify(body.messages)) &&
  "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.";
const parsesArguments: Rule = (body) =>
  assistants(body).some((message) =>
    message.tool_calls?.some((call: any) => !isJson(call.function.arguments)),
  ) && "Failed to parse tool call arguments as JSON";
const noLooseStrict: Rule = (body) => {
  const { strict, schema } = body.response_format?.json_schema ?? body.text?.format ?? {};
  const closed =
    schema?.additionalProperties === false &&
    schema.required?.length === Object.keys(schema.properties).length;
  return (
    strict &&
    !closed &&
    "Invalid schema for response_format: 'required' must include every key in properties."
  );
};
const openAiRules: Rule[] = [
  noLooseStrict,
  mentionsJson,
  (body) =>
    "max_tokens" in body && "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
  (body) => "temperature" in body && "Unsupported parameter: 'temperature' is not supported with this model.",
  (body) =>
    body.model.startsWith("gpt-6") &&
    body.messages &&
    body.tools &&
    `Function tools are not supported for ${body.model} in /v1/chat/completions. Please use /v1/responses instead.`,
];

/** What each provider is documented or reported to answer with HTTP 400. */
const rules = {
  openai: openAiRules,
  azure: openAiRules,
  dashscope: [
    mentionsJson,
    (body) => format(body) === "json_schema" && "'response_format.type' must be 'text' or 'json_object'.",
    (body) =>
      body.enable_thinking !== false &&
      "parameter.enable_thinking must be set to false for non-streaming calls",
  ],
  deepseek: [
    mentionsJson,
    (body) => format(body) === "json_schema" && "This response_format type is unavailable now",
    (body) => body.tool_choice && "Thinking mode does not support this tool_choice",
    (body) =>
      body.tools &&
      assistants(body).some((message) => typeof message.reasoning_content !== "string") &&
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
  ],
  gemini: [
    (body) =>
      assistants(body).some(
        ({ tool_calls: calls }) => calls && !calls[0].extra_content?.google?.thought_signature,
      ) && "Function call is missing a thought_signature in functionCall parts.",
  ],
  anthropic: [
    noLooseStrict,
    (body) => format(body) === "json_object" && "response_format.type: Input should be 'json_schema'",
    (body) =>
      body.response_format?.json_schema?.strict === false &&
      "response_format.json_schema.strict: Input should be True",
    (body) => "temperature" in body && "`temperature` is deprecated for this model.",
    (body) => body.tool_choice && "Forced tool use is not supported by this model.",
  ],
  openrouter: [(body) => !body.model.includes("/") && `${body.model} is not a valid model ID`],
  ollama: [parsesArguments],
  vllm: [parsesArguments],
  "llama-server": [
    parsesArguments,
    (body) =>
      body.messages.slice(1).some((message: any) => message.role === "system") &&
      "System message must be at the beginning.",
  ],
} satisfies Record<string, Rule[]>;

export type ProviderName = keyof typeof rules;

/** Wraps `answer` so that it first refuses what that provider refuses. */
export function like(provider: ProviderName, answer: Answerer): Answerer {
  return (body, call) => {
    const reason = [plainNames, ...rules[provider]].map((rule: Rule) => rule(body, call)).find(Boolean);
    if (!reason) return answer(body, call);
    const refused = refusal(400, reason);
    return provider === "gemini" ? { ...refused, body: [refused.body] } : refused;
  };
}
