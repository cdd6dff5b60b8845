import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { DomUtils, parseDocument } from "htmlparser2";
import JSZip from "jszip";
import MarkdownIt from "markdown-it";
import readWorkbook from "read-excel-file/node";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createServer } from "../../src/servers/report/server.js";
import { isIdentifier } from "../../src/servers/report/table.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

const stock = {
  columns: ["order_id", "name", "stock", "price"],
  rows: [
    { order_id: 5001, name: "Keyboard", stock: 1200, price: 1246.5 },
    { order_id: 5002, name: "蓝牙耳机", stock: 300, price: 49 },
  ],
  rowCount: 2,
  truncated: false,
};

async function open() {
  const dir = scratch();
  const { call } = await connect(createServer, { dir });
  const read = (path: string) => readFileSync(join(dir, path), "utf8");
  async function write(args: Record<string, unknown>) {
    const { output, text, isError } = await call("write", { title: "Stock", ...args });
    if (isError) throw new Error(text);
    return { html: read(output.html), markdown: read(output.markdown) };
  }
  return { dir, call, read, write };
}

const elements = (html: string, name: string) =>
  DomUtils.findAll((element) => new RegExp(`^(${name})$`).test(element.name), parseDocument(html).children);
const texts = (html: string, name: string) => elements(html, name).map(DomUtils.textContent);
const setDay = (day: number) => vi.useFakeTimers({ toFake: ["Date"], now: new Date(2026, 2, day, 23, 59) });

afterEach(() => vi.useRealTimers());

describe("report.write", () => {
  it("writes a query's whole output to two dated files", async () => {
    setDay(5);
    const { call, read, dir } = await open();
    const { output, links } = await call("write", {
      title: "Low stock",
      body: "# Low stock\n\nTwo.",
      table: stock,
    });
    expect(output).toEqual({
      markdown: "reports/low-stock-2026-03-05.md",
      html: "reports/low-stock-2026-03-05.html",
    });
    expect(links.map((link) => fileURLToPath(link))).toEqual([
      join(dir, output.html),
      join(dir, output.markdown),
    ]);
    expect(read(output.markdown)).toContain("| 5001 | Keyboard | 1200 | 1246.5 |");
    const html = read(output.html);
    expect(texts(html, "h1|h2|time")).toEqual(["5 March 2026", "Low stock"]);
    expect(texts(html, "td")).toEqual([
      "5001",
      "Keyboard",
      "1,200",
      "1,246.50",
      "5002",
      "蓝牙耳机",
      "300",
      "49.00",
    ]);
  });

  it("never overwrites another report", async () => {
    const { call, read } = await open();
    const bodies = ["one", "two", "three"];
    const replies = await Promise.all(bodies.map((body) => call("write", { title: "Same", body })));
    expect(replies.map(({ output }) => texts(read(output.html), "p").join())).toEqual(bodies);
  });

  it.each([
    ["write", { title: "Stock", table: stock }],
    ["export", { name: "stock", table: stock, format: "xlsx" }],
  ])("leaves one copy when %s is sent again to a new server after midnight", async (tool, args) => {
    setDay(5);
    const { call, dir } = await open();
    const first = await call(tool, args, { "cadre/effectKey": "a" });
    const files = readdirSync(join(dir, "reports"));
    setDay(6);
    const later = await connect(createServer, { dir });
    expect((await later.call(tool, args, { "cadre/effectKey": "a" })).output).toEqual(first.output);
    expect(readdirSync(join(dir, "reports"))).toEqual(files);
    expect((await later.call(tool, args, { "cadre/effectKey": "b" })).text).toContain("2026-03-06");
  });

  it("keeps any name inside reports/", async () => {
    const { call } = await open();
    for (const name of ["../../agents/x", "/", "长".repeat(200)]) {
      const { output } = await call("write", { title: "T", name, body: "b" });
      expect(output.html).toMatch(/^reports\/[\p{L}\d-]+\.html$/u);
    }
  });

  it("keeps text as text everywhere, and loads nothing", async () => {
    const text = '"></title><script>1</script><img src="//example.com/a"> ![a](https://example.com/b) | *c*';
    const table = [{ [text]: text, [`${text}2`]: 1 }];
    const sections = ["bar", "line", "pie"].map((type) => ({ heading: text, table, chart: { type } }));
    const body = `${text} [link](javascript:alert(1)) \`<b>\``;
    const { write } = await open();
    const { html, markdown } = await write({
      title: text,
      subtitle: text,
      figures: { [text]: text },
      body,
      sections,
    });
    const viewed = new MarkdownIt({ html: true }).render(markdown);
    for (const page of [html, viewed]) {
      expect(elements(page, "script|img|link|iframe")).toEqual([]);
      expect(page).not.toContain('href="javascript');
      expect([texts(page, "h1")[0], texts(page, "td")[0], texts(page, "code")[0]]).toEqual([
        text,
        text,
        "<b>",
      ]);
    }
    expect(html).toContain("default-src 'none'");
  });

  it("writes a Chinese report in Chinese", async () => {
    setDay(5);
    const { html } = await (await open()).write({
      title: "库存报告",
      body: "**结论：**库存充足",
      table: [],
      chart: {},
    });
    expect(html).toContain('<html lang="zh-CN">');
    expect(texts(html, "time|strong")).toEqual(["2026年3月5日", "结论："]);
    expect(html).toContain("暂无数据");
  });

  it("charts the first measure by the first label, to scale", async () => {
    const { html, markdown } = await (await open()).write({ chart: { data: stock } });
    const [long, short] = elements(html, "rect").map((bar) => Number(bar.attribs.width));
    expect(long! / short!).toBeCloseTo(4, 1);
    expect(markdown).toContain("| Keyboard | 1200 |");
  });

  it("draws zeros, gaps and single points", async () => {
    const { write } = await open();
    for (const type of ["bar", "line", "pie"]) {
      for (const values of [[0], [null], [5], [1e-9, null, 3e12]]) {
        const data = values.map((n, at) => ({ label: `L${at}`, n }));
        const { html } = await write({ chart: { type, data, y: "n" } });
        expect(html).toContain("<svg");
        expect(html).not.toMatch(/NaN|Infinity|undefined/);
      }
    }
  });

  it("says what it left out", async () => {
    const rows = Array.from({ length: 40 }, (_, n) => [`L${n}`, 1]);
    const table = { columns: ["label", "n"], rows, truncated: true };
    const sections = [{ chart: { type: "pie", data: table } }];
    const { html, markdown } = await (await open()).write({ table, chart: {}, sections });
    expect(html).toContain("the first 30 of 40 rows");
    expect(texts(html, "text").slice(-3)).toEqual(["Other", "34", "85.0%"]);
    expect(markdown).toContain("Only the first 40 rows");
  });

  it.each([
    [{}, "The report is empty"],
    [{ body: "b", content: "lost" }, "content"],
    [{ table: "| a |" }, "a query's whole output"],
    [{ table: { columns: ["a"], rows: [[1, 2]] } }, "Row 1 is a list of 2 values"],
    [{ table: { columns: ["b"], rows: [{ a: 1 }] } }, 'No row has the column "b"'],
    [{ chart: {} }, "needs data"],
    [{ table: stock, chart: { y: "stok" } }, 'no column "stok". The columns are: order_id, name'],
    [{ table: stock, chart: { y: "name" } }, '"Keyboard" in row 1'],
    [{ chart: { type: "pie", data: [{ a: "x", n: -1 }] } }, "negative"],
  ])("refuses %j", async (args, message) => {
    await expect((await open()).write(args)).rejects.toThrow(message);
  });
});

