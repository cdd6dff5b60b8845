// What a call's arguments and its result show of something that was altered or left out on the way.
import { isCutShort } from "../core/data.js";
import { isRounded } from "../core/digits.js";
import { fieldsIn } from "../core/fields.js";
import { parseJson } from "../core/find-json.js";
import { isObject, type JsonObject, shorten } from "../core/json.js";
import { REMEMBER } from "../core/memory.js";
import { matchesTool } from "../core/permissions.js";
import type { Settings } from "../core/settings.js";
import type { Tool, ToolResult } from "../core/tool.js";
import { HIDDEN } from "../journal/secrets.js";
import type { Proposal } from "./approval.js";

const tooLong = (path: string[]) =>
  `${path.length > 0 ? `"${path.join(".")}"` : "the value"} is too long a number for JavaScript, and its last digits may be lost. Give it as text or as a BigInt.`;

/** Why arguments may not be what their author meant. A write that has such a doubt needs approval. */
export function alteration(
  tool: Tool,
  args: JsonObject,
  { secrets }: Pick<Settings, "secrets">,
): string | undefined {
  // Memory refuses such a fact itself, so there is nothing to approve.
  if (tool.name === REMEMBER) return undefined;
  for (const { path, value } of fieldsIn(args)) {
    if (secrets.length > 0 && typeof value === "string" && value.includes(HIDDEN))
      return `"${path.join(".")}" holds ${HIDDEN} in place of a hidden value. If that is no secret, give its variable a name that is not like a key's or a token's.`;
    if (isRounded(value)) return tooLong(path);
  }
  return undefined;
}

const SAYS_ERROR =
  /^\W{0,4}(([\w.]+ ){0,2}[\w.]*(error|exception)( \w+){0,3} ?[:：]|an error (has )?occurred|(failed|unable) to |could not |traceback \(most|错误|[^\s:：]{0,8}失败[:：，])/i;

function readsAsError({ output, text }: ToolResult): boolean {
  const data = typeof output === "string" && output.startsWith("{") ? parseJson(output) : output;
  if (!isObject(data)) return SAYS_ERROR.test(text.slice(0, 200)) && !/^\W*(no|0|without) /i.test(text);
  const { ok, success, status, error } = data;
  return ok === false || success === false || status === "error" || (Boolean(error) && !ok && !success);
}

/** What a person should know of a result that its tool gave as a success. */
export function resultWarnings(
  { tool, effect, byModel }: Proposal,
  result: ToolResult,
  settings: Pick<Settings, "servers" | "tools">,
): string[] {
  const warnings = [...(result.warnings ?? [])];
  // A model is shown that a result is cut short, or is an error, and can ask again. Steps and scripts are not.
  if (!byModel && isCutShort(result.output))
    warnings.push("Its result was cut short, so later steps see a part of it.");
  // Once a template has put such a number into text, nothing shows that it was rounded.
  const rounded = /\d{16}/.test(result.text) && fieldsIn(result.output).find(({ value }) => isRounded(value));
  if (rounded) warnings.push(`In its result, ${tooLong(rounded.path)}`);
  const judged =
    settings.servers[tool.name.split(".")[0] ?? ""]?.bundled ||
    Object.entries(settings.tools).some(([name, own]) => own.failsWhen && matchesTool([name], tool.name));
  const unread = !byModel && typeof result.output === "string" && !result.text.trim().includes("\n");
  if (!judged && (effect || unread) && readsAsError(result)) {
    warnings.push(
      `It reported success, but its answer reads like an error: "${shorten(result.text, 200)}". ` +
        "To make such an answer a failure, set `failsWhen` for the tool under `tools` in cadre.yaml.",
    );
  }
  return warnings;
}
