import { getCellAddress } from "write-excel-file/utility";
import { axisFormatter, MAX_BARS } from "./charts.js";
import type { Chart } from "./document.js";
import { escaped } from "./markup.js";
import { formatCode, OFFICE, xmlSafe } from "./office.js";
import { GRID, MUTED, seriesColour } from "./palette.js";
import { columnLabel } from "./table.js";

/** The sheet that a chart reads. It has the `columns` in its first row, and the chart's rows under them. */
export interface Source {
  sheet: string;
  columns: string[];
}

const CHART = "http://schemas.openxmlformats.org/drawingml/2006/chart";
const DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main";
export const CHART_TYPE = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml";

/** Office measures drawings in 12,700ths of a point. */
export const emu = (points: number): number => Math.round(points * 12_700);

const xml = (text: string) => escaped(xmlSafe(text));
const tag = (name: string, ...children: string[]) => `<c:${name}>${children.join("")}</c:${name}>`;
const set = (values: Record<string, string | number>) =>
  Object.entries(values)
    .map(([name, value]) => `<c:${name} val="${value}"/>`)
    .join("");
const fill = (colour: string) => `<a:solidFill><a:srgbClr val="${colour.slice(1)}"/></a:solidFill>`;
const stroke = (colour: string, points: number) => `<a:ln w="${emu(points)}">${fill(colour)}</a:ln>`;
const numberFormat = (code: string) => `<c:numFmt formatCode="${xml(code)}" sourceLinked="0"/>`;
const FONT = tag(
  "txPr",
  `<a:bodyPr wrap="none"/><a:p><a:pPr><a:defRPr sz="900">${fill(MUTED)}</a:defRPr></a:pPr></a:p>`,
);

/** The height that suits a chart, in points. */
export function heightOf({ type, labels, series }: Chart): number {
  return type === "bar" ? 45 + Math.min(labels.length, MAX_BARS) * (8 + 11 * series.length) : 200;
}

/** The element by which a document or a sheet shows the chart that its relationship `id` names. */
export const graphicOf = (id: string): string =>
  `<a:graphic xmlns:a="${DRAWING}"><a:graphicData uri="${CHART}"><c:chart xmlns:c="${CHART}" xmlns:r="${OFFICE}" r:id="${id}"/></a:graphicData></a:graphic>`;

/**
 * A chart of Word's and Excel's own kind, which a reader can edit. In Word, `workbook` is the id of the
 * relationship to the file that holds the source. The standard fixes the order of every element's children.
 */
export function chartXml(chart: Chart, source: Source, workbook?: string): string {
  const { type } = chart;
  const series = chart.series.map((one, at) => seriesXml(chart, one, at, source)).join("");
  const axes = set({ axId: 1 }) + set({ axId: 2 });
  const plot = {
    bar: tag(
      "barChart",
      set({ barDir: "bar", grouping: "clustered", varyColors: 0 }),
      series,
      set({ gapWidth: 50 }),
      axes,
    ),
    line: tag("lineChart", set({ grouping: "standard", varyColors: 0 }), series, set({ marker: 1 }), axes),
    pie: tag("pieChart", set({ varyColors: 1 }), series),
  }[type];
  const body = tag(
    "chart",
    set({ autoTitleDeleted: 1 }),
    tag("plotArea", plot, type === "pie" ? "" : axesXml(chart)),
    tag("legend", set({ legendPos: type === "pie" ? "r" : "t", overlay: 0 }), FONT),
    set({ plotVisOnly: 1, dispBlanksAs: "gap" }),
  );
  const frame = tag("spPr", fill("#ffffff"), "<a:ln><a:noFill/></a:ln>");
  const data = workbook
    ? `<c:externalData r:id="${workbook}">${set({ autoUpdate: 0 })}</c:externalData>`
    : "";
  return `<c:chartSpace xmlns:c="${CHART}" xmlns:a="${DRAWING}" xmlns:r="${OFFICE}">${set({ roundedCorners: 0 })}${body}${frame}${data}</c:chartSpace>`;
}

