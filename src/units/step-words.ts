// A step in words, for a person who does not read references.
import ms from "ms";
import { toMs } from "../core/duration.js";
import { asText } from "../core/json.js";
import type { Step } from "../core/plan.js";
import { senderIn, type WaitFor } from "../core/wait.js";

const REFERENCE = /\$\{\{(.{0,500}?)\}\}/gs;
const OPERATORS: Record<string, string> = {
  "==": "is",
  "!=": "is not",
  ">": "is over",
  "<": "is under",
  ">=": "is at least",
  "<=": "is at most",
};

const TOOLS: Record<string, string> = {
  "data.query": "Look it up in the data",
  "mail.send": "Send a mail",
  "report.write": "Write a report",
  "report.export": "Export a table",
  "slack.post": "Post to Slack",
};

const bare = (expression: string) => expression.replace(REFERENCE, "$1").trim();

/** `steps.stock.output.rows.size > 3` reads "the number of stock’s rows is over 3". */
function expressionWords(expression: string): string {
  return bare(expression)
    .replace(/(?<![\w.-])([\w.-]+)\.size\b/g, "the number of $1")
    .replace(/\bsteps\.([^\s.]+)\.(?:output\.|(?!output\b|text\b))/g, "$1’s ")
    .replace(/\bsteps\.([^\s.]+)\.(?:output|text)\b/g, "$1")
    .replace(/\bitem\./g, "its ")
    .replace(/\b(?:inputs|run)\./g, "")
    .replace(/ ([=!<>]=|[<>]) /g, (_, sign: string) => ` ${OPERATORS[sign]} `);
}

const textWords = (text: string) =>
  text
    .replace(/\{%.{0,500}?%\}/gs, "")
    .replace(REFERENCE, (_, expression: string) => `‹${expressionWords(expression.split("|")[0] ?? "")}›`)
    .trim();

const lengthWords = (duration: string | number) =>
  toMs(duration) >= 0 ? ms(toMs(duration), { long: true }) : textWords(String(duration));

function waitWords(wait: WaitFor, timeout: Step["timeout"]): string {
  if (typeof wait !== "object") {
    return /^\d{4}-/.test(String(wait)) ? `Wait until ${wait}` : `Wait ${lengthWords(wait)}`;
  }
  if (wait.until !== undefined) return `Wait until ${textWords(wait.until)}`;
  const awaited = senderIn(wait)
    ? `${wait.reply ? "a reply" : "replies"} to the mail`
    : `${wait.event} ${textWords(String(wait.key))}`;
  return `Wait ${timeout === undefined ? "" : `up to ${lengthWords(timeout)} `}for ${awaited}`;
}

/** What a step does. Empty for a template or a group that has no description. */
export function stepText(step: Step): string {
  const { description, task, ask, fail, prompt, wait, tool, skill, graph, with: given = {} } = step;
  if (wait !== undefined) return waitWords(wait, step.timeout);
  const said = description ?? task ?? ask ?? fail ?? prompt;
  if (said !== undefined) return textWords(said);
  const to = given.to ?? given.channel;
  if (tool) return `${TOOLS[tool] ?? `Use ${tool}`}${to ? `, to ${textWords(asText(to))}` : ""}`;
  return graph ? `Run the routine ${graph}` : skill ? `Use the skill ${skill}` : "";
}

export function conditionWords({ if: condition, once, rows }: Step): string | undefined {
  // That there are rows goes without saying.
  if (rows && condition === bare(rows)) return undefined;
  if (condition === undefined || condition === true) return once && `Once for ${textWords(once)}`;
  if (condition === false) return "Never";
  const [, verdict] = /^steps\.[^.\s]+\.output\.answer == "(yes|no|unknown)"$/.exec(bare(condition)) ?? [];
  if (verdict) return verdict === "unknown" ? "If it cannot be told" : `If ${verdict}`;
  const words = expressionWords(condition);
  return /^\S+$/.test(bare(condition)) ? `If there is anything in ${words}` : `If ${words}`;
}

export function loopWords({ forEach, rows, repeat }: Step): string | undefined {
  if (rows !== undefined) return "For each that was found";
  if (Array.isArray(forEach)) return `For each of ${forEach.length}`;
  if (forEach !== undefined) return `For each of ${expressionWords(forEach)}`;
  if (!repeat) return undefined;
  const pace = repeat.every === undefined ? "Again" : `Every ${lengthWords(repeat.every)}`;
  return `${pace} until ${expressionWords(repeat.until)}, at most ${repeat.max} times`;
}

/** Whether the conditions of two steps ask one value to equal different things, so that at most one of them runs. */
export function excludeEachOther(a: Step, b: Step): boolean {
  const [one, other] = [a, b].map(({ if: condition }) =>
    typeof condition === "string" ? /^(\S+) == ["']([^"']*)["']$/.exec(bare(condition)) : null,
  );
  return !!one && !!other && one[1] === other[1] && one[2] !== other[2];
}
