import type { Model, ModelReply } from "../core/model.js";
import { readTextCalls } from "../core/text-calls.js";
import { toolNames } from "../core/tool-names.js";
import { THINKING } from "./thinking.js";

export interface TextStream {
  /** Takes the next piece of what the model writes. */
  write(piece: string): void;
  /** Takes the whole reply, and passes on what was held back unless it is a tool call or was cut off. */
  end(reply: Pick<ModelReply, "text" | "truncated" | "fault">): void;
}

/** How a call in text can begin, judged on at most `LOOKAHEAD` characters from a bracket, a tag or a fence. */
const CALL_START =
  /^(?:<(?:[|｜‖]|(?:\w+:)?(?:tool|function|invoke))|\[\s*(?:\{|TOOL_|[\w.-]+\(|[\w.-]*$)|\{\s*(?:["']|$)|```\w*\s*(?:[[{<]|[\w.-]+\(|[\w.-]*$))/;
const LOOKAHEAD = 24;

/**
 * Passes a reply's text to `onText` as it arrives, without the reasoning that opens it. Where tools are offered,
 * everything from the first sign of a call is held until the whole reply can be judged.
 */
export function textStream(...[request, signal, onText]: Parameters<Model["call"]>): TextStream | undefined {
  if (!onText) return undefined;
  const { outward } = toolNames(request.tools);
  const hasTools = Boolean(request.tools?.length);
  // The words that can open a call: a tool's name, and the one that Phi models put before a list of calls.
  const names = (request.tools ?? []).flatMap(({ name }) => [name, outward(name), "functools"]);
  let state: "opening" | "thinking" | "thought" | "passing" | "holding" = "opening";
  let [sent, pending, close] = ["", "", ""];

  function pass(length: number) {
    const delta = pending.slice(0, length).trimEnd();
    [sent, pending] = [sent + delta, pending.slice(delta.length)];
    if (delta) onText?.(delta);
  }

  function passUpToCall() {
    for (const { index } of hasTools ? pending.matchAll(/[<[{]|`(?=``|`?$)/g) : []) {
      const ahead = pending.slice(index, index + LOOKAHEAD);
      if (ahead.length < LOOKAHEAD) return pass(index);
      if (!CALL_START.test(ahead)) continue;
      state = "holding";
      return pass(index);
    }
    pass(pending.length);
  }

  return {
    write(piece) {
      if (state === "holding" || signal.aborted) return;
      pending += piece;
      const tags = state === "opening" && THINKING.find(([open]) => pending.trimStart().startsWith(open));
      if (tags) [state, close] = ["thinking", tags[1]];
      if (state === "thinking") {
        const end = pending.indexOf(close);
        pending = pending.slice(end < 0 ? -close.length : end + close.length);
        if (end < 0) return;
        state = "thought";
      }
      if (state === "thought") pending = pending.trimStart();
      if (state !== "passing") {
        const start = pending.trimStart();
        // The first word may yet become `<think>`, or a tool's name with arguments after it.
        if ([...THINKING.map(([open]) => open), ...names].some((word) => word.startsWith(start))) return;
        state = names.includes(/^([\w.-]+)[([]/.exec(start)?.[1] ?? "") ? "holding" : "passing";
      }
      if (state === "passing") passUpToCall();
    },
    end({ text, truncated, fault }) {
      state = "holding";
      const [whole, heard] = sent ? [text.trimStart(), sent.trimStart()] : [text, ""];
      const rest = whole.startsWith(heard) && !truncated && !signal.aborted ? whole.slice(heard.length) : "";
      if (rest && !fault && !(hasTools && readTextCalls(text, request))) onText(rest);
    },
  };
}
