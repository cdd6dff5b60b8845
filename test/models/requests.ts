import { onTestFinished } from "vitest";
import type { Message, Model, ModelReply, ModelRequest } from "../../src/core/model.js";
import type { ModelSettings } from "../../src/core/settings.js";
import { openModels } from "../../src/models/open.js";
import { type Answerer, startModelServer } from "../stand-ins/model.js";

export const question: Message[] = [
  { role: "system", text: "You count stock." },
  { role: "user", text: "How many bolts are there?" },
];

export const query = {
  name: "data.query",
  description: "Runs SQL.",
  inputSchema: { type: "object", required: ["sql"], properties: { sql: { type: "string", maxLength: 40 } } },
};

/** Like a plan: optional properties, an enum and an open object. */
export const planSchema = {
  type: "object",
  required: ["steps"],
  additionalProperties: false,
  properties: {
    steps: {
      type: "array",
      minItems: 1,
      maxItems: 2,
      items: {
        type: "object",
        required: ["agent"],
        additionalProperties: false,
        properties: {
          agent: { enum: ["operations", "研究"] },
          task: { type: "string", maxLength: 20 },
          with: { type: "object", additionalProperties: true },
        },
      },
    },
    output: { type: "string", maxLength: 20 },
  },
};

export function ask(
  model: Model,
  request: Partial<ModelRequest> = {},
  signal = new AbortController().signal,
  onText?: (delta: string) => void,
) {
  return model.call({ agent: "clerk", purpose: "think", messages: question, ...request }, signal, onText);
}

/** Asks with a listener, and gives the pieces that it heard beside the reply. */
export async function listen(model: Model, request: Partial<ModelRequest> = {}) {
  const pieces: string[] = [];
  return { pieces, reply: await ask(model, request, undefined, (delta) => pieces.push(delta)) };
}

/** The conversation after `reply` and its tools' results, as it comes back from a checkpoint. */
export function after({
  text,
  toolCalls,
  replay,
}: Pick<ModelReply, "text" | "toolCalls" | "replay">): Message[] {
  const results = toolCalls.map((call) => ({ role: "tool", callId: call.id, text: "12" }));
  return JSON.parse(
    JSON.stringify([...question, { role: "assistant", text, toolCalls, replay }, ...results]),
  );
}

export async function serve(answer: Answerer, streams = true) {
  const server = await startModelServer(answer, { streams });
  onTestFinished(server.close);
  return server;
}

export async function modelAt(answer: Answerer, settings: Partial<ModelSettings> = {}, streams = true) {
  const { url, requests } = await serve(answer, streams);
  const entry = { model: "small", baseUrl: url, apiKey: "secret-key-1", ...settings };
  return { model: openModels({ models: { default: entry }, env: {}, dir: "." }).get(), requests };
}
