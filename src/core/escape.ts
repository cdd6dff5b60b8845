import { withoutNoise } from "../servers/formats.js";
import { isAddress, markdownText } from "../servers/markdown-table.js";
import { asText } from "./json.js";

/** Where a value stands in Markdown: among words, in a table's row or a heading, in `code`, or in a code block. */
export type Within = "words" | "line" | "code" | "fence";

// The place before a mark that would make a line a heading, quotation, list or rule.
const BLOCK_START = /^(?=>|(#+|[-+])( |$)|[-=:][-=: ]+$|=$)|^\d+(?=[.)]( |$))/;

/**
 * Markdown that shows `value` as it is. With `keepsBlocks`, a table or a text of several lines is taken to be
 * Markdown already.
 */
export function escapeValue(value: unknown, within: Within = "words", keepsBlocks = false): unknown {
  if (typeof value === "number") return withoutNoise(value);
  const text = asText(value);
  if (keepsBlocks && (typeof value !== "string" || text.trim().includes("\n"))) return value;
  // Code knows no escapes, so the only way to keep a value inside is to replace the marks that would end it.
  if (within === "fence") return text.replace(/^\s*(?=```|~~~)/gm, "$&\u200b");
  if (within === "code") return text.replaceAll("`", "'").replace(/[\r\n]+/g, " ");
  if (isAddress(text)) return text;
  const lines = text.split(/\r\n?|\n/).map((line, at) =>
    markdownText(at > 0 ? line.trimStart() : line.replace(/^\s+/, " "))
      .replace(/\]|:(?=\/\/)/g, "\\$&")
      .replace(/\S.*/, (words) => words.replace(BLOCK_START, "$&\\")),
  );
  return lines.join(within === "line" ? " " : "\n");
}
