import writeWorkbook, { type CellObject } from "write-excel-file/node";
import { dayIn, numberIn } from "../formats.js";
import { bodyLines } from "./blocks.js";
import { MAX_SLICES } from "./charts.js";
import { type Column, columnsOf, type Formats } from "./columns.js";
import { type Chart, type Report, WORDS } from "./document.js";
import { appended, formatCode, OFFICE, OfficeFile, xmlSafe } from "./office.js";
import { CHART_TYPE, chartXml, emu, graphicOf, heightOf } from "./office-chart.js";
import { CAUTION, MUTED, NAVY } from "./palette.js";
import { cellText, type Table, textWidth } from "./table.js";

export const FIRST_SHEET = "Sheet1";
const MAX_CELL_LENGTH = 32_767;
const MAX_NAME_LENGTH = 31;

interface Sheet {
  sheet: string;
  data: (CellObject | null)[][];
  columns: { width: number }[];
  stickyRowsCount?: number;
  showGridLines?: boolean;
  /** A chart of the sheet's table, whose headings are `columns`. */
  drawn?: { chart: Chart; columns: string[] };
}

/** One table, with its query's notes on a second sheet. */
export function tableWorkbook(table: Table, formats: Formats): Promise<Buffer> {
  const notes = {
    sheet: WORDS.en.notes,
    data: table.notes.flatMap((note) => prose(note)),
    columns: PROSE_COLUMNS,
  };
  return workbook([tableSheet(FIRST_SHEET, table, formats), ...(table.notes.length > 0 ? [notes] : [])]);
}

/** A first sheet with the figures, the text and the notes, and then a sheet for each table. */
export function reportWorkbook({
  title,
  subtitle,
  dateline,
  language,
  formats,
  figures,
  sections,
}: Report): Promise<Buffer> {
  const words = WORDS[language];
  const data: Sheet["data"] = [
    [{ ...text(title), fontSize: 18, fontWeight: "bold", textColor: NAVY, height: 30 }],
    ...prose(subtitle ? `${dateline} · ${subtitle}` : dateline, { textColor: MUTED }),
    [],
    ...figures.map(({ column, value }): Sheet["data"][number] => [
      text(column.name),
      { ...cellOf(column, formats)(value), fontWeight: "bold", align: "right" },
    ]),
  ];
  const sheets: Sheet[] = [{ sheet: words.summary, data, columns: PROSE_COLUMNS, showGridLines: false }];
  for (const { heading, body, table, chart, notes } of sections) {
    const tables = [chart?.table.rows === table?.rows ? undefined : chart?.table, table].filter(
      (one) => !!one,
    );
    for (const [at, one] of tables.entries()) {
      const drawn = chart && at === 0 ? { chart, columns: one.columns } : undefined;
      sheets.push({ ...tableSheet(heading ?? words.sheet, one, formats), drawn });
    }
    const cut = tables.filter(({ truncated }) => truncated).map(({ rows }) => words.cut(rows.length));
    const said = [
      ...bodyLines(body).flatMap((line) => prose(line)),
      ...[...cut, ...notes].flatMap((note) => prose(words.note + note, { backgroundColor: CAUTION })),
    ];
    if (said.length > 0)
      data.push([], ...prose(heading ?? "", { fontWeight: "bold", textColor: NAVY }), ...said);
  }
  return workbook(sheets);
}

const text = (value: unknown): CellObject => ({ type: String, value: xmlSafe(cellText(value)) });

const PROSE_COLUMNS = [{ width: 56 }, { width: 26 }];

/** A row of running text. Excel does not fit a row's height to merged cells, so the height is estimated. */
function prose(words: string, style: Partial<CellObject> = {}): Sheet["data"] {
  const lines = words
    .split("\n")
    .reduce((all, line) => all + Math.max(1, Math.ceil(textWidth(line) / 72)), 0);
  const cell = {
    ...text(words),
    columnSpan: 2,
    wrap: true,
    alignVertical: "top",
    height: Math.min(409, 16 * lines),
    ...style,
  };
  return words ? [[cell as CellObject, null]] : [];
}

/** Excel's code for a date in the order that `locale` writes it. English with no region has no one order. */
function dateCode(locale: string | undefined): string {
  if (!locale || locale === "en") return "yyyy-mm-dd";
  const codes: Record<string, string> = { year: "yyyy", month: "mm", day: "dd" };
  const parts = new Intl.DateTimeFormat(locale.replace("_", "-")).formatToParts(0);
  return parts.map(({ type, value }) => codes[type] ?? `"${value}"`).join("");
}

/** Numbers and dates are stored as such, with their format. Text is stored as text, never as a formula. */
function cellOf({ kind, numbers }: Column, { locale }: Formats): (value: unknown) => CellObject | null {
  const format = numbers ? formatCode(numbers) : kind === "date" ? dateCode(locale) : undefined;
  return (value) => {
    if (value == null) return null;
    const number = numbers || typeof value === "number" ? numberIn(value) : undefined;
    if (number !== undefined)
      return { type: Number, value: number, format: format ?? (Number.isInteger(number) ? "0" : undefined) };
    const day = kind === "date" ? dayIn(value) : undefined;
    // Excel has no dates before 1900, and miscounts that year's first two months.
    return day && day.getUTCFullYear() > 1900 ? { type: Date, value: day, format } : text(value);
  };
}

