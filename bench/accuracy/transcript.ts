import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../src/core/errors.js";
import type { Message, Model, ModelReply, ModelRequest } from "../../src/core/model.js";
import type { Case } from "../../src/eval/cases.js";
import type { Trial } from "../../src/eval/score.js";

const saidIn = ({ text, toolCalls }: Pick<ModelReply, "text" | "toolCalls">) =>
  [text, ...toolCalls.map(({ name, args }) => `CALL ${name} ${JSON.stringify(args)}`)]
    .filter(Boolean)
    .join("\n");

const textOf = (message: Message) =>
  `-- ${message.role}\n${message.role === "assistant" ? saidIn(message) : message.text}`;

/**
 * Gives a model that notes each call as it ends: whole in `stem`.jsonl, and for reading in `stem`.txt,
 * which leaves out what the same agent's last request already held.
 */
export function openTranscript(stem: string, given: Case, inner: Model) {
  mkdirSync(dirname(stem), { recursive: true });
  writeFileSync(`${stem}.jsonl`, "");
  writeFileSync(`${stem}.txt`, `${given.name}: ${given.request}\n`);
  const write = (heading: string, parts: string[]) =>
    appendFileSync(`${stem}.txt`, `\n======== ${heading}\n${parts.join("\n")}\n`);
  const lastParts = new Map<string, string[]>();

  function note(request: ModelRequest, began: number, ending: { reply?: ModelReply; error?: string }): void {
    const { agent, purpose, tools, messages } = request;
    const { reply, error } = ending;
    const seconds = Math.round((performance.now() - began) / 1000);
    appendFileSync(`${stem}.jsonl`, `${JSON.stringify({ request, ...ending, seconds })}\n`);
    const offered = tools ? [`-- tools\n${tools.map(({ name }) => name).join(", ")}`] : [];
    const parts = [...offered, ...messages.map(textOf)];
    const said = reply ? saidIn(reply) : `The call failed: ${error}`;
    const earlier = lastParts.get(agent) ?? [];
    lastParts.set(agent, [...parts, `-- assistant\n${said}`]);
    const tokens = reply ? `${reply.usage.inputTokens} tokens in, ${reply.usage.outputTokens} out, ` : "";
    write(`${agent} (${purpose}): ${tokens}${seconds} s`, [
      ...parts.filter((part, index) => part !== earlier[index]),
      `-- REPLY${reply?.truncated ? " (cut off)" : ""}\n${said}`,
    ]);
  }

  const call: Model["call"] = async (request, ...rest) => {
    const began = performance.now();
    try {
      const reply = await inner.call(request, ...rest);
      note(request, began, { reply });
      return reply;
    } catch (error) {
      note(request, began, { error: messageOf(error) });
      throw error;
    }
  };

  return {
    model: Object.create(inner, { call: { value: call } }) as Model,
    conclude({ passed, status, faults, calls, output }: Trial): void {
      const made = calls.map(
        ({ tool, args, succeeded }) => `${tool} ${JSON.stringify(args)}${succeeded ? "" : " (failed)"}`,
      );
      write(`${passed ? "pass" : "FAIL"}: ${status}`, [
        ...faults,
        "-- tool calls",
        ...made,
        "-- output",
        output,
      ]);
    },
  };
}
