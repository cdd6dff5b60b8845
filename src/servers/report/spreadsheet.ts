import { cellText, type Table, textWidth } from "./table.js";

const MAX_CELL_LENGTH = 32_767;

const cell = (value: unknown) => (value == null ? null : typeof value === "number" ? value : cellText(value));

function grid({ columns, rows }: Table) {
  return [columns, ...rows.map((row) => columns.map((column) => cell(row[column])))];
}

/** Text that a spreadsheet would run as a formula gets an apostrophe. The BOM tells Excel that it is UTF-8. */
export async function toCsv(table: Table): Promise<Buffer> {
  const { stringify } = await import("csv-stringify/sync");
  const options = { bom: true, record_delimiter: "windows", quoted_match: /[\r\n;\t]/ } as const;
  // The library's own escape_formulas would turn negative numbers into text too.
  const string = (text: string) => text.replace(/^(?=[\t\r]|\s*[-=+@＝＋－＠])/, "'");
  return Buffer.from(stringify(grid(table), { ...options, cast: { string } }));
}

/** Text is stored as text, never as a formula. The same table always gives the same bytes. */
export async function toXlsx(table: Table): Promise<Buffer> {
  const [{ default: writeWorkbook }, { default: JSZip }] = await Promise.all([
    import("write-excel-file/node"),
    import("jszip"),
  ]);
  const cells = grid(table);
  const long = cells.findIndex((row) => row.some((value) => String(value).length > MAX_CELL_LENGTH));
  if (long >= 0)
    throw new Error(`Row ${long} has a cell over Excel's ${MAX_CELL_LENGTH} characters. Export it as CSV.`);
  const header = table.columns.map((value) => ({ value, fontWeight: "bold" as const }));
  const columns = table.columns.map((_, at) => ({
    width: Math.min(60, 3 + Math.max(...cells.slice(0, 200).map((row) => textWidth(cellText(row[at]))))),
  }));
  const workbook = await writeWorkbook([header, ...cells.slice(1)], {
    columns,
    stickyRowsCount: 1,
  }).toBuffer();
  const zip = await JSZip.loadAsync(workbook);
  for (const entry of Object.values(zip.files)) entry.date = new Date("2000-01-01");
  return zip.generateAsync({ type: "nodebuffer", compression: "DEFLATE" });
}
