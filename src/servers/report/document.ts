import { z } from "zod";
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
  body: z.string().max(2_000_000).optional().describe("Markdown text"),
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
});

export interface Chart {
  type: "bar" | "line" | "pie";
  labels: string[];
  series: { name: string; values: (number | null)[] }[];
  /** The charted columns alone. */
  table: Table;
}

export interface Section {
  heading: string | undefined;
  body: string;
  table: Table | undefined;
  chart: Chart | undefined;
}

export interface Report {
  title: string;
  subtitle: string | undefined;
  date: string;
  language: keyof typeof WORDS;
  figures: [label: string, value: number | string][];
  sections: Section[];
}

/** All the words that a report adds to what it was given. */
export const WORDS = {
  en: {
    empty: "No rows.",
    other: "Other",
    cut: (rows: number) => `Only the first ${rows} rows of a longer result are shown.`,
    charted: (rows: number, of: number) => `The chart shows the first ${rows} of ${of} rows.`,
  },
  "zh-CN": {
    empty: "暂无数据。",
    other: "其他",
    cut: (rows: number) => `结果较长，仅显示前 ${rows} 行。`,
    charted: (rows: number, of: number) => `图表仅显示 ${of} 行中的前 ${rows} 行。`,
  },
};

const MAX_SERIES = 6;

export function toReport(input: z.output<typeof reportInput>, date: string): Report {
  const { title, subtitle, sections = [] } = input;
  const given = input.figures ?? [];
  const figures = (Array.isArray(given) ? given : Object.entries(given)).map(
    ([label, value]): Report["figures"][number] => [String(label), value ?? "–"],
  );
  const lead = { ...input, body: withoutTitle(input.body ?? "", title) };
  const filled = [lead, ...sections].map(toSection).filter((s) => s.heading || s.body || s.table || s.chart);
  if (filled.length === 0 && figures.length === 0) {
    throw new Error("The report is empty. Give it a body, a table, a chart or sections.");
  }
  const language =
    /\p{sc=Han}/u.test(title) && !/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(title) ? "zh-CN" : "en";
  return { title, subtitle, date, language, figures, sections: filled };
}

/** Writers often begin the body with the title again. */
function withoutTitle(body: string, title: string): string {
  const [first = "", ...rest] = body.trim().split("\n");
  return first.trim().replace(/^#+ +/, "") === title && first.startsWith("#") ? rest.join("\n") : body;
}

function toSection({ heading, body = "", ...input }: z.output<typeof sectionInput>): Section {
  const table = input.table && toTable(input.table);
  const section = { heading, body: body.trim(), table, chart: undefined };
  if (!input.chart) return section;
  const data = input.chart.data ? toTable(input.chart.data) : table;
  if (!data) throw new Error("A chart needs data, or a table beside it.");
  // A quiet week is no fault: the report says that there are no rows.
  if (data.rows.length === 0) return { ...section, table: table ?? data };
  return { ...section, chart: toChart(input.chart, data) };
}

function toChart(chart: z.output<typeof chartInput>, data: Table): Chart {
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
  const series = y.map((name) => ({ name, values: rows.map((row, at) => plotted(row[name], name, at + 1)) }));
  if (chart.type === "pie" && series[0]?.values.some((value) => (value ?? 0) < 0)) {
    throw new Error("A pie chart cannot show negative numbers. Use a bar chart.");
  }
  const labels = rows.map((row) => cellText(row[x]));
  return { type: chart.type, labels, series, table: { ...data, columns: [x, ...y] } };
}

function plotted(value: unknown, column: string, row: number): number | null {
  if (value == null || value === "") return null;
  const number = typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
  if (typeof number === "number" && Math.abs(number) < 1e100) return number;
  throw new Error(
    `The chart's column "${column}" holds "${cellText(value).slice(0, 40)}" in row ${row}, which is not a number.`,
  );
}
