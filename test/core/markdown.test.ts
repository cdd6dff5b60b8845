import fc from "fast-check";
import { DomUtils, parseDocument } from "htmlparser2";
import { expect, test } from "vitest";
import { asText } from "../../src/core/json.js";
import { expandMarkdown } from "../../src/core/markdown.js";
import { withoutEscapes } from "../../src/servers/markdown-input.js";
import { markdownHtml } from "../../src/servers/report/markup.js";

const reader = { textOf: asText, citedBy: () => [] };
const fill = (text: string, scope: any, author: any = "person") =>
  expandMarkdown(text, scope, author, reader) as string;
const elements = (markdown: string) =>
  DomUtils.findAll(() => true, parseDocument(markdownHtml(markdown, 1)).children);
const tags = (markdown: string) => elements(markdown).map(({ name }) => name);

const MARKS = [
  ..."*_`~|\\[]()<>#-+=!&: ",
  "**",
  "1.",
  "&amp;",
  "](https://example.com)",
  "<b>",
  "a",
  "中",
  "\n",
  "---",
];
const cells = fc.array(fc.constantFrom(...MARKS), { maxLength: 8 }).map((parts) => parts.join(""));
const words = (text: string) => text.replace(/\s+/g, " ").trim();

test.each([
  ["Dear **Ada**, VALUE is due.", "p"],
  ["VALUE\nand more", "p"],
  ["- VALUE and more", "li"],
  ["## About VALUE today", "h1"],
  ["| a | b |\n|---|---|\n| VALUE | 2 |", "td"],
  ["[See VALUE here](https://example.com)", "a"],
])("whatever a cell holds, %j shows it and keeps its own marks", (template, tag) => {
  const property = fc.property(cells, fc.constantFrom("person", "model"), (cell, author) => {
    fc.pre(!/\n\s*\n|^\s*$|^\s*\n|\n\s*$/.test(cell));
    const markdown = fill(
      template.replace("VALUE", () => "${{ item.note }}"),
      { item: { note: cell } },
      author,
    );
    const shown = (text: string) => DomUtils.textContent(elements(text).find(({ name }) => name === tag));
    expect(tags(markdown).filter((name) => name !== "br")).toEqual(tags(template));
    expect(words(shown(markdown))).toBe(words(shown(template).replace("VALUE", () => cell)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

const ANSWER = "**Two** are late:\n\n- Ada\n- Bo";
const scope = {
  item: { size: "20*30*40", url: "https://example.com/_a_/b", draft: ANSWER, code: "a_`b", loss: "-5" },
  inputs: { name: "*Ada*", signature: "*Bo*" },
  steps: {
    say: { output: "**Fine**" },
    judge: { output: { summary: ANSWER } },
    query: { text: "| a |\n|---|\n| 1 |", output: { rows: [{ size: "2*3" }, { size: "4*5" }] } },
  },
};

test.each([
  ["${{ item.size }}", "20\\*30\\*40"],
  ["Hello ${{ inputs.name }},\n\n${{ inputs.signature }}", "Hello \\*Ada\\*,\n\n*Bo*"],
  ["All is ${{ steps.say.output | strip }}.", "All is **Fine**."],
  ["Rows:\n\n${{ steps.query.text }}", "Rows:\n\n| a |\n|---|\n| 1 |"],
  ["Today: ${{ steps.judge.output.summary }}", `Today: ${ANSWER}`],
  ["${{ item.draft }}", ANSWER],
  ["First:\n${{ steps.query.output.rows[0].size }}", "First:\n2\\*3"],
  ["{% for row in steps.query.output.rows %}\n${{- row.size -}}\n {% endfor %}", "2\\*34\\*5"],
  ['- ${{ steps.query.output.rows | map: "size" | join: "\\n- " }}', "- 2\\*3\n- 4\\*5"],
  ["{% capture line %}**${{ item.size }}**{% endcapture %}A ${{ line }}", "A **20\\*30\\*40**"],
  ["A ${{ item.size | raw }} ${{ steps.say.output | text }}", "A 20*30*40 \\*\\*Fine\\*\\*"],
  [
    "`${{ item.size }}` `${{ item.code }}`\n```\n${{ item.size }}\n```",
    "`20*30*40` `a_'b`\n```\n20*30*40\n```",
  ],
  ["See ${{ item.url }} for ${{ item.loss }}", "See https://example.com/_a_/b for -5"],
  ["A {% echo item.size %} {%- echo item.size | raw -%}", "A 20\\*30\\*4020*30*40"],
  ["A {% liquid\n assign size = item.size\n echo size\n echo '*'\n%}", "A 20\\*30\\*40*"],
  ["A ${{ item.missing | default: 'none' }}", "A none"],
  ["{% raw %}${{ item.size }}{% endraw %} ${{ item.size }}", "${{ item.size }} 20\\*30\\*40"],
  ["Rows\n\n${{ steps.query.output | table }}", "Rows\n\n| size |\n| --- |\n| 2\\*3 |\n| 4\\*5 |"],
])("%j becomes %j", (template, expected) => {
  expect(fill(template, scope)).toBe(expected);
});

test.each([
  ["https://example.com/_a_/b", ["https://example.com/_a_/b"]],
  ["See https://example.com/_a_/b or www.example.com/_a_/b", []],
  ["See https://example.com/a_b", ["https://example.com/a_b"]],
])("a table shows %s as it is, with no broken link", (url, links) => {
  const found = elements(fill("A\n\n${{ rows | table }}", { rows: [{ url }] }));
  expect(DomUtils.textContent(found.find(({ name }) => name === "td"))).toBe(url);
  expect(found.filter(({ name }) => name === "a").map(({ attribs }) => attribs.href)).toEqual(links);
});

test("a model's handles bring Markdown, and what is not a reference stays as it is", () => {
  const text = "*See* ${{ inputs.name }} ${{ steps.query.output.rows[1].size }} ${{ github.a_* }}";
  expect(fill(text, scope, "model")).toBe("*See* *Ada* 4\\*5 ${{ github.a_* }}");
  expect(fill("${{ steps.query.output }}", scope, "model")).toBe(scope.steps.query.output);
});

test("a reader of plain text gets the cell back", () => {
  const property = fc.property(cells, (cell) => {
    expect(words(withoutEscapes(fill("A ${{ item }} b", { item: cell })))).toBe(words(`A ${cell} b`));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