describe("report.export", () => {
  const table = [
    { "=head": "=1+1", at: "@SUM(A1)", number: -5, zip: "01234", text: '陈, "a"\nb', none: null },
  ];

  it("writes CSV that a spreadsheet opens as text", async () => {
    const { call, read } = await open();
    const { output } = await call("export", { name: "Orders", table });
    expect(output).toEqual({ path: expect.stringMatching(/^reports\/orders-[\d-]+\.csv$/), rowCount: 1 });
    expect(read(output.path)[0]).toBe("\uFEFF");
    expect(parse(read(output.path), { bom: true })).toEqual([
      ["'=head", "at", "number", "zip", "text", "none"],
      ["'=1+1", "'@SUM(A1)", "-5", "01234", '陈, "a"\nb', ""],
    ]);
  });

  it("writes XLSX with typed cells and no formula", async () => {
    const { call, dir } = await open();
    const path = join(dir, (await call("export", { name: "orders.xlsx", table })).output.path);
    expect((await readWorkbook(path))[0]?.data).toEqual([Object.keys(table[0]!), Object.values(table[0]!)]);
    const zip = await JSZip.loadAsync(readFileSync(path));
    expect(await zip.file("xl/worksheets/sheet1.xml")!.async("string")).not.toMatch(/<f[ >]/);
  });

  it("refuses a part of a result, which would pass for the whole", async () => {
    const reply = await (await open()).call("export", { name: "x", table: { ...stock, truncated: true } });
    expect(reply).toMatchObject({ isError: true, text: expect.stringContaining("only the first 2 rows") });
  });
});

describe("labels that come from elsewhere", () => {
  it("takes figures as pairs, and picks and renames a table's columns", async () => {
    const { write } = await open();
    const rows = [{ sha: "a1", date: "2026-03-05T09:30:12Z", author: "Ada" }];
    const table = { rows, columns: ["author", "date"], headings: ["作者", "日期"] };
    const { html, markdown } = await write({ figures: [["提交", 1]], table });
    expect(texts(html, "dt|dd|th|td")).toEqual(["提交", "1", "作者", "日期", "Ada", "2026-03-05 09:30 UTC"]);
    expect(markdown).toContain("| Ada | 2026-03-05T09:30:12Z |");
    expect((await write({ figures: { Sales: null } })).markdown).toContain("- **Sales**: –");
    for (const headings of [["One"], ["Same", "Same"]])
      await expect(write({ table: { ...table, headings } })).rejects.toThrow(/one different name for each/);
  });
});

it("tells a period's name from a figure for that period", () => {
  expect(["week", "fiscal_year", "this_week", "Last month", "sales_per_year"].filter(isIdentifier)).toEqual([
    "week",
    "fiscal_year",
  ]);
});
