import type { Env, ModelSettings } from "../core/settings.js";
import type { Document } from "./document.js";

const FAMILY = /sonnet|opus|haiku|fable/;
const ALIAS = /^(sonnet|opus|opusplan|haiku|fable)$/;

export interface KnownModels {
  /** The entries of `models`, and the models given in code. */
  names: string[];
  main?: ModelSettings;
  env: Env;
}

/** The model that an agent's file names. One of Claude's that cannot be reached from here gives way to the default. */
export function modelOf(
  document: Document,
  written: string | undefined,
  foreign: boolean,
  { names, main, env }: KnownModels,
): string | undefined {
  if (!written || names.includes(written)) return written;
  // Claude Code writes `[1m]` after a name to ask for a longer context.
  const model = written.toLowerCase().replace(/\[\w+\]$/, "");
  if (model === "inherit") return undefined;
  const isFull = model.startsWith("claude-");
  if (!isFull && !ALIAS.test(model)) return written;
  // An endpoint of the user's own may be a gateway to Claude. A file written for another tool is no sign of that.
  const mayServeIt = !foreign || /claude/i.test(main?.model ?? env.CADRE_MODEL ?? "");
  if (isFull && mayServeIt && (main?.baseUrl || env.OPENAI_BASE_URL)) return written;
  const family = FAMILY.exec(model)?.[0] ?? "";
  if (names.includes(family)) return family;
  if (isFull && env.ANTHROPIC_API_KEY) return `anthropic/${model}`;
  const lacking = isFull ? " and ANTHROPIC_API_KEY is not set" : "";
  return document.warn(
    ["model"],
    `"${written}" is not under models in cadre.yaml${lacking}, so the default model is used.`,
  );
}