function tableSheet(sheet: string, table: Table, formats: Formats): Sheet {
  const columns = columnsOf(table, formats).map((column, at, all) => {
    // Text that follows a column of numbers is set in, or the two would read as one.
    const place: Partial<CellObject> = column.numbers
      ? { align: "right" }
      : { align: "left", indent: all[at - 1]?.numbers ? 1 : 0 };
    return { ...column, place, cell: cellOf(column, formats) };
  });
  const head = columns.map(
    ({ name, place }): CellObject => ({
      ...text(name),
      fontWeight: "bold",
      textColor: "#ffffff",
      backgroundColor: NAVY,
      height: 20,
      alignVertical: "center",
      ...place,
    }),
  );
  const rows = table.rows.map((row) =>
    columns.map(({ name, place, cell }) => ({ ...cell(row[name]), ...place })),
  );
  // Every row counts, since a number that is wider than its column shows as ####.
  const widths = columns.map(({ name, show }) => ({
    width: Math.min(
      60,
      4 + table.rows.reduce((most, row) => Math.max(most, textWidth(show(row[name]))), textWidth(name)),
    ),
  }));
  return { sheet, data: [head, ...rows], columns: widths, stickyRowsCount: 1 };
}

/** The same sheets always give the same bytes. */
async function workbook(sheets: Sheet[]): Promise<Buffer> {
  const isLong = (cell: CellObject | null) =>
    typeof cell?.value === "string" && cell.value.length > MAX_CELL_LENGTH;
  for (const { data } of sheets) {
    const long = data.findIndex((row) => row.some(isLong));
    if (long >= 0)
      throw new Error(`Row ${long} has a cell over Excel's ${MAX_CELL_LENGTH} characters. Export it as CSV.`);
  }
  // Excel keeps the name History for itself.
  const taken = new Set(["history"]);
  const named = sheets.map((sheet) => ({ ...sheet, sheet: freeName(sheet.sheet, taken) }));
  const file = await OfficeFile.open(
    await writeWorkbook(named, { fontFamily: "Calibri", fontSize: 11 }).toBuffer(),
  );
  for (const [at, sheet] of named.entries()) await addChart(file, sheet, at + 1);
  return file.bytes();
}

/** Draws the sheet's chart to the right of its table, from the table's cells. */
async function addChart(file: OfficeFile, { sheet, drawn }: Sheet, number: number): Promise<void> {
  if (!drawn) return;
  const { columns } = drawn;
  // The cells have no row in which the smallest slices are added up.
  const chart: Chart =
    drawn.chart.type === "pie" && drawn.chart.labels.length > MAX_SLICES
      ? { ...drawn.chart, type: "bar" }
      : drawn.chart;
  const from = `xl/worksheets/sheet${number}.xml`;
  const path = `xl/drawings/drawing${number}.xml`;
  const corner = `<from><col>${columns.length + 1}</col><colOff>0</colOff><row>1</row><rowOff>0</rowOff></from>`;
  const size = `<ext cx="${emu(480)}" cy="${emu(heightOf(chart) + 40)}"/>`;
  const frame = `<graphicFrame><nvGraphicFramePr><cNvPr id="2" name="Chart"/><cNvGraphicFramePr/></nvGraphicFramePr><xfrm/>${graphicOf("chart")}</graphicFrame>`;
  await file.add(
    {
      from,
      id: "drawing",
      relation: "drawing",
      path,
      type: "application/vnd.openxmlformats-officedocument.drawing+xml",
    },
    `<wsDr xmlns="http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing"><oneCellAnchor>${corner}${size}${frame}<clientData/></oneCellAnchor></wsDr>`,
  );
  await file.add(
    { from: path, id: "chart", relation: "chart", path: `xl/charts/chart${number}.xml`, type: CHART_TYPE },
    chartXml(chart, { sheet, columns }),
  );
  await file.edit(from, (xml) => appended(xml, `<drawing xmlns:r="${OFFICE}" r:id="drawing"/>`));
}

/** A name that Excel accepts and that no earlier sheet has. */
function freeName(wanted: string, taken: Set<string>): string {
  const allowed =
    xmlSafe(wanted)
      .replace(/[\s\\/?*[\]:']+/g, " ")
      .trim() || "Sheet";
  for (let copy = 1; ; copy++) {
    const suffix = copy > 1 ? ` ${copy}` : "";
    const name = xmlSafe(allowed.slice(0, MAX_NAME_LENGTH - suffix.length)).trim() + suffix;
    if (taken.has(name.toLowerCase())) continue;
    taken.add(name.toLowerCase());
    return name;
  }
}
