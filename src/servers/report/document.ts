import { z } from "zod";
import { formatDay, numberIn, withoutNoise } from "../formats.js";
import { markdownInput, withoutEscapes } from "../markdown-input.js";
import { type Column, checkFormats, columnsOf, type Formats, formatsInput, numberColumn } from "./columns.js";
import { cellText, holdsNumbers, isIdentifier, type Table, tableInput, toTable } from "./table.js";

const chartInput = z.strictObject({
  type: z.enum(["bar", "line", "pie"]).default("bar"),
  data: tableInput.optional().describe("The table beside it by default"),
  x: z.string().optional().describe("The column of labels"),
  y: z
    .union([z.string(), z.array(z.string()).min(1)])
    .optional()
    .describe("The column or columns of numbers"),
});
const content = {
  body: markdownInput().max(2_000_000).optional().describe("Markdown text"),
  table: tableInput.optional(),
  chart: chartInput.optional(),
};
const sectionInput = z.strictObject({ heading: z.string().max(300).optional(), ...content });

// A sum over no rows is null.
const figure = z.union([z.number(), z.string(), z.null()]);

export const reportInput = z.strictObject({
  title: z.string().trim().min(1).max(300),
  subtitle: z.string().max(500).optional(),
  name: z.string().max(300).optional().describe("For the file name; the title by default"),
  figures: z
    .union([z.record(z.string(), figure), z.array(z.array(figure).length(2))])
    .optional()
    .describe("Headline numbers by label"),
  ...content,
  sections: z.array(sectionInput).max(200).optional(),
  ...formatsInput,
});

export interface Chart {
  type: "bar" | "line" | "pie";
  labels: string[];
  series: { column: Required<Column>; values: (number | null)[] }[];
  /** The charted columns alone. */
  table: Table;
}

export interface Section {
  heading: string | undefined;
  body: string;
  table: Table | undefined;
  chart: Chart | undefined;
  /** What the queries behind the table and the chart said about their figures. */
  notes: string[];
}

export interface Figure {
  value: number | string;
  column: Column;
}

export interface Report {
  title: string;
  subtitle: string | undefined;
  /** As `YYYY-MM-DD`. */
  date: string;
  /** The date as a reader sees it. */
  dateline: string;
  language: keyof typeof WORDS;
  formats: Formats;
  figures: Figure[];
  sections: Section[];
}

/** All the words that a report adds to what it was given. */
export const WORDS = {
  en: {
    empty: "No rows.",
    other: "Other",
    note: "Note: ",
    notes: "Notes",
    summary: "Summary",
    sheet: "Table",
    page: (page: string, of: string) => `Page ${page} of ${of}`,
    unprintable:
      "Characters that the fonts of this PDF lack are shown by their code points, such as [U+1F600].",
    cut: (rows: number) => `Only the first ${rows} rows of a longer result are shown.`,
    charted: (rows: number, of: number) => `The chart shows the first ${rows} of ${of} rows.`,
  },
  "zh-CN": {
    empty: "暂无数据。",
    other: "其他",
    note: "注：",
    notes: "说明",
    summary: "摘要",
    sheet: "表",
    page: (page: string, of: string) => `第 ${page} 页，共 ${of} 页`,
    unprintable: "本 PDF 的字体缺少部分字符，这些字符以码位表示，如 [U+1F600]。",
    cut: (rows: number) => `结果较长，仅显示前 ${rows} 行。`,
    charted: (rows: number, of: number) => `图表仅显示 ${of} 行中的前 ${rows} 行。`,
  },
};

export type Words = (typeof WORDS)[Report["language"]];

const MAX_SERIES = 6;

export function toReport(input: z.output<typeof reportInput>, date: string): Report {
  const { title, subtitle, sections = [], money, percent, currency, locale } = input;
  const formats = { money, percent, currency, locale };
  const given = input.figures ?? [];
  const figures = (Array.isArray(given) ? given : Object.entries(given)).map(([label, value]) =>
    toFigure(String(label), value ?? "–", formats),
  );
  const lead = { ...input, body: withoutTitle(input.body ?? "", title) };
  const all = [lead, ...sections].map((section) => toSection(section, formats));
  const filled = all.filter(({ heading, body, table, chart }) => heading || body || table || chart);
  if (filled.length === 0 && figures.length === 0) {
    throw new Error("The report is empty. Give it a body, a table, a chart or sections.");
  }
  const language =
    /\p{sc=Han}/u.test(title) && !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(title) ? "zh-CN" : "en";
  const tables = filled.flatMap(({ table, chart }) =>
    [table, chart?.table].filter((one) => one !== undefined),
  );
  checkFormats(
    formats,
    tables,
    figures.map(({ column }) => column.name),
  );
  const dateline = formatDay(new Date(date), "long", locale || language);
  return { title, subtitle, date, dateline, language, formats, figures, sections: withNotesOnce(filled) };
}

