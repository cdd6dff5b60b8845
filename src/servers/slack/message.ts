import { CODE, withoutEscapes } from "../markdown-input.js";

// Slack cuts a longer text without saying so.
const MAX_CHARS = 40_000;

const PARTS = new RegExp(
  [
    `(?<code>${CODE.source})`,
    /\\(?<mark>[!-/:-@[-`{-~])/.source,
    /(?<table>^\|.*\n\|[ :|-]+(?:\n\|.*)*)/.source,
    /^#{1,6} +(?<heading>.+)/.source,
    /\*\*(?<bold>(?![\s*])(?:\\.|[^\\\n]){1,2000}?)\*\*/.source,
    /~~(?<struck>(?!\s)(?:\\.|[^\\\n]){1,2000}?)~~/.source,
    /\[(?<label>(?:\\.|[^\\[\]\n]){1,2000})\]\((?<url>(?:https?|mailto):(?:[^\s()<>|]|\([^\s()<>|]*\))+)\)/
      .source,
    /<(?<address>https?:[^\s<>|]+)>|[&<>]/.source,
  ].join("|"),
  "gm",
);

/** With these three escaped, text cannot mention a channel or a person. */
const inert = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Markdown in Slack's own markup, which stays as it is written. */
function markup(markdown: string): string {
  return markdown.replace(PARTS, (whole: string, ...rest) => {
    const { mark, table, heading, bold, struck, label, url, address } = rest.at(-1);
    // Slack has no escapes. A mark acts only at the start of a word, and a soft hyphen before it is not shown.
    const opens = mark && /[*_~`]/.test(mark) && !/[a-z\d]/i.test(markdown.charAt(rest.at(-3) - 1));
    if (mark) return opens ? `\u00ad${mark}` : inert(mark);
    if (table) return `\`\`\`\n${inert(withoutEscapes(table).replaceAll("``", "`\u00ad`"))}\n\`\`\``;
    if (heading) return `*${markup(heading.replace(/(?<!\\)\*\*/g, ""))}*`;
    if (bold) return `*${markup(bold)}*`;
    if (struck) return `~${markup(struck)}~`;
    if (url) return `<${inert(url)}|${markup(label)}>`;
    return address ? `<${inert(address)}>` : inert(whole);
  });
}

/** The body of a post. It has no `markdown` block, since an incoming webhook answers one with HTTP 500. */
export function messageOf(markdown: string) {
  const text = markdown.length > 2 * MAX_CHARS ? markdown : markup(markdown);
  if (text.length > MAX_CHARS) {
    throw new Error(
      `The message has ${text.length} characters and Slack takes ${MAX_CHARS}. Shorten or split it.`,
    );
  }
  // An unfurled link is fetched by Slack at once, which would carry out whatever its URL holds.
  return { text, unfurl_links: false, unfurl_media: false };
}
