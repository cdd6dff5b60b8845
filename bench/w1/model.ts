import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { type Body, type Reply, type Script, textOf } from "./prompt.js";

export interface Exchange {
  body: Body;
  reply: Reply;
  /** By `performance.now()`. */
  askedAt: number;
  answeredAt: number;
}

/** Resolves when the reply may be sent. */
export type Pace = (reply: Reply, askedAt: number) => Promise<unknown>;

export interface Model {
  url: string;
  /** Without one, it answers at once. */
  pace?: Pace;
  /** Set it to a list to have the exchanges kept. */
  log?: Exchange[];
  /** Why the script could not answer, if it could not. */
  fault?: Error;
  close(): void;
}

/** No script needs this many messages, so a contestant that sends more is going in circles. */
const MOST_MESSAGES = 1000;

function send(response: ServerResponse, body: Body, reply: Reply, serial: number): void {
  const calls = typeof reply === "string" ? undefined : reply;
  const message = {
    role: "assistant",
    content: calls ? null : reply,
    tool_calls: calls?.map(({ name, args }, index) => ({
      index,
      id: `call_${serial}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    })),
  };
  // Tokens are counted afterwards from the log, so that counting is no part of anyone's time.
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  const envelope = { id: `reply_${serial}`, created: 0, model: body.model, usage };
  const choice = { index: 0, finish_reason: calls ? "tool_calls" : "stop" };
  response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
  if (body.stream) {
    const chunk = { ...envelope, object: "chat.completion.chunk", choices: [{ ...choice, delta: message }] };
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  } else {
    response.end(
      JSON.stringify({ ...envelope, object: "chat.completion", choices: [{ ...choice, message }] }),
    );
  }
}

/** Serves a script on loopback, as an OpenAI-compatible endpoint. */
export async function startModel(script: Script): Promise<Model> {
  let serial = 0;
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    try {
      const body = JSON.parse(await readAll(request)) as Body;
      const askedAt = performance.now();
      if (body.messages.length > MOST_MESSAGES) throw new Error("The conversation goes in circles.");
      const reply = script(body, body.messages.map(textOf).join("\n"));
      await model.pace?.(reply, askedAt);
      model.log?.push({ body, reply, askedAt, answeredAt: performance.now() });
      send(response, body, reply, ++serial);
    } catch (error) {
      model.fault ??= error as Error;
      response.writeHead(400).end(JSON.stringify({ error: { message: "The script has no reply." } }));
    }
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 2048 }), "listening");
  const model: Model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
  return model;
}
