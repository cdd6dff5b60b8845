// The replies in replies/ were written by a large model. `record.mjs` asks an endpoint for any that are missing.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const fileFor = (id) => join(import.meta.dirname, "replies", `${id}.json`);

export const repliesFor = (id) =>
  existsSync(fileFor(id))
    ? JSON.parse(readFileSync(fileFor(id), "utf8"))
    : { writtenBy: "a model", phases: {} };

/** A routine's own prompts run side by side, so each reply is kept with its prompt. Other calls come in order. */
export const promptOf = (phase, { purpose, schema, messages }) =>
  purpose === "prompt" && !schema && phase !== "first" ? messages.at(-1).text : undefined;

const wordsIn = (text = "") => new Set(text.match(/[\p{L}\p{N}-]+/gu));

/**
 * A model that gives the replies of one phase, by agent and purpose. No wording has to match: among prompts, the one
 * that shares the most words is taken. It leaves a call for which there is no reply to `otherwise`.
 */
export function replaying(phase, replies, otherwise) {
  const left = [...replies];
  return {
    async call(request, signal) {
      const asked = wordsIn(promptOf(phase, request));
      const likeness = ({ prompt }) => {
        const words = [...wordsIn(prompt)];
        return words.filter((word) => asked.has(word)).length / (words.length || 1);
      };
      const [reply] = left
        .filter(({ agent, purpose }) => agent === request.agent && purpose === request.purpose)
        .sort((a, b) => likeness(b) - likeness(a));
      if (!reply) return otherwise(request, signal);
      left.splice(left.indexOf(reply), 1);
      const { text = "", json, calls = [] } = reply;
      return {
        text: json === undefined ? text : JSON.stringify(json),
        value: json,
        toolCalls: calls.map((call, index) => ({ id: `call_${left.length}_${index}`, ...call })),
        model: "recorded",
        usage: { inputTokens: 0, outputTokens: 0, costUsd: null },
      };
    },
  };
}
