// The prompts of MCP servers, as `/server.prompt ARGUMENTS` in a chat.
import { CadreError, suggest } from "../core/errors.js";
import { toolName } from "../core/permissions.js";
import type { Prompts, ServerPrompt } from "../core/prompt.js";
import { note, widthOf } from "./output.js";
import { table } from "./views/columns.js";
import { oneLine } from "./views/words.js";

const SHORTCUT = /^\/([^\s/]*)(?:\s+(.*))?$/s;

const usageOf = ({ name, arguments: all }: ServerPrompt) =>
  [`/${name}`, ...all.map((argument) => (argument.required ? argument.name : `[${argument.name}]`))].join(
    " ",
  );

const unquoted = (word: string) => word.replace(/^(["'])(.*)\1$/s, "$2");

/** `name=value` goes to that argument. Other words fill the rest in order, and the last of those takes what is left. */
function argumentsIn(typed: string, prompt: ServerPrompt): Record<string, string> {
  const names = prompt.arguments.map(({ name }) => name);
  const given = new Map<string, string>();
  const loose: string[] = [];
  for (const [word, name = "", value = ""] of typed.matchAll(/(?:([^\s="']+)=)?("[^"]*"|'[^']*'|\S+)/g)) {
    if (names.includes(name)) given.set(name, unquoted(value));
    else loose.push(unquoted(word));
  }
  const open = names.filter((name) => !given.has(name));
  if (loose.length > 0 && open.length === 0)
    throw new CadreError("invalid_call", `That is more than it takes: ${usageOf(prompt)}`);
  for (const [index, name] of open.slice(0, loose.length).entries())
    given.set(name, loose.slice(index, index === open.length - 1 ? undefined : index + 1).join(" "));
  return Object.fromEntries(given);
}

/** The request that a message stands for: itself, or a prompt's text. There is none if it only asked for the list. */
export async function requestFor(prompts: Prompts, message: string): Promise<string | undefined> {
  const [, word, typed = ""] = SHORTCUT.exec(message) ?? [];
  if (word === undefined || (word === "" && typed)) return message;
  const all = await prompts.list(note);
  if (!typed && ["", "prompts"].includes(word)) {
    const rows = all.map((prompt) => [oneLine(usageOf(prompt)), oneLine(prompt.description)]);
    note(table(rows, widthOf(process.stderr)).join("\n") || "No MCP server offers a prompt.");
    return undefined;
  }
  // Other clients write `mcp__server__prompt` and `server:prompt`.
  const name = toolName(word).replace(":", ".");
  const fitting = all.filter(
    (prompt) => [name, word].includes(prompt.name) || prompt.name.endsWith(`.${word}`),
  );
  const [prompt] = fitting;
  if (prompt && fitting.length === 1) return prompts.text(prompt.name, argumentsIn(typed, prompt));
  const near = prompt ? fitting : all.filter((each) => each.name.startsWith(`${name.split(".")[0]}.`));
  if (near.length === 0) return message;
  const names = near.map((each) => each.name);
  throw new CadreError("not_found", `"${word}" does not name one prompt. ${suggest(name, names)}`);
}