function toFigure(label: string, given: number | string, formats: Formats): Figure {
  const value = typeof given === "number" ? withoutNoise(given) : given;
  const table = { columns: [label], rows: [{ [label]: value }], truncated: false, notes: [] };
  return { value, column: columnsOf(table, formats)[0] as Column };
}

/** Every query of one file repeats that file's notes, and the author may have quoted them already. */
function withNotesOnce(sections: Section[]): Section[] {
  const written = sections.map(({ body }) => `${body}\n${withoutEscapes(body)}`).join("\n");
  const seen = new Set<string>();
  const isNew = (note: string) => !seen.has(note) && seen.add(note) && !written.includes(note);
  return sections.map((section) => ({ ...section, notes: section.notes.filter(isNew) }));
}

/** Writers often begin the body with the title again. */
function withoutTitle(body: string, title: string): string {
  const [first = "", ...rest] = body.trim().split("\n");
  return first.trim().replace(/^#+ +/, "") === title && first.startsWith("#") ? rest.join("\n") : body;
}

function toSection(
  { heading, body = "", ...input }: z.output<typeof sectionInput>,
  formats: Formats,
): Section {
  const table = input.table && toTable(input.table);
  const section = { heading, body: body.trim(), table, chart: undefined, notes: table?.notes ?? [] };
  if (!input.chart) return section;
  const data = input.chart.data ? toTable(input.chart.data) : table;
  if (!data) throw new Error("A chart needs data, or a table beside it.");
  const notes = [...data.notes, ...section.notes];
  // A quiet week is no fault: the report says that there are no rows.
  if (data.rows.length === 0) return { ...section, table: table ?? data, notes };
  return { ...section, chart: toChart(input.chart, data, formats), notes };
}

function toChart(chart: z.output<typeof chartInput>, data: Table, formats: Formats): Chart {
  const { columns, rows } = data;
  const named = [chart.y ?? []].flat();
  const free = columns.filter((column) => !named.includes(column));
  const x = chart.x ?? free.find((column) => !holdsNumbers(data, column)) ?? free[0] ?? "";
  const measures = free.filter(
    (column) => column !== x && holdsNumbers(data, column) && !isIdentifier(column),
  );
  const y = named.length > 0 ? named : measures.slice(0, 1);
  const known = `The columns are: ${columns.join(", ")}.`;
  const missing = [x, ...y].find((column) => !columns.includes(column));
  if (missing !== undefined) throw new Error(`The chart's data has no column "${missing}". ${known}`);
  if (y.length === 0) throw new Error(`The chart needs a column of numbers: name it in y. ${known}`);
  const most = chart.type === "pie" ? 1 : MAX_SERIES;
  if (y.length > most) throw new Error(`A ${chart.type} chart takes at most ${most} of the columns in y.`);
  const series = y.map((name) => {
    const values = rows.map((row, at) => plotted(row[name], name, at + 1));
    return { column: numberColumn(name, values, formats), values };
  });
  if (chart.type === "pie" && series[0]?.values.some((value) => (value ?? 0) < 0)) {
    throw new Error("A pie chart cannot show negative numbers. Use a bar chart.");
  }
  const [axis] = columnsOf({ ...data, columns: [x] }, formats);
  const labels = rows.map((row) => (axis?.kind === "date" ? axis.show : cellText)(row[x]));
  return { type: chart.type, labels, series, table: { ...data, columns: [x, ...y] } };
}

function plotted(value: unknown, column: string, row: number): number | null {
  if (value == null || value === "") return null;
  const number = numberIn(value);
  if (number !== undefined && Math.abs(number) < 1e100) return number;
  throw new Error(
    `The chart's column "${column}" holds "${cellText(value).slice(0, 40)}" in row ${row}, which is not a number.`,
  );
}
