import { parseJson } from "../core/find-json.js";

/** How the families of open models open and close their reasoning. A server with no parser for it leaves it in the text. */
export const THINKING: [open: string, close: string][] = [
  ...["think", "thinking", "thought", "reasoning", "mm:think", "seed:think"].map((tag): [string, string] => [
    `<${tag}>`,
    `</${tag}>`,
  ]),
  ["[THINK]", "[/THINK]"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>", "final<|message|>"],
  ["<|start|>", "final<|message|>"],
];

/**
 * Some chat templates write the opening tag themselves, so the reply has only the closing one, at the end of a line or
 * a sentence. And where a server drops gpt-oss's tokens, only the names of its channels are left.
 */
const UNOPENED =
  /(?:<\/think>|<channel\|>)[ \t]*(?:\r?\n|$)|(?<=^|[\n.!?。！？])<\/think>|^analysis[\s\S]*?assistantfinal/;
const END_TOKEN =
  /(?:<\|(?:im_end|eot_id|end_of_text|endoftext|return|end)\|>|<end_of_turn>|<｜end▁of▁sentence｜>)\s*$/;
/** Tokens that some models put around their answer. */
const AROUND_ANSWER = /(?<!`)<\|(?:(?:begin|end)_of_(?:box|solution)|(?:START|END)_RESPONSE)\|>/g;

/** A reply without its reasoning and its end token. A tag that the reply only speaks of stays. */
export function withoutThinking(reply: string): string {
  let text = reply.replace(END_TOKEN, "").replace(AROUND_ANSWER, "");
  for (;;) {
    const start = text.trimStart();
    const [, close] = THINKING.find(([open]) => start.startsWith(open)) ?? [];
    if (!close) break;
    const end = start.indexOf(close);
    text = end < 0 ? "" : start.slice(end + close.length).trimStart();
  }
  const unopened = UNOPENED.exec(text);
  if (!unopened || /<think>|<\|channel>/.test(text.slice(0, unopened.index))) return text;
  const isQuoted =
    parseJson(text) !== undefined || text.slice(0, unopened.index).split("```").length % 2 === 0;
  return isQuoted ? text : text.slice(unopened.index + unopened[0].length).trimStart();
}
