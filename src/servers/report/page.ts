import { chartNotes, draw, tagOf, WIDTH } from "./charts.js";
import { type Column, columnsOf } from "./columns.js";
import { type Chart, type Report, type Section, WORDS, type Words } from "./document.js";
import { escaped, linkIn, markdownHtml } from "./markup.js";
import { seriesColour } from "./palette.js";
import { STYLE } from "./style.js";
import { columnLabel, type Table, textWidth } from "./table.js";

/** The page's template. Its policy forbids scripts and every request, whatever the text holds. */
export function reportHtml(report: Report): string {
  const { title, subtitle, date, dateline, language, figures, sections } = report;
  const cards = figures.map(
    ({ column, value }) =>
      `<div><dt>${escaped(columnLabel(column.name))}</dt><dd>${escaped(column.show(value))}</dd></div>`,
  );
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
<time datetime="${date}">${dateline}</time>
<h1>${escaped(title)}</h1>
${subtitle ? `<p>${escaped(subtitle)}</p>` : ""}
</header>
${cards.length > 0 ? `<dl>${cards.join("")}</dl>` : ""}
${sections.map((section) => sectionHtml(section, report)).join("\n")}
</main>
</body>
</html>
`;
}

function sectionHtml({ heading, body, table, chart, notes }: Section, { language, formats }: Report): string {
  const words = WORDS[language];
  const parts = [
    heading && `<h2>${escaped(heading)}</h2>`,
    markdownHtml(body, heading ? 3 : 2),
    chart && chartHtml(chart, words),
    table && tableHtml(table, columnsOf(table, formats), words),
    ...notes.map((note) => `<p class="caution">${words.note}${escaped(note)}</p>`),
  ];
  return `<section>\n${parts.filter(Boolean).join("\n")}\n</section>`;
}

function chartHtml(chart: Chart, words: Words): string {
  const { height, shapes } = draw(chart, words);
  const names = chart.series.map(({ column }) => escaped(columnLabel(column.name)));
  const keys = names.map((name, at) =>
    chart.type === "pie" ? name : `<span><i style="background:${seriesColour(at)}"></i>${name}</span>`,
  );
  const drawn = shapes.map(
    ({ name, attributes, content }) => `${tagOf(name, attributes)}${escaped(content)}</${name}>`,
  );
  const notes = chartNotes(chart, words).map((note) => `<p class="note">${note}</p>`);
  return `<figure><figcaption>${keys.join("")}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${names.join(", ")}">${drawn.join("")}</svg>
${notes.join("")}</figure>`;
}

function tableHtml({ rows, truncated }: Table, columns: Column[], words: Words): string {
  if (rows.length === 0) return `<p class="empty">${words.empty}</p>`;
  const styled = columns.map(({ name, numbers, show }) => {
    const short = rows.every((row) => textWidth(show(row[name])) <= 14);
    return { name, show, css: numbers ? ' class="number"' : short ? ' class="short"' : "" };
  });
  const head = styled.map(({ name, css }) => `<th${css}>${escaped(columnLabel(name))}</th>`);
  const lines = rows.map(
    (row) =>
      `<tr>${styled.map(({ name, css, show }) => `<td${css}>${cellHtml(show(row[name]))}</td>`).join("")}</tr>`,
  );
  const note = truncated ? `<p class="note">${words.cut(rows.length)}</p>` : "";
  return `<div class="scroll"><table>
<thead><tr>${head.join("")}</tr></thead>
<tbody>\n${lines.join("\n")}\n</tbody>
</table></div>${note}`;
}

function cellHtml(cell: string): string {
  const { text, link } = linkIn(cell);
  return link ? `<a href="${escaped(link)}">${escaped(text)}</a>` : escaped(text);
}
