import { describe, expect, it } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { queryFolder } from "../../src/servers/data/folder.js";
import { createServer } from "../../src/servers/data/server.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

function load(content: string | Buffer, { type = "csv", locale = "", table = "t" } = {}) {
  const dir = scratch({ [`data/t.${type}`]: content });
  return queryFolder({ dir, locale }, { sql: `select * from ${table}` }, () => {});
}

const clean = "name,zip,amount,due_date\nMüller,01234,1246.50,2026-10-15\n陈雨桐,98765,-7,2026-11-02\n";
const rows = [
  { name: "Müller", zip: "01234", amount: 1246.5, due_date: "2026-10-15" },
  { name: "陈雨桐", zip: "98765", amount: -7, due_date: "2026-11-02" },
];

describe("exports as people save them", () => {
  it.each(
    Object.entries({
      clean,
      "a BOM and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
      "mixed line ends": clean.replace("\n", "\r\n"),
      "UTF-16 with tabs": Buffer.from(`\uFEFF${clean.replaceAll(",", "\t")}`, "utf16le"),
      "titles and empty rows": `Invoices, October\nExported:,2026-12-01\n,,,\n${clean.replaceAll("\n", "\n\n")}`,
      German:
        "sep=;\nName;ZIP;Amount;Due Date\nMüller;01234;1.246,50 €;15.10.2026\n陈雨桐;98765;-7,00 €;02.11.2026",
      American:
        'name,zip,amount,due date\nMüller,="01234","$1,246.50",10/15/2026\n陈雨桐,98765,($7.00),11/2/2026',
      "a title as wide as the table": `Invoices,October,Acme,Draft\n\n${clean}`,
      "German months": clean.replace("2026-10-15", "15. Okt. 2026").replace("2026-11-02", "2. November 2026"),
      weekdays: clean.replace("2026-10-15", "Thu Oct 15 2026").replace("2026-11-02", "2026年11月2日 星期一"),
      "one currency in two spellings": clean.replace("1246.50", "￥1246.50").replace("-7", "-7元"),
      "Chinese dates": clean.replace("2026-10-15", "2026年10月15日").replace("2026-11-02", "2026/11/2"),
    }),
  )("reads %s", async (_, content) => {
    expect(await load(content)).toMatchObject({ rows, notes: [] });
  });

  it.each([
    ["a total", `${clean}Total,,1239.50,\n`, 'row 4 ("Total") was left out'],
    ["a total with a longer label", `${clean}Total due,,1239.50,\n`, 'row 4 ("Total due") was left out'],
    ["a total with no label", `${clean},,1239.50,\n`, "row 4"],
    ["a subtotal", clean.replace("陈", "Subtotal,,1246.50,\n陈"), "row 3 and any like it"],
    ["dates in digits", clean.replace(/-(\d\d)-/g, "$1"), "read as dates"],
    ["a row of units", clean.replace("\n", "\n,-,$,\n"), "row 2 was left out"],
    ["day numbers", clean.replace("2026-10-15", "46310").replace("2026-11-02", "46328"), "read as dates"],
  ])("reads a file with %s, and says so", async (_, content, note) => {
    expect(await load(content)).toMatchObject({ rows, notes: [expect.stringContaining(note)] });
  });

  it.each([
    ["invoice,n\n2026.1,1\n2026.10,2\n", [{ invoice: "2026.1" }, { invoice: "2026.10" }]],
    ["part,n\n12E45,1\n7,2\n8,3\n", [{ part: "12E45" }, { part: "7" }, { part: "8" }]],
    ["name,n\nAda,1\nTotal Wine,2\n", [{ name: "Ada" }, { name: "Total Wine" }]],
    ["name,n\nAda\u00a0Lee,1\n", [{ name: "Ada Lee" }]],
    ["name,n\n\nAda,\nBo,2\n", [{ name: "Ada" }, { name: "Bo" }]],
    ["at,n\n2026-10-15 23:30:00 -0400,1\n", [{ at: "2026-10-15 23:30:00-04:00" }]],
  ])("loses nothing of %j", async (content, expected) => {
    expect(await load(content)).toMatchObject({ rows: expected, notes: [] });
  });

  it("reads Excel's plain CSV in the encoding of the locale, and UTF-8 as ever", async () => {
    const gbk = Buffer.from("612c620abcfcc5cc2c310a", "hex");
    for (const content of [gbk, "a,b\n键盘,1\n", Buffer.from("\uFEFFa,b\n键盘,1\n", "utf16le")])
      expect((await load(content, { locale: "zh-CN" })).rows).toEqual([{ a: "键盘", b: 1 }]);
    const western = Buffer.from("a;b\nMüller;1,50 \x80\n", "latin1");
    expect((await load(western, { locale: "de-DE" })).rows).toEqual([{ a: "Müller", b: 1.5 }]);
  });

  it("names a cell that is no number", async () => {
    expect((await load("a,n\nx,1\ny,2\nz,about 3\n")).notes.join()).toContain('"about 3" in row 4');
  });

  it.each([
    ["a,v\nx,01/02/2026\n", "en-GB", "2026-02-01"],
    ["a;v\nx;1.234\n", "de-DE", 1234],
  ])("asks for a locale rather than guess at %j", async (content, locale, v) => {
    await expect(load(content)).rejects.toThrow(/row 2, column v, .* Set DATA_LOCALE/);
    expect((await load(content, { locale })).rows).toEqual([{ a: "x", v }]);
  });

  it("names the cause when a file cannot be read", async () => {
    await expect(load(Buffer.from("a,b\nMüller,1\n", "latin1"))).rejects.toThrow("row 2 is not UTF-8");
    await expect(load('a,b\nx,1\ny,"2\nz,3\n')).rejects.toThrow("row 3 opens a quote");
    await expect(load("")).rejects.toThrow("it is empty");
    await expect(load("a,b", { type: "xlsx" })).rejects.toThrow("not a readable workbook");
  });

  it("reads every sheet of a workbook, and gives the file's name to the first table", async () => {
    const cells = rows.map((row) => [
      row.name,
      row.zip,
      row.amount,
      { value: new Date(row.due_date), format: "dd/mm/yy" },
    ]);
    const workbook = await writeWorkbook([
      { sheet: "Cover", data: [["Exported on Monday"]] },
      { sheet: "Open", data: [["Open invoices"], [], Object.keys(rows[0]!), ...cells] },
      {
        sheet: "Paid Up",
        data: [
          ["name", "amount"],
          ["Ada", 5],
        ],
      },
    ]).toBuffer();
    expect((await load(workbook, { type: "xlsx" })).rows).toEqual(rows);
    expect((await load(workbook, { type: "xlsx", table: "t_paid_up" })).rows).toEqual([
      { name: "Ada", amount: 5 },
    ]);
  });
});

it("reads DATA_LOCALE as a system writes it, and names it if it is none", async () => {
  const dir = scratch({ "data/t.csv": "a;v\nx;1.234\n" });
  const { call, close } = await connect(createServer, { dir, env: { DATA_LOCALE: "de_DE" } });
  expect((await call("query", { sql: "select v from t" }).finally(close)).output.rows).toEqual([{ v: 1234 }]);
  await expect(createServer({ dir, env: { DATA_LOCALE: "German" } })).rejects.toThrow(
    'DATA_LOCALE is "German"',
  );
});
