import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { parse } from "dotenv";
import { type Json, mapStrings } from "../core/json.js";
import type { Env } from "../core/settings.js";
import type { Document, Documents } from "./document.js";

const VARIABLE = /\$\{(?:(env|input):)?([\w./-]{1,200}?)(?::-([^{}]{0,2000}))?\}/g;

/**
 * Fills in `${NAME}`, `${NAME:-default}`, `${env:NAME}` and `${input:some-id}` (read from SOME_ID), in one
 * pass over every string. A variable that is unset or empty stays as written, and is named in `missing`.
 */
export function expandVariables<T>(value: T, env: Env): { value: T; missing: string[] } {
  const missing = new Set<string>();
  const fill = (written: string, kind: string | undefined, id: string, otherwise: string | undefined) => {
    const name = kind === "input" ? id.replace(/\W/g, "_").toUpperCase() : id;
    const found = (Object.hasOwn(env, name) && env[name]) || otherwise;
    if (found === undefined) missing.add(name);
    return found ?? written;
  };
  const expanded = mapStrings(value as Json, (text) => text.replace(VARIABLE, fill));
  return { value: expanded as T, missing: [...missing] };
}

/** The names that editors define for their MCP settings. */
export function editorVariables(dir: string): Env {
  const folder = { workspaceFolder: dir, workspaceFolderBasename: basename(dir), CLAUDE_PROJECT_DIR: dir };
  return { ...folder, userHome: homedir(), pathSeparator: sep, "/": sep };
}

export function readEnvFile(documents: Documents, document: Document): Record<string, string> {
  const text = documents.text(document) ?? "";
  // dotenv takes quadratic time over a long run of blank lines.
  const variables = parse(text.replace(/\s{200,}/g, (blank) => (blank.includes("\n") ? "\n" : " ")));
  const continued = new Set(Object.values(variables).flatMap((value) => value.split("\n").slice(1)));
  for (const [index, line] of text.split("\n").entries()) {
    const understood =
      /^\s*(#|$|(export\s+)?[\w.-]+(\s*=|:\s))/.test(line) || continued.has(line.replace(/["'`]$/, ""));
    if (!understood) document.warn(`:${index + 1}:1`, "This line is ignored. Write NAME=value.");
  }
  return variables;
}
