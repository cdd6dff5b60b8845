import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import readWorkbook from "read-excel-file/node";
import { afterEach, expect, test, vi } from "vitest";
import { createServer } from "../../src/servers/report/server.js";
import { connect } from "./connect.js";
import { partsOf, pdfPages, squeezed, textsIn, wordHtml } from "./report-readers.js";
import { scratch } from "./scratch.js";

const format = ["pdf", "docx", "xlsx"];
const rows = [
  { name: "蓝牙耳机", due: "2026-03-05", amount: 1246.5, share: 0.25 },
  { name: "Desk", due: "2026-11-30", amount: 778.1 - 750, share: 0.5 },
];

async function open() {
  const dir = scratch();
  const { call } = await connect(createServer, { dir });
  /** The absolute path of each file, and the reply's text. */
  async function write(args: object) {
    const { output, text, isError } = await call("write", { title: "Stock", format, ...args });
    if (isError) throw new Error(text);
    return {
      ...Object.fromEntries(Object.entries(output).map(([form, path]) => [form, join(dir, path as string)])),
      text,
    } as any;
  }
  return { dir, call, write };
}

const read = (path: string) => readFileSync(path, "utf8");

/** All the text of each of the five files. */
async function everyText({ markdown, html, pdf, docx, xlsx }) {
  const cells = (await readWorkbook(xlsx)).flatMap(({ data }) => data.flat());
  const blocks = [
    textsIn(read(html), "main"),
    await pdfPages(pdf),
    textsIn(await wordHtml(docx), "p|h1|h2|li"),
    cells,
  ];
  return [read(markdown).replace(/\\(.)/g, "$1"), ...blocks.map((texts) => texts.join(""))].map(squeezed);
}

afterEach(() => vi.useRealTimers());

test("money, percentages and dates follow the locale in every form, and stay numbers and dates in a workbook", async () => {
  const formats = { money: ["amount"], percent: ["share"], currency: "EUR", locale: "de-DE" };
  const files = await (await open()).write({
    table: rows,
    chart: {},
    figures: { amount: 1274.6 },
    ...formats,
  });
  const cells = [
    "蓝牙耳机",
    "05.03.2026",
    "1.246,50\u00a0€",
    "25,0\u00a0%",
    "Desk",
    "30.11.2026",
    "28,10\u00a0€",
    "50,0\u00a0%",
  ];
  expect(textsIn(read(files.html), "td")).toEqual(cells);
  expect(textsIn(await wordHtml(files.docx), "td|th").slice(-8)).toEqual(cells);
  const [page] = await pdfPages(files.pdf);
  expect(page).toContain(squeezed(cells.join("")));
  expect(page).toContain("Amount1.274,60€");
  expect(page).toContain("蓝牙耳机1.246,50€Desk28,10€");

  const [summary, sheet] = await readWorkbook(files.xlsx);
  expect(summary.data[3].slice(0, 2)).toEqual(["amount", 1274.6]);
  expect(sheet.data[2]).toEqual(["Desk", new Date("2026-11-30"), 28.1, 0.5]);
  const styles = (await partsOf(files.xlsx, /styles/)).replaceAll("&quot;", "");
  for (const code of ["#,##0.00\u00a0€", "#,##0.0\u00a0%", "dd.mm.yyyy"])
    expect(styles).toContain(`"${code}"`);
  expect(await partsOf(files.xlsx, /charts\/chart/)).toContain("<c:f>'Table'!$C$2:$C$3</c:f>");
  expect(await partsOf(files.docx, /charts\/chart1.xml$/)).toMatch(/蓝牙耳机.*Desk.*1246\.5.*28\.1</);
});

test("a long table goes on over numbered pages, under its headings, and loses no row", async () => {
  const table = Array.from({ length: 90 }, (_, at) => ({
    item: `Item-${at}-`,
    note: at === 40 ? `${"long ".repeat(1500)}END` : "",
  }));
  const { pdf, docx } = await (await open()).write({ table });
  const pages = await pdfPages(pdf);
  expect(pages.length).toBeGreaterThan(2);
  for (const [at, page] of pages.entries()) {
    expect(page).toContain("ItemNote");
    expect(page).toContain(`Page${at + 1}of${pages.length}`);
  }
  expect(pages.join("").match(/Item-\d+-/g)).toEqual(table.map(({ item }) => item));
  expect(pages.join("")).toContain("longEND");
  expect(textsIn(await wordHtml(docx), "th")).toEqual(["Item", "Note"]);
  expect(await partsOf(docx, /word\/footer/)).toMatch(/>PAGE<.*>NUMPAGES</);
});

test("a heading is never the last thing on a page", async () => {
  const sections = Array.from({ length: 14 }, (_, at) => ({
    heading: `Part${at}`,
    body: "Lead",
    table: Array.from({ length: at + 1 }, () => ({ head: "cell" })),
  }));
  const pages = await pdfPages((await (await open()).write({ sections, format: "pdf" })).pdf);
  expect(pages.length).toBeGreaterThan(3);
  for (const page of pages) expect(page).toMatch(/cellStockPage\d+of\d+$/);
});

