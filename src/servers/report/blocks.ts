import type { Token } from "markdown-it";
import { chartNotes } from "./charts.js";
import { type Column, columnsOf } from "./columns.js";
import { type Chart, type Report, WORDS } from "./document.js";
import { linkIn, markdownTokens } from "./markup.js";
import { columnLabel, type Table } from "./table.js";

/** A stretch of text in one style. */
export interface Run {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  link?: string;
}

export interface Paragraph {
  type: "paragraph";
  runs: Run[];
  style: "body" | "note" | "caution" | "code";
  /** How many lists it stands in. */
  depth?: number;
  /** The first paragraph of a list's item has the item's number, or a bullet. */
  marker?: number | "bullet" | undefined;
}

export interface Grid {
  type: "table";
  rightAligned: boolean[];
  /** The first row holds the headings. */
  rows: Run[][][];
}

/** The parts that a report is made of on paper. A PDF and a Word file each lay out the same list. */
export type Block =
  | Paragraph
  | Grid
  | { type: "heading"; level: number; runs: Run[] }
  | { type: "chart"; chart: Chart }
  | { type: "rule" };

// A page has no room for more columns, and laying out more cells or text would take minutes.
const MAX_COLUMNS = 20;
const MAX_CELLS = 20_000;
const MAX_CHARS = 1_000_000;

export function blocksOf({ sections, language, formats }: Report): Block[] {
  const words = WORDS[language];
  const note = (text: string): Paragraph => ({ type: "paragraph", style: "note", runs: [{ text }] });
  const tabulate = (table: Table): Block[] =>
    table.rows.length === 0
      ? [note(words.empty)]
      : [
          gridOf(table, columnsOf(table, formats)),
          ...(table.truncated ? [note(words.cut(table.rows.length))] : []),
        ];
  const blocks = sections.flatMap(({ heading, body, chart, table, notes }): Block[] => [
    ...(heading ? [{ type: "heading" as const, level: 1, runs: [{ text: heading }] }] : []),
    ...bodyBlocks(markdownTokens(body, heading ? 2 : 1)),
    ...(chart ? [{ type: "chart" as const, chart }, ...chartNotes(chart, words).map(note)] : []),
    ...(table ? tabulate(table) : []),
    ...notes.map((text): Paragraph => ({ ...note(words.note + text), style: "caution" })),
  ]);
  const grids = blocks.filter((block) => block.type === "table");
  const cells = grids.reduce((all, { rows, rightAligned }) => all + rows.length * rightAligned.length, 0);
  if (cells > MAX_CELLS || grids.some(({ rightAligned }) => rightAligned.length > MAX_COLUMNS)) {
    throw new Error(
      `A PDF or a Word file takes tables of up to ${MAX_COLUMNS} columns, and ${MAX_CELLS} cells in all. Show fewer, or use xlsx.`,
    );
  }
  const runs = blocks.flatMap((block) =>
    "runs" in block ? block.runs : "rows" in block ? block.rows.flat(2) : [],
  );
  if (plainText(runs).length > MAX_CHARS)
    throw new Error(`A PDF or a Word file takes up to ${MAX_CHARS} characters. Shorten the report.`);
  return blocks;
}

function gridOf({ rows }: Table, columns: Column[]): Grid {
  const head = columns.map(({ name }) => [{ text: columnLabel(name) }]);
  const body = rows.map((row) => columns.map(({ name, show }) => [linkIn(show(row[name]))]));
  return { type: "table", rightAligned: columns.map(({ numbers }) => !!numbers), rows: [head, ...body] };
}

function bodyBlocks(tokens: Token[]): Block[] {
  const blocks: Block[] = [];
  const lists: NonNullable<Paragraph["marker"]>[] = [];
  let marker: Paragraph["marker"];
  let quotes = 0;
  const add = (runs: Run[], style: Paragraph["style"]) => {
    blocks.push({ type: "paragraph", runs, style, depth: lists.length, marker });
    marker = undefined;
  };
  for (const [at, token] of tokens.entries()) {
    const { type, nesting } = token;
    const runs = () => runsOf(tokens[at + 1]?.children ?? []);
    const last = blocks.at(-1);
    if (type === "heading_open") blocks.push({ type: "heading", level: Number(token.tag[1]), runs: runs() });
    else if (type === "paragraph_open") add(runs(), quotes > 0 ? "caution" : "body");
    else if (type === "fence" || type === "code_block")
      add([{ text: token.content.trimEnd(), code: true }], "code");
    else if (type === "hr") blocks.push({ type: "rule" });
    else if (type.startsWith("blockquote")) quotes += nesting;
    else if (type === "bullet_list_open") lists.push("bullet");
    else if (type === "ordered_list_open") lists.push(Number(token.attrGet("start") ?? 1));
    else if (type.endsWith("_list_close")) lists.pop();
    else if (type === "list_item_open") {
      marker = lists.at(-1);
      if (typeof marker === "number") lists[lists.length - 1] = marker + 1;
    } else if (type === "table_open") blocks.push({ type: "table", rightAligned: [], rows: [] });
    else if (last?.type === "table") {
      if (type === "tr_open") last.rows.push([]);
      if (type === "th_open") last.rightAligned.push(token.attrGet("style") === "text-align:right");
      if (type === "th_open" || type === "td_open") last.rows.at(-1)?.push(runs());
    }
  }
  return blocks;
}

const STYLES: Record<string, "bold" | "italic" | "strike"> = { strong: "bold", em: "italic", s: "strike" };

/** An image is shown as its description, as on the page. */
function runsOf(tokens: Token[]): Run[] {
  const style: Omit<Run, "text"> = {};
  return tokens.flatMap((token): Run[] => {
    const { type, tag, nesting, content } = token;
    const mark = STYLES[tag];
    if (mark) style[mark] = nesting > 0;
    if (tag === "a") style.link = nesting > 0 ? String(token.attrGet("href")) : undefined;
    const text = type === "softbreak" ? " " : type === "hardbreak" ? "\n" : content;
    return text ? [{ ...style, text, code: type === "code_inline" }] : [];
  });
}

export const plainText = (runs: Run[]) => runs.map(({ text }) => text).join("");

/** Markdown as lines of plain text, for a place that has no styles. */
export function bodyLines(markdown: string): string[] {
  return bodyBlocks(markdownTokens(markdown, 1)).flatMap((block) => {
    if (block.type === "table") return block.rows.map((row) => row.map(plainText).join(" | "));
    if (block.type === "paragraph") return `${signOf(block.marker)} ${plainText(block.runs)}`.trim();
    return block.type === "heading" ? plainText(block.runs) : [];
  });
}

/** Whether a block belongs on one page with the next: a heading does, and so does a line before a table or a chart. */
export function leadsOn(block: Block, next: Block | undefined): boolean {
  if (!("runs" in block) || !/^.{0,200}$/.test(plainText(block.runs))) return false;
  if (block.type === "heading") return true;
  return block.style === "body" && (next?.type === "table" || next?.type === "chart");
}

/** Text that follows a column of numbers is set in, or the two would read as one. */
export const followsNumbers = ({ rightAligned }: Grid, at: number): boolean =>
  !rightAligned[at] && !!rightAligned[at - 1];

export const signOf = (marker: Paragraph["marker"]): string =>
  marker === undefined ? "" : marker === "bullet" ? "•" : `${marker}.`;
