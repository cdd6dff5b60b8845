import { toMs } from "../core/duration.js";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import { conditionsOf, matchesTool, meets } from "../core/permissions.js";
import type { CallPattern, Phrase, TextCheck } from "./cases.js";

/** Digits inside a word or a code, such as those of `KB-101`, are no figure. */
const FIGURE = /(?<![A-Za-z\d.]|[A-Za-z]-)(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?/g;

/** Without letter case, Markdown's marks, or differences in spacing and in the width of characters. */
const plain = (text: string) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\\*`]/g, "")
    .replace(/\s+/g, " ");

function holds(text: string, phrase: Phrase): boolean {
  if (typeof phrase === "string") return plain(text).includes(plain(phrase));
  return (text.match(FIGURE) ?? []).some((figure) => Number(figure.replaceAll(",", "")) === Math.abs(phrase));
}

const quoted = (phrases: Phrase[]) => phrases.map((phrase) => JSON.stringify(phrase)).join(" or ");

/** How `text` falls short, each as the end of a sentence. */
export function shortfalls(text: string, checks: readonly TextCheck[]): string[] {
  return checks.flatMap((check) => {
    const { any = [], none = [] } = typeof check === "object" ? check : { any: [check] };
    const lacking = any.length > 0 && !any.some((phrase) => holds(text, phrase));
    return [
      ...(lacking ? [`lacks ${quoted(any)}`] : []),
      ...none.filter((phrase) => holds(text, phrase)).map((phrase) => `holds ${quoted([phrase])}`),
    ];
  });
}

function textOf(value: Json): string {
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  return isObject(value) ? textOf(Object.values(value)) : String(value);
}

/** `with` is read as in permissions: to be wanted every value of an argument must fit, to be forbidden any one. */
export function fits(
  pattern: CallPattern,
  { tool, args, waitedMs }: { tool: string; args: JsonObject; waitedMs: number },
  verdict: "allow" | "deny" = "allow",
): boolean {
  const { after = 0, before } = pattern;
  if (waitedMs < toMs(after) || (before !== undefined && waitedMs >= toMs(before))) return false;
  const judging = { allowing: verdict === "allow" };
  const applies =
    matchesTool([pattern.tool], tool) && conditionsOf(pattern).every((each) => meets(each, args, judging));
  return applies && shortfalls(textOf(args), pattern.holds ?? []).length === 0;
}
