import type { ModelReply, ModelRequest } from "../core/model.js";
import type { Draft } from "../core/watch.js";

/** Says that a reply may be the answer of its step, and how its text becomes that answer. */
export interface AnswerSource {
  /** Fills in the references of a piece of the text. Throws if one is wrong. */
  fill(text: string): string;
  /** The reply is JSON, and the answer is its string under this key, provided that no step came before it. */
  key?: string;
}

/** What a model says before a tool call is rarely longer than this. */
const PREAMBLE_CHARS = 200;

/** The end of a text that cannot be shown yet: an open reference, half a character, or trailing space. */
const UNFINISHED = /(?:\$\{\{(?:(?!\}\})[\s\S])*|\$\{?|[\ud800-\udbff]|(?<!\s)\s+)$/;

/** The start of a JSON string's content, up to its closing quote or to an escape that is not complete yet. */
const STRING_CONTENT = /^(?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u])*/;

/** Whether `before`, the JSON in front of a key, lists no steps: it has arrays, and all of them are empty. */
function listsNoSteps(before: string): boolean {
  const arrays = Object.values(JSON.parse(`${before.slice(before.indexOf("{"))}"":0}`)).filter(Array.isArray);
  return arrays.length > 0 && arrays.every(({ length }) => length === 0);
}

/** Takes a JSON object piece by piece, and gives the pieces of its string under `key`. Throws if there is no answer. */
function stringUnder(key: string): (piece: string) => string {
  const opening = new RegExp(`"${key}"\\s*:\\s*"`);
  let json = "";
  let state: "before" | "inside" | "after" = "before";
  return (piece) => {
    if (state === "after") return "";
    json += piece;
    if (state === "before") {
      const found = opening.exec(json);
      if (!found) return "";
      state = listsNoSteps(json.slice(0, found.index)) ? "inside" : "after";
      json = state === "inside" ? json.slice(found.index + found[0].length) : "";
    }
    const [content = ""] = STRING_CONTENT.exec(json) ?? [];
    json = json.slice(content.length);
    if (json.startsWith('"')) state = "after";
    return JSON.parse(`"${content}"`);
  };
}

/** A model is likely to speak before a call if it has made no call yet, or has spoken before one already. */
function mayPrecedeCall({ messages }: Pick<ModelRequest, "messages">): boolean {
  const calls = messages.filter((message) => message.role === "assistant" && message.toolCalls.length > 0);
  return calls.length === 0 || calls.some(({ text }) => text.trim() !== "");
}

/**
 * Turns the pieces of a reply into a draft of the run's answer. `end` takes the whole reply, or nothing if the
 * call failed. Whatever is still unsent then follows once the run has ended, so a fault here loses no text.
 */
export function streamAnswer(
  draft: Draft,
  { fill, key }: AnswerSource,
  request: Pick<ModelRequest, "messages" | "tools">,
  usesTools: boolean,
) {
  const read = key === undefined ? (piece: string) => piece : stringUnder(key);
  let toHold = usesTools && request.tools && mayPrecedeCall(request) ? PREAMBLE_CHARS : 0;
  const held: string[] = [];
  let pending = "";
  let begun = false;
  let stopped = false;

  function take(piece: string): void {
    pending = begun ? pending + read(piece) : (pending + read(piece)).trimStart();
    const ready = pending.replace(UNFINISHED, "");
    if (ready === "") return;
    pending = pending.slice(ready.length);
    begun = true;
    held.push(fill(ready));
    toHold -= ready.length;
    if (toHold <= 0) for (const text of held.splice(0)) draft.write(text);
  }

  return {
    write(piece: string): void {
      try {
        if (!stopped) take(piece);
      } catch {
        // The caller finds the wrong reference or the broken JSON in the whole reply, and sends that back.
        stopped = true;
      }
    },
    end(reply?: ModelReply): void {
      if (!reply || reply.truncated || reply.fault || reply.toolCalls.length > 0 || stopped) draft.withdraw();
      else for (const text of held) draft.hold(text);
    },
  };
}
