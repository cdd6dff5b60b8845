import { asText, type Json } from "../core/json.js";
import type { Skill } from "../core/organisation.js";

/** Splits as a shell does, so that quotes hold a name with spaces together. */
const wordsOf = (text: string) =>
  (text.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));

/** With no `arguments` given, the task stands for them, and the model finds each one in it. */
function withArguments(text: string, given: Json | undefined, task: string): string {
  const typed = Array.isArray(given) ? given.map(asText).join(" ") : asText(given ?? "");
  const words = Array.isArray(given) ? given.map(asText) : wordsOf(typed);
  if (!text.includes("$ARGUMENTS")) return typed ? `${text}\nIts arguments: ${typed}` : text;
  return text.replace(/\$ARGUMENTS(?:\[(\d+)\])?/g, (_written, position: string | undefined) => {
    if (position === undefined) return typed || task;
    return typed ? (words[Number(position)] ?? "") : `(argument ${Number(position) + 1}, from your task)`;
  });
}

/** The second tier of disclosure: the body, and the names of the files that can be read on demand. */
export function skillBody(skill: Skill, task: string, given?: Json): string {
  const files = Object.keys(skill.files).filter((path) => path !== "SKILL.md");
  const listed = files.length > 0 ? `\nIts files, for read_skill_file: ${files.slice(0, 50).join(", ")}` : "";
  return `The skill ${skill.name}:\n${withArguments(skill.instructions, given, task)}${listed}`;
}