test("Markdown keeps its structure in a Word file", async () => {
  const body =
    "# Risks\n\n**Bold** [link](https://example.com/a)\n\n- one\n- two\n\n| a | b |\n|---|--:|\n| x | 1 |";
  const html = await wordHtml((await (await open()).write({ body })).docx);
  expect(html).toContain(
    '<h1>Risks</h1><p><strong>Bold</strong> <a href="https://example.com/a">link</a></p>',
  );
  expect(textsIn(html, "li|td")).toEqual(["one", "two", "x", "1"]);
});

test("text stays text in every form, and a query's note is shown once", async () => {
  const text = '=A1*2*3 <w:b/> & "$&" [a](b)';
  const note = "data/a.csv: row 9 (*Total*) was left out.";
  const table = { columns: [text, "n"], rows: [[`${text}\u0001`, 1]], notes: [note] };
  const sections = ["bar", "pie"].map((type) => ({ heading: text, table, chart: { type } }));
  const files = await (await open()).write({ title: text, sections });
  for (const all of await everyText(files)) {
    expect(all.split(squeezed(text)).length).toBeGreaterThan(5);
    expect(all.split(squeezed(note))).toHaveLength(2);
  }
  const names = (await readWorkbook(files.xlsx)).map(({ sheet }) => sheet);
  expect(names).toEqual(["Summary", '=A1 2 3 <w b > & "$&" a (b)', '=A1 2 3 <w b > & "$&" a (b) 2']);
  expect(await partsOf(files.xlsx, /worksheets/)).not.toMatch(/<f[ >]/);
  expect(await partsOf(files.docx, /\.xml$/)).not.toContain("\u0001");
});

test("a character that the PDF's fonts lack is named, in the reply and on the page", async () => {
  const { call, dir } = await open();
  const { output, text } = await call("write", {
    title: "Go 🚀",
    body: "臺灣 鑫 Привет Łódź",
    format: "pdf",
  });
  expect(text).toContain("code points: 🚀");
  const [page] = await pdfPages(join(dir, output.pdf));
  expect(page).toContain("Go[U+1F680]臺灣鑫ПриветŁódźCharactersthat");
});

test("a call that is sent again later leaves one copy of each form", async () => {
  const { call, dir } = await open();
  const args = { title: "库存", body: "[a](https://example.com)", table: rows, chart: {}, format };
  for (const day of [5, 6]) {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date(2026, 2, day, day) });
    await call("write", args, { "cadre/effectKey": "a" });
  }
  expect(
    readdirSync(join(dir, "reports"))
      .map((name) => name.replace("库存-2026-03-05.", ""))
      .sort(),
  ).toEqual(["docx", "html", "md", "pdf", "xlsx"]);
});

test("a call chooses its file's name, and still overwrites nothing", async () => {
  const { call } = await open();
  const write = async (body: string) =>
    (await call("write", { title: "T", body, file: "Board Q1.docx" })).output;
  expect(await write("a")).toEqual({
    markdown: "reports/Board Q1.md",
    html: "reports/Board Q1.html",
    docx: "reports/Board Q1.docx",
  });
  expect((await write("b")).docx).toBe("reports/Board Q1-2.docx");
  expect((await call("export", { name: "x", table: rows, file: "Open_items.xlsx" })).output.path).toBe(
    "reports/Open_items.xlsx",
  );
});

test("an exported workbook has formats, and its query's notes on a sheet of their own", async () => {
  const { call, dir } = await open();
  const table = { rows, notes: ["Row 9 was left out."] };
  const { output } = await call("export", { name: "a.xlsx", table, money: ["amount"], currency: "USD" });
  const [first, notes] = await readWorkbook(join(dir, output.path));
  expect(first.data[1]).toEqual(["蓝牙耳机", new Date("2026-03-05"), 1246.5, 0.25]);
  expect([first.data.length, notes.data[0][0]]).toEqual([3, "Row 9 was left out."]);
  expect((await partsOf(join(dir, output.path), /styles/)).replaceAll("&quot;", "")).toContain('"$#,##0.00"');
});

test.each([
  [{ file: "../agents/x" }, "cannot be a file's name"],
  [{ file: ".env" }, "cannot be a file's name"],
  [{ money: ["total"] }, 'no column "total" to format. The names are: name, due'],
  [{ currency: "€" }, "three-letter code"],
  [{ locale: "German" }, "not a locale"],
  [{ table: [Object.fromEntries(Array.from({ length: 21 }, (_, at) => [`c${at}`, 1]))] }, "up to 20 columns"],
])("refuses %j, and writes nothing", async (args, message) => {
  const { write, dir } = await open();
  await expect(write({ table: rows, ...args })).rejects.toThrow(message);
  expect(readdirSync(dir)).toEqual([]);
});
