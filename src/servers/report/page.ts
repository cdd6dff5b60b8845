import { chartHtml } from "./charts.js";
import { type Report, type Section, WORDS } from "./document.js";
import { escaped, markdownHtml } from "./markup.js";
import { STYLE } from "./style.js";
import {
  cellText,
  columnLabel,
  holdsNumbers,
  isIdentifier,
  numberFormat,
  type Table,
  textWidth,
} from "./table.js";

const UTC_TIME = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:\.\d+)?Z$/;

/** The page's template. Its policy forbids scripts and every request, whatever the text holds. */
export function reportHtml({ title, subtitle, date, language, figures, sections }: Report): string {
  const day = new Date(date).toLocaleDateString(language === "en" ? "en-GB" : language, {
    dateStyle: "long",
    timeZone: "UTC",
  });
  const cards = figures.map(([label, value]) => {
    const plain = typeof value === "string" || isIdentifier(label);
    const shown = plain ? String(value) : numberFormat([value])(value);
    return `<div><dt>${escaped(columnLabel(label))}</dt><dd>${escaped(shown)}</dd></div>`;
  });
  return `<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<header>
<time datetime="${date}">${day}</time>
<h1>${escaped(title)}</h1>
${subtitle ? `<p>${escaped(subtitle)}</p>` : ""}
</header>
${cards.length > 0 ? `<dl>${cards.join("")}</dl>` : ""}
${sections.map((section) => sectionHtml(section, language)).join("\n")}
</main>
</body>
</html>
`;
}

function sectionHtml({ heading, body, table, chart }: Section, language: Report["language"]): string {
  const parts = [
    heading && `<h2>${escaped(heading)}</h2>`,
    markdownHtml(body, heading ? 3 : 2),
    chart && chartHtml(chart, language),
    table && tableHtml(table, language),
  ];
  return `<section>\n${parts.filter(Boolean).join("\n")}\n</section>`;
}

function tableHtml(table: Table, language: Report["language"]): string {
  const { columns, rows, truncated } = table;
  if (rows.length === 0) return `<p class="empty">${WORDS[language].empty}</p>`;
  const styles = columns.map((column) => columnStyle(table, column));
  const head = styles.map(({ column, css }) => `<th${css}>${escaped(columnLabel(column))}</th>`);
  const lines = rows.map(
    (row) =>
      `<tr>${styles.map(({ column, css, show }) => `<td${css}>${show(row[column])}</td>`).join("")}</tr>`,
  );
  const note = truncated ? `<p class="note">${WORDS[language].cut(rows.length)}</p>` : "";
  return `<div class="scroll"><table>
<thead><tr>${head.join("")}</tr></thead>
<tbody>\n${lines.join("\n")}\n</tbody>
</table></div>${note}`;
}

function columnStyle(table: Table, column: string) {
  const values = table.rows.map((row) => row[column]);
  if (holdsNumbers(table, column) && !isIdentifier(column)) {
    const format = numberFormat(values.filter((value) => typeof value === "number"));
    return {
      column,
      css: ' class="number"',
      show: (value: unknown) => (typeof value === "number" ? format(value) : ""),
    };
  }
  const short = values.every((value) => textWidth(cellText(value)) <= 12);
  return { column, css: short ? ' class="short"' : "", show: textCell };
}

function textCell(value: unknown): string {
  const text = cellText(value).replace(UTC_TIME, "$1 $2 UTC");
  const host = /^https?:\/\/\S+$/.test(text) && URL.canParse(text) && new URL(text).host;
  return host ? `<a href="${escaped(text)}">${escaped(host)}</a>` : escaped(text);
}
