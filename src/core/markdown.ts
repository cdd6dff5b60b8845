import { type TagToken, TokenKind, type TopLevelToken, TypeGuards } from "liquidjs";
import type { Reader } from "./data.js";
import { escapeValue, type Within } from "./escape.js";
import { asText, type Json } from "./json.js";
import { isLiquid, liquidTokens } from "./liquid.js";
import { type Author, expand, type Scope } from "./references.js";

/**
 * Fills in the references of an argument that its tool renders as Markdown. What the author wrote is Markdown, and
 * so is a whole result. Other values are escaped, so that `20*30*40` keeps its stars and `[Pay](…)` is no link.
 */
export function expandMarkdown(written: Json, scope: Scope, author: Author, reader: Reader): Json {
  if (typeof written !== "string") return written;
  return author === "person"
    ? expand(withEscapes(written), scope, author)
    : expandPlain(written, scope, reader);
}

/** Stands for a reference in the outline of a text. */
const HOLE = "\0";

interface Position {
  within: Within;
  /** The reference has its line to itself. */
  alone: boolean;
  /** The reference is the whole argument. */
  whole: boolean;
}

/** The position of each hole in `outline`, in order. */
function positionsIn(outline: string): Position[] {
  const whole = outline.trim() === HOLE;
  let fenced = false;
  return outline.split("\n").flatMap((line) => {
    if (/^\s*(```[^`]*$|~~~)/.test(line)) fenced = !fenced;
    const plain = /^\s*(\||#+ )/.test(line) ? "line" : "words";
    const alone = line.trim() === HOLE;
    let inCode = false;
    return [...line.matchAll(/\\`|`+|\0/g)].flatMap(([mark]): Position[] => {
      if (mark.startsWith("`")) inCode = !inCode;
      return mark === HOLE ? [{ within: fenced ? "fence" : inCode ? "code" : plain, alone, whole }] : [];
    });
  });
}

const RESULT = /^((steps|each)\.[^.[]+(\.output|\.text)?|results\.[^.[]+|previous\.output)$/;
const FIELD = /^(inputs|steps|each|results|previous|run)\b/;
const IN_ROWS = /\[\d|\.(rows|first|last)\b/;

/** The settings of `escapeValue` for the reference to `path`, or none if what it brings is Markdown. */
function escapeFor(path: string, { within, alone, whole }: Position): [Within, boolean] | undefined {
  if (RESULT.test(path)) return undefined;
  const isCell = !FIELD.test(path) || IN_ROWS.test(path);
  // A drafted mail is a field of its row too, but unlike a cell it runs to several lines.
  if (isCell) return [within, whole];
  return alone ? undefined : [within, within !== "line"];
}

function expandPlain(text: string, scope: Scope, reader: Reader): Json {
  const references = /\$\{\{[^{}]*\}\}/g;
  const positions = positionsIn(text.replaceAll(HOLE, " ").replace(references, HOLE));
  const fill = (written: string, position: Position | undefined): Json => {
    const value = expand(written, scope, "model", reader);
    const path = written.slice(3, -2).trim();
    // A model's inputs are the results that other steps handed to it.
    const settings = position && !/^inputs\.[^.[]+$/.test(path) && escapeFor(path, position);
    const isText = settings && typeof value === "string" && value !== written;
    return isText ? asText(escapeValue(value, ...settings)) : value;
  };
  if (positions[0]?.whole) return fill(text.trim(), positions[0]);
  let at = 0;
  return text.replace(references, (written) => reader.textOf(fill(written, positions[at++])));
}

// Filters at a reference's end that only add the author's own text, as `| join: "\n- "` does.
const OWN_TEXT = /(\s*\|\s*(join|append|prepend)\s*:\s*("[^"]*"|'[^']*'))+$/;
const SETTLED = /\|\s*(raw|text|table\b[^|]*)$|^("[^"]*"|'[^']*')$/;

const isTag = (token: TopLevelToken): token is TagToken => token.kind === TokenKind.Tag;

/** The expressions that a token prints, each with its place in the template. */
function printedBy(token: TopLevelToken): { content: string; begin: number }[] {
  if (!isTag(token))
    return TypeGuards.isOutputToken(token) ? [{ content: token.content, begin: token.contentRange[0] }] : [];
  if (!/^(echo|liquid)$/.test(token.name)) return [];
  // A `liquid` tag holds one tag on each line.
  const echo = token.name === "echo" ? /^(echo\s+)(.*\S)/gs : /^([ \t]*(?:liquid[ \t]+)?echo[ \t]+)(.*\S)/gm;
  return [...token.content.matchAll(echo)].map(({ 1: lead = "", 2: content = "", index }) => ({
    content,
    begin: token.contentRange[0] + index + lead.length,
  }));
}

/** The same template, with a filter that escapes each value. */
function withEscapes(template: string): string {
  if (!isLiquid(template)) return template;
  const tokens = liquidTokens(template);
  const tags = tokens.filter(isTag);
  // The values in a captured text were escaped as it was made.
  const captured = tags.filter(({ name }) => name === "capture").map(({ args }) => args.trim());
  const outline = tokens.map((token) => {
    if (isTag(token))
      return /^(else|elsif|when)$/.test(token.name) ? "\n" : HOLE.repeat(printedBy(token).length);
    return token.kind === TokenKind.Output ? HOLE : token.getText().replaceAll(HOLE, " ");
  });
  const positions = positionsIn(outline.join("")).values();
  const edits = tokens.flatMap(printedBy).flatMap(({ content, begin }) => {
    const position = positions.next().value;
    const path =
      content
        .replace(/\s*\|\s*only\b/, "[0]|")
        .split("|")[0]
        ?.trim() ?? "";
    const settings =
      position && !SETTLED.test(content) && !captured.includes(path) && escapeFor(path, position);
    if (!settings) return [];
    const own = OWN_TEXT.exec(content);
    const filter = /^\s*\|\s*join/.test(own?.[0] ?? "") ? "text_items" : "text";
    return [
      { at: begin + (own?.index ?? content.length), text: ` | ${filter}: "${settings[0]}", ${settings[1]}` },
    ];
  });
  const parts = edits.map(({ at, text }, index) => template.slice(edits[index - 1]?.at ?? 0, at) + text);
  return parts.join("") + template.slice(edits.at(-1)?.at ?? 0);
}
