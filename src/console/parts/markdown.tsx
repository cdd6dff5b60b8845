import MarkdownIt, { type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";
import { spelt } from "../../core/invisible.js";

/** In a table, text this short is a date, a code or a figure, and is not broken across lines. */
const SHORT_CHARS = 12;

const parser = new MarkdownIt({ breaks: true }).use(cjkFriendly);
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

/** Elements are built from the parser's tokens, so nothing in the text is ever read as HTML. */
export function Markdown({ text }: { text: string }) {
  const nodes = useMemo(() => build(parser.parse(text, {}).values()), [text]);
  return <div class="prose">{nodes}</div>;
}

/** Longer text is shown as it is written, since laying it out would hold the page up. */
const LAID_OUT_CHARS = 50_000;

const wordsIn = (text: string) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
const shownBy = (token: Token): string => token.children?.map(shownBy).join(" ") ?? token.content;

/** Markdown can hide words, such as a link's address or the cells beyond a table's width. */
function showsAll(text: string): boolean {
  const shown = new Set(wordsIn(parser.parse(text, {}).map(shownBy).join(" ")));
  return (
    wordsIn(text.replace(/^ *\d{1,3}[.)] /gm, "")).every((word) => shown.has(word)) && !/\]\(|\]:/.test(text)
  );
}

/** For text that a person approves. It is laid out only if that hides none of it. */
export function ExactMarkdown({ text: given }: { text: string }) {
  const text = spelt(given.replaceAll("\r\n", "\n"));
  const laidOut = useMemo(() => text.length <= LAID_OUT_CHARS && showsAll(text), [text]);
  return laidOut ? <Markdown text={text} /> : <p class="verbatim">{text}</p>;
}

/** Takes tokens up to the one that closes the element they are in. */
function build(tokens: Iterator<Token>): ComponentChild[] {
  const nodes: ComponentChild[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting !== -1; next = tokens.next()) {
    nodes.push(next.value.nesting === 1 ? element(next.value, build(tokens)) : leaf(next.value));
  }
  return nodes;
}

function element(token: Token, children: ComponentChild[]): ComponentChild {
  const attribute = (name: string) => token.attrGet(name) ?? undefined;
  if (token.hidden) return children;
  if (token.tag === "a") {
    const href = attribute("href");
    return h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, children);
  }
  const node = h(token.tag, { start: attribute("start"), style: attribute("style") }, children);
  return token.tag === "table" ? <div class="scroll">{node}</div> : node;
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case "inline": {
      const nodes = build((token.children ?? []).values());
      return token.content.length <= SHORT_CHARS ? <span class="short">{nodes}</span> : nodes;
    }
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <pre>{token.content}</pre>;
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag, null);
    default:
      // An image too is shown as its words: its address could carry data out.
      return token.content;
  }
}
