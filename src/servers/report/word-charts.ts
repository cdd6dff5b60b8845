import { slicesOf } from "./charts.js";
import { type Chart, type Report, WORDS, type Words } from "./document.js";
import { escaped } from "./markup.js";
import { type OfficeFile, xmlSafe } from "./office.js";
import { CHART_TYPE, chartXml, emu, graphicOf, heightOf } from "./office-chart.js";
import { columnLabel } from "./table.js";
import { FIRST_SHEET, tableWorkbook } from "./workbook.js";

const DOCUMENT = "word/document.xml";
const WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const EMPTY_PARAGRAPH = '<w:pStyle w:val="Chart"/></w:pPr>';

/** Puts the report's charts, in order, into the paragraphs of the style Chart. Each holds a workbook of its data. */
export async function addCharts(
  file: OfficeFile,
  report: Report,
  width: number,
  maxHeight: number,
): Promise<void> {
  const charts = report.sections.flatMap(({ chart }) =>
    chart ? asDrawn(chart, WORDS[report.language]) : [],
  );
  const drawings: string[] = [];
  for (const [at, chart] of charts.entries()) {
    const id = `chart${at + 1}`;
    const path = `word/charts/${id}.xml`;
    const source = { sheet: FIRST_SHEET, columns: chart.table.columns };
    await file.add(
      { from: DOCUMENT, id, relation: "chart", path, type: CHART_TYPE },
      chartXml(chart, source, "data"),
    );
    await file.add(
      {
        from: path,
        id: "data",
        relation: "package",
        path: `word/embeddings/${id}.xlsx`,
        type: WORKBOOK_TYPE,
      },
      await tableWorkbook(chart.table, report.formats),
    );
    const name = escaped(xmlSafe(chart.series.map(({ column }) => columnLabel(column.name)).join(", ")));
    const size = `<wp:extent cx="${emu(width)}" cy="${emu(Math.min(heightOf(chart), maxHeight))}"/>`;
    const label = `<wp:docPr id="${at + 1}" name="${id}" descr="${name}"/>`;
    drawings.push(`<w:r><w:drawing><wp:inline>${size}${label}${graphicOf(id)}</wp:inline></w:drawing></w:r>`);
  }
  await file.edit(DOCUMENT, (xml) => xml.replaceAll(EMPTY_PARAGRAPH, (empty) => empty + drawings.shift()));
}

/** The chart with a table of just what it draws: a pie's slices are sorted, and its smallest added up. */
function asDrawn(chart: Chart, words: Words): Chart {
  const slices = chart.type === "pie" ? slicesOf(chart, words) : undefined;
  const labels = slices?.map(({ label }) => label) ?? chart.labels;
  const series = chart.series.map(({ column, values }) => ({
    column,
    values: slices?.map(({ value }) => value) ?? values,
  }));
  const rows = labels.map((label, at) =>
    Object.fromEntries([
      [chart.table.columns[0], label],
      ...series.map(({ column, values }) => [column.name, values[at]]),
    ]),
  );
  return { ...chart, labels, series, table: { ...chart.table, rows, notes: [] } };
}
