import { markdownTable, markdownText } from "../markdown-table.js";
import { type Report, WORDS } from "./document.js";
import { cellText, type Table } from "./table.js";

/** Values stand exactly as they were given. A chart with no table beside it is written as one. */
export function reportMarkdown({ title, subtitle, date, language, figures, sections }: Report): string {
  const words = WORDS[language];
  const tabulate = (table: Table) =>
    table.rows.length === 0
      ? [words.empty]
      : [markdownTable(table.columns, table.rows, cellText), table.truncated && words.cut(table.rows.length)];
  const parts = [
    `# ${markdownText(title)}`,
    markdownText(subtitle ? `${date} · ${subtitle}` : date),
    figures.map(([label, value]) => `- **${markdownText(label)}**: ${markdownText(value)}`).join("\n"),
    ...sections.flatMap(({ heading, body, table, chart }) => [
      heading && `## ${markdownText(heading)}`,
      inert(body),
      ...(chart && chart.table.rows !== table?.rows ? tabulate(chart.table) : []),
      ...(table ? tabulate(table) : []),
    ]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** Escapes tags and images outside code, since a Markdown viewer would load what they name. */
function inert(body: string): string {
  return body.replace(
    /^```\w*\r?\n[\s\S]*?(?:^```|$(?![\s\S]))|`[^`\n]*`|\\.|(<(?!https?:)(?=[a-z/!?])|!(?=\[))/gim,
    (match, mark) => (mark ? `\\${mark}` : match),
  );
}