/** A range of one column, with a copy of its values for programs that do not open the source. */
function range(
  kind: "str" | "num",
  source: Source,
  column: string,
  row: number,
  values: (string | number | null)[],
): string {
  const cell = (at: number) =>
    getCellAddress(at, source.columns.indexOf(column)).replace(/[A-Z]+|\d+/g, "$$$&");
  const points = values.map((value, at) =>
    value === null ? "" : `<c:pt idx="${at}">${tag("v", xml(String(value)))}</c:pt>`,
  );
  return tag(
    `${kind}Ref`,
    tag("f", xml(`'${source.sheet}'!${cell(row)}:${cell(row + values.length - 1)}`)),
    tag(`${kind}Cache`, set({ ptCount: values.length }), points.join("")),
  );
}

function seriesXml(
  { type, labels, table }: Chart,
  { column, values }: Chart["series"][number],
  at: number,
  source: Source,
): string {
  const colour = seriesColour(at);
  const length = type === "bar" ? MAX_BARS : undefined;
  const figures = tag(
    "dLbls",
    numberFormat(formatCode(column.numbers)),
    FONT,
    set({
      dLblPos: "outEnd",
      showLegendKey: 0,
      showVal: 1,
      showCatName: 0,
      showSerName: 0,
      showPercent: 0,
      showBubbleSize: 0,
    }),
  );
  const slice = (index: number) =>
    tag("dPt", set({ idx: index }), tag("spPr", fill(seriesColour(index)), stroke("#ffffff", 1)));
  const dot =
    labels.length > 40
      ? set({ symbol: "none" })
      : set({ symbol: "circle", size: 5 }) + tag("spPr", fill(colour));
  const look = {
    bar: () => [tag("spPr", fill(colour)), set({ invertIfNegative: 0 }), figures],
    line: () => [tag("spPr", stroke(colour, 1.75)), tag("marker", dot)],
    pie: () => [...labels.map((_, index) => slice(index)), figures],
  }[type]();
  return tag(
    "ser",
    set({ idx: at, order: at }),
    tag("tx", range("str", source, column.name, 0, [columnLabel(column.name)])),
    ...look,
    tag("cat", range("str", source, table.columns[0] ?? "", 1, labels.slice(0, length))),
    tag("val", range("num", source, column.name, 1, values.slice(0, length))),
    type === "line" ? set({ smooth: 0 }) : "",
  );
}

/** Bars lie on their side and carry their figures, so they need no scale. */
function axesXml(chart: Chart): string {
  const isBar = chart.type === "bar";
  const numbers = chart.series.flatMap(({ values }) => values.filter((value) => value !== null));
  const ticks = set({ majorTickMark: "none", minorTickMark: "none", tickLblPos: "low" });
  // The ticks of small values fall between whole numbers.
  const scale = numbers.every((value) => Math.abs(value) < 10) ? chart.series[0]?.column.numbers : undefined;
  const labels = tag(
    "catAx",
    set({ axId: 1 }),
    tag("scaling", set({ orientation: isBar ? "maxMin" : "minMax" })),
    set({ delete: 0, axPos: isBar ? "l" : "b" }),
    ticks,
    tag("spPr", stroke(MUTED, 0.5)),
    FONT,
    set({ crossAx: 2, crosses: "autoZero" }),
  );
  const values = tag(
    "valAx",
    set({ axId: 2 }),
    tag("scaling", set({ orientation: "minMax", ...(numbers.every((value) => value >= 0) && { min: 0 }) })),
    set({ delete: Number(isBar), axPos: isBar ? "b" : "l" }),
    isBar ? "" : tag("majorGridlines", tag("spPr", stroke(GRID, 0.5))),
    numberFormat(
      scale?.resolvedOptions().style === "decimal" ? "General" : formatCode(scale ?? axisFormatter(chart)),
    ),
    ticks,
    tag("spPr", "<a:ln><a:noFill/></a:ln>"),
    FONT,
    set({ crossAx: 1, crosses: "autoZero", crossBetween: "between" }),
  );
  return labels + values;
}
