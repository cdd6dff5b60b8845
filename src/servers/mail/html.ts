import MarkdownIt from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

const CELL = "border:1px solid #d0d7de;padding:6px 12px;";

// Inline, because many mail programs drop style sheets.
const STYLES: Record<string, string> = {
  table_open: "border-collapse:collapse;margin:12px 0;",
  th_open: `${CELL}background:#f3f5f7;text-align:left;`,
  td_open: CELL,
};

// No images: a mail program would fetch one unasked, carrying out whatever its address holds.
const markdown = new MarkdownIt({ html: false, breaks: true }).disable("image").use(cjkFriendly);

markdown.core.ruler.push("inline_styles", ({ tokens }) => {
  for (const token of tokens) {
    const style = STYLES[token.type];
    if (style) token.attrSet("style", style + (token.attrGet("style") ?? ""));
  }
});

/** Markdown as the HTML part of a mail. HTML in the source stays text. */
export function toHtml(body: string): string {
  return `<div style="font:15px/1.5 system-ui,sans-serif">\n${markdown.render(body)}</div>\n`;
}
