import { compile, type FormatCallback } from "html-to-text";
import { Parser } from "htmlparser2";

// Browsers stop nesting here too. Far beyond it, parsing takes quadratic time and conversion overflows the stack.
const MAX_DEPTH = 512;

const UNSEEN = ["title", "script", "style", "noscript", "template", "svg", "img", "nav", "[hidden]"];

/** Not indented, as the library's lists and quotations are: each level of those copies every line in it. */
const flatList: FormatCallback = (list, walk, builder) => {
  let number = Number(list.attribs?.start) || 1;
  for (const child of list.children) {
    if (child.type === "text" && !child.data?.trim()) continue;
    builder.openBlock({ leadingLineBreaks: 1 });
    if (child.name === "li") builder.addInline(list.name === "ol" ? `${number++}. ` : "- ");
    walk([child], builder);
    builder.closeBlock({ trailingLineBreaks: 1 });
  }
};

const convert = compile({
  wordwrap: false,
  formatters: { flatList },
  selectors: [
    ...UNSEEN.map((selector) => ({ selector, format: "skip" })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    ...["ul", "ol"].map((selector) => ({ selector, format: "flatList" })),
    { selector: "blockquote", format: "block" },
    { selector: "a", options: { ignoreHref: true } },
    { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
  ],
});

/** What a reader sees of a page or a fragment, without its navigation. */
export function readHtml(html: string): { title: string; text: string } {
  const title = titleOf(html);
  return { title, text: convert(html).trim() };
}

/** Walks the whole document, and so refuses one that is nested too deeply before a tree is built. */
function titleOf(html: string): string {
  const open: string[] = [];
  let title = "";
  new Parser({
    onopentagname(name) {
      if (open.push(name) > MAX_DEPTH)
        throw new Error(`The page nests more than ${MAX_DEPTH} elements deep.`);
    },
    onclosetag: () => open.pop(),
    ontext(text) {
      if (open.at(-1) === "title" && !open.includes("svg")) title += text;
    },
  }).end(html);
  return title.replace(/\s+/g, " ").trim();
}
