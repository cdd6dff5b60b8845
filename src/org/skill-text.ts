// The placeholders that other clients fill into a skill's text.
import { asText, type Json } from "../core/json.js";
import type { Inputs } from "../core/organisation.js";

/**
 * A skill's text with its folder's placeholders gone, and with each way to name an argument written as
 * `$ARGUMENTS[n]`. A skill that takes arguments gets them as the input `arguments`.
 */
export function readSkillText(
  body: string,
  fields: Record<string, unknown>,
): { text: string; inputs: Inputs } {
  // Bundled files are asked for by their path from the skill's folder, which is also where commands start.
  const located = body
    .replace(/(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\}|\$CLAUDE_SKILL_DIR\b)(\/?)/g, (_, slash) =>
      slash ? "" : ".",
    )
    // Claude Code runs such a command on loading. Here only the employee may, through the gate.
    .replace(/(?<=^|\s)!(`[^`\n]+`)/g, "(run $1 to see this)");
  const wordsOf = (value: unknown) =>
    [value ?? []]
      .flat()
      .map((each) => asText(each as Json))
      .join(" ");
  const names: string[] = wordsOf(fields.arguments).match(/[A-Za-z_]\w*/g) ?? [];
  const hint = wordsOf(fields["argument-hint"]) || names.join(" ");
  if (!hint && !/\$\{?ARGUMENTS\b/.test(located)) return { text: located, inputs: {} };
  // `$5` is as often a price or awk's field, so it counts only in a skill that says what its arguments are.
  const text = located
    .replaceAll(/\$\{ARGUMENTS\}/g, () => "$ARGUMENTS")
    .replace(/(?<!\\)\$(\d(?![\d.,]?\d|\w)|[A-Za-z_]\w*)/g, (written, name: string) => {
      const position = /^\d$/.test(name) && hint ? Number(name) : names.indexOf(name);
      return position < 0 ? written : `$ARGUMENTS[${position}]`;
    });
  return { text, inputs: { arguments: { type: "string", required: false, description: hint || undefined } } };
}

/** A skill that is in an agent's prompt from the start is given no arguments but the task. */
export const preloadedText = (text: string): string =>
  text.replace(/\$ARGUMENTS(?:\[(\d+)\])?/g, (_written, position: string | undefined) =>
    position === undefined ? "(your task)" : `(argument ${Number(position) + 1}, from your task)`,
  );
