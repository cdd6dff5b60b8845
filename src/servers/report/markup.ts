import MarkdownIt, { type Token } from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

// Raw HTML and script links are off by default. Without the plugin, **风险：**供应 would keep its stars.
const markdown = new MarkdownIt({ linkify: true }).use(cjkFriendly);
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

export const escaped = markdown.utils.escapeHtml;

const { rules } = markdown.renderer;
// Fetching an image would tell its host that the report was opened, and its address could carry data.
rules.image = (tokens, index) => escaped(tokens[index]?.content ?? "");
rules.table_open = () => '<div class="scroll"><table>';
rules.table_close = () => "</table></div>";

/** Headings are moved so that the highest is at `level`, under the page's own. */
export function markdownTokens(text: string, level: number): Token[] {
  const tokens = markdown.parse(text, {});
  const headings = tokens.filter((token) => token.type.startsWith("heading_"));
  const top = headings.reduce((least, token) => Math.min(least, Number(token.tag[1])), 6);
  for (const token of headings) token.tag = `h${Math.min(6, Number(token.tag[1]) - top + level)}`;
  return tokens;
}

export function markdownHtml(text: string, level: number): string {
  return markdown.renderer.render(markdownTokens(text, level), markdown.options, {});
}

/** A cell that holds only a web address is shown as a link to its host. */
export function linkIn(text: string): { text: string; link?: string } {
  const host = /^https?:\/\/\S+$/.test(text) && URL.canParse(text) && new URL(text).host;
  return host ? { text: host, link: text } : { text };
}
