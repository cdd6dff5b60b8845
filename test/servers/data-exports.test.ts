import { describe, expect, it } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { queryFolder } from "../../src/servers/data/folder.js";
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
      "Chinese dates": clean.replace("2026-10-15", "2026年10月15日").replace("2026-11-02", "2026/11/2"),
    }),
  )("reads %s", async (_, content) => {
    expect(await load(content)).toMatchObject({ rows, notes: [] });
  });

  it.each([
    ["a total", `${clean}Total,,1239.50,\n`, 'row 4 ("Total") was left out'],
    ["a row of units", clean.replace("\n", "\n,-,$,\n"), "row 2 was left out"],
    ["day numbers", clean.replace("2026-10-15", "46310").replace("2026-11-02", "46328"), "read as dates"],
  ])("reads a file with %s, and says so", async (_, content, note) => {
    expect(await load(content)).toMatchObject({ rows, notes: [expect.stringContaining(note)] });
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
