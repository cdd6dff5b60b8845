import { isObject, type JsonObject } from "../core/json.js";
import { Document } from "./document.js";
import { parseYaml } from "./syntax.js";

/** The examples in a subagent's description have lines that begin with `user:` and `assistant:`. */
const ENTRY_START = /^(?=(?!user:|assistant:)[a-z][\w-]*:(?:\s|$))/m;
const PROSE = /^(?:(?:description|when_to_use|compatibility):[ \t]+(?=[^\s"'[{|>])|argument-hint:)/;

/** Quotes the fields that people write as prose, and keeps every other line where it was. */
function quoteProse(yaml: string): string {
  const quote = (entry: string) => {
    const [key] = PROSE.exec(entry) ?? [];
    if (!key) return entry;
    const lines = entry.slice(key.length).split("\n");
    const value = lines.map((line) => line.trim()).join("\n");
    return `${key} ${JSON.stringify(value.trim())}${"\n".repeat(lines.length - 1)}`;
  };
  return yaml.split(ENTRY_START).map(quote).join("");
}

export interface Markdown {
  /** Undefined if the file has no frontmatter. */
  fields?: JsonObject;
  body: string;
}

/** Splits a Markdown file into its frontmatter and its body. Undefined after a fault. */
export function parseMarkdown(document: Document, text: string, schema?: "failsafe"): Markdown | undefined {
  const lines = text.split("\n");
  const isFence = (line = "") => line.trimEnd() === "---";
  const open = lines.findIndex((line) => line.trim() !== "");
  document.locate = () => ":1:1";
  if (!isFence(lines[open])) return { body: text.trim() };
  const close = lines.findIndex((line, index) => index > open && isFence(line));
  if (close < 0) return document.fault([], "The frontmatter never ends. Close it with a line of ---.");

  const yaml = `${"\n".repeat(open + 1)}${lines.slice(open + 1, close).join("\n")}\n`;
  const trial = new Document(document.name, false);
  let fields = parseYaml(trial, yaml, schema);
  document.locate = trial.locate;
  if (fields === undefined) {
    fields = parseYaml(document, quoteProse(yaml), schema);
    if (fields === undefined) return undefined;
    document.warn(
      ["description"],
      "This is valid YAML only with its text in quotes, and was read that way.",
      true,
    );
  }
  if (!isObject(fields)) return document.fault([], "Write the frontmatter as lines of `key: value`.");
  const body = lines.slice(close + 1).join("\n");
  return { fields, body: body.trim() };
}
