import { type BaseMessageLike, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { wrongCall } from "../core/calls.js";
import { isObject, shorten } from "../core/json.js";
import type { Job } from "../core/run.js";
import { HISTORY_CHARS, HISTORY_RUNS } from "../runs/open-run.js";

interface Turn {
  request: string;
  answers: string[];
}

/** What people and assistants said in the host's `messages`. System prompts and tool results are left out. */
function turnsIn(state: unknown): Turn[] {
  const listed = isObject(state) && Array.isArray(state.messages) ? state.messages : [];
  const turns: Turn[] = [];
  for (const { type, text } of (listed as BaseMessageLike[]).map(coerceMessageLikeToMessage)) {
    if (type === "human") turns.push({ request: text, answers: [] });
    else if (type === "ai" && text.trim()) turns.at(-1)?.answers.push(text);
  }
  return turns;
}

export function lastRequest(state: unknown): string {
  const request = turnsIn(state).at(-1)?.request;
  if (request?.trim()) return request;
  throw wrongCall(
    "The state has no human message with text in `messages`. For other states, use asNode({ input, output }).",
  );
}

/** Adds the host's conversation to a request that has none of its own. The last answer goes whole, as an input. */
export function withConversation(job: Job, state: unknown): Job {
  if (job.request === undefined || job.history || job.thread) return job;
  const turns = turnsIn(state);
  const last = turns.at(-1);
  if (last?.request === job.request && last.answers.length === 0) turns.pop();
  if (turns.length === 0) return job;
  const history = turns.slice(-HISTORY_RUNS).map(({ request, answers }) => ({
    request: shorten(request.trim() || "(No text.)", HISTORY_CHARS),
    answer: shorten(answers.join("\n\n") || "(Not answered yet.)", HISTORY_CHARS),
  }));
  const answer = turns.findLast(({ answers }) => answers.length > 0)?.answers.at(-1);
  return { ...job, history, inputs: { ...(answer !== undefined && { last_answer: answer }), ...job.inputs } };
}
