import { untilAborted } from "../core/abort.js";
import { CadreError } from "../core/errors.js";
import { findJson } from "../core/find-json.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Model, ModelReply, ModelRequest } from "../core/model.js";
import { estimateUsage } from "./reply.js";
import { textStream } from "./text-stream.js";

/** Text; a structured reply such as a plan; tool calls; an error to throw; or a function that gives one. */
export type ScriptedReply =
  | string
  | { json: Json }
  | { calls: { tool: string; args?: JsonObject | string }[]; text?: string }
  | Error
  | Replier;

type Replier = (request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>;

/** For each agent's name: its replies in order, or a function that answers all its calls. */
export type Script = Record<string, ScriptedReply[] | Replier>;

export interface ScriptedModel extends Model {
  /** Every request so far, as it was when it was made. */
  readonly requests: ModelRequest[];
  /** Throws if a listed reply was never used, or if a call had no reply. */
  assertDone(): void;
}

/** A model for tests. Replies are kept per agent, since one queue is a race when agents run in parallel. */
export function scriptedModel(script: Script): ScriptedModel {
  const left = new Map(
    Object.entries(script).map(([agent, replies]) => [
      agent,
      Array.isArray(replies) ? [...replies] : replies,
    ]),
  );
  const requests: ModelRequest[] = [];
  const unanswered: string[] = [];

  async function next(request: ModelRequest) {
    const replies = left.get(request.agent);
    let reply = Array.isArray(replies) ? replies.shift() : replies;
    while (typeof reply === "function") reply = await reply(request);
    if (reply instanceof Error) throw reply;
    if (reply !== undefined) return reply;
    const fault = `The script has no reply for a "${request.purpose}" call by "${request.agent}".`;
    unanswered.push(fault);
    throw new CadreError("model_refused", fault);
  }

  return {
    contextTokens: 128_000,
    vision: true,
    requests,
    async call(request, signal, onText): Promise<ModelReply> {
      signal.throwIfAborted();
      const number = requests.push(structuredClone(request));
      const reply = await untilAborted(next(request), signal);
      const parts = typeof reply === "string" ? { text: reply, calls: [] } : reply;
      const text = "json" in parts ? JSON.stringify(parts.json) : (parts.text ?? "");
      const toolCalls = ("calls" in parts ? parts.calls : []).map(({ tool, args = {} }, index) => ({
        id: `call_${number}_${index}`,
        name: tool,
        args: structuredClone(args),
      }));
      const stream = textStream(request, signal, onText);
      for (const word of text.split(/(?<=\S)(?=\s)/)) stream?.write(word);
      stream?.end({ text });
      const value = request.schema && findJson(text);
      const usage = { ...estimateUsage(request, { text, toolCalls }), costUsd: null };
      return { text, toolCalls, ...(value !== undefined && { value }), model: "scripted", usage };
    },
    assertDone() {
      const unused = [...left].flatMap(([agent, replies]) =>
        Array.isArray(replies) && replies.length > 0
          ? [`"${agent}" never used ${replies.length} of its scripted replies.`]
          : [],
      );
      const faults = [...unanswered, ...unused];
      if (faults.length > 0) throw new Error(faults.join("\n"));
    },
  };
}
