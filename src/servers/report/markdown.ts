import { markdownText } from "../markdown-table.js";
import { type Column, columnsOf, formattedTable } from "./columns.js";
import { type Report, WORDS } from "./document.js";
import type { Table } from "./table.js";

const isNamed = ({ kind }: Column) => kind === "money" || kind === "percent";

/** Values stand as they were given, unless a format names them. A chart with no table beside it is written as one. */
export function reportMarkdown({
  title,
  subtitle,
  date,
  language,
  formats,
  figures,
  sections,
}: Report): string {
  const words = WORDS[language];
  const tabulate = (table: Table) =>
    table.rows.length === 0
      ? [words.empty]
      : [
          formattedTable(table, columnsOf(table, formats).filter(isNamed)),
          table.truncated && words.cut(table.rows.length),
        ];
  const parts = [
    `# ${markdownText(title)}`,
    markdownText(subtitle ? `${date} · ${subtitle}` : date),
    figures
      .map(
        ({ column, value }) =>
          `- **${markdownText(column.name)}**: ${markdownText(isNamed(column) ? column.show(value) : value)}`,
      )
      .join("\n"),
    ...sections.flatMap(({ heading, body, table, chart, notes }) => [
      heading && `## ${markdownText(heading)}`,
      inert(body),
      ...(chart && chart.table.rows !== table?.rows ? tabulate(chart.table) : []),
      ...(table ? tabulate(table) : []),
      ...notes.map((note) => `> ${words.note}${markdownText(note)}`),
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
