import JSZip from "jszip";
import { expect, it } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { queryFolder } from "../../src/servers/data/folder.js";
import { scratch } from "./scratch.js";

/** Writes sheets with another library than the reader's. `edits` put into the XML what that library cannot write. */
async function workbook(
  sheets: Record<string, unknown[][]>,
  edits: Record<string, [RegExp | string, string]> = {},
) {
  const written = await writeWorkbook(
    Object.entries(sheets).map(([sheet, data]) => ({ sheet, data })),
  ).toBuffer();
  const zip = await JSZip.loadAsync(written);
  for (const [part, [from, to]] of Object.entries(edits)) {
    const xml = await zip.file(`xl/${part}.xml`).async("string");
    expect(xml).toMatch(from);
    zip.file(`xl/${part}.xml`, xml.replace(from, to));
  }
  const content = await zip.generateAsync({ type: "nodebuffer" });
  return (sql = "select * from t", settings = "") =>
    queryFolder(
      { dir: scratch({ "data/t.xlsx": content, "data/t.settings.txt": settings }) },
      { sql },
      () => {},
    );
}

const SHEET = "worksheets/sheet1";
const SUM = "select sum(amount) s from t";
const head = ["name", "amount"];
const exactly = (s: number) => ({ rows: [{ s }], warnings: [] });
const doubted = (words: string) => ({ warnings: [expect.stringContaining(words)] });
const formula = (value: string) => ({ type: "Formula", value });

it("gives the file's name to the first sheet that a person sees", async () => {
  const ask = await workbook(
    { Old: [head, ["a", 5]], Now: [head, ["a", 1200]] },
    { workbook: ['name="Old"', 'name="Old" state="hidden"'] },
  );
  expect(await ask(SUM)).toMatchObject({
    ...exactly(1200),
    notes: [expect.stringContaining('"sheet: Old"')],
  });
  expect(await ask(`${SUM}_now`)).toMatchObject(exactly(1200));
  expect(await ask(SUM, "sheet: old")).toMatchObject(exactly(5));
  await expect(ask(SUM, "sheet: Then")).rejects.toThrow("names the sheet Then");
});

it("warns when a table goes on in another sheet", async () => {
  const ask = await workbook({ Jan: [head, ["a", 5]], Feb: [head, ["a", 7], ["b", 1]] });
  expect(await ask(SUM)).toMatchObject(doubted("t_feb has the same columns"));
  expect(await ask(SUM, "sheet: Jan")).toMatchObject(exactly(5));
  const both = "select sum(amount) s from (select * from t union all select * from t_feb)";
  expect(await ask(both, "[Feb]\nskip rows: 3")).toMatchObject(exactly(12));
});

it("counts hidden rows with a warning, until a setting decides", async () => {
  const ask = await workbook(
    { S: [head, ["a", 5], ["b", 7]] },
    { [SHEET]: ['<row r="3"', '<row r="3" hidden="1"'] },
  );
  expect(await ask(SUM)).toMatchObject({
    rows: [{ s: 12 }],
    ...doubted("hidden or filtered rows were counted (row 3)"),
  });
  expect(await ask(SUM, "hidden rows: keep")).toMatchObject(exactly(12));
  expect(await ask(SUM, "hidden rows: skip")).toMatchObject(exactly(5));
});

it("repeats a merged name, and counts a merged amount once", async () => {
  const over3 = (value) => ({ value, rowSpan: 3 });
  const ask = await workbook({
    S: [
      [...head, "freight"],
      [over3("North"), 10, over3(6)],
      [null, 25, null],
      [null, 40, null],
      ["South", 9, 2],
    ],
  });
  expect(await ask(`${SUM} where name = 'North'`)).toMatchObject(exactly(75));
  const freight = "select sum(freight) s from t";
  expect(await ask(freight)).toMatchObject({ rows: [{ s: 8 }], ...doubted("merged over several rows") });
  expect(await ask(freight, "fill down: none")).toMatchObject(exactly(8));
});

it("joins a header of two rows under a merged title", async () => {
  const ask = await workbook({
    S: [
      [{ value: "Sales", columnSpan: 6 }, ...Array(5).fill(null)],
      [
        { value: "Region", rowSpan: 2 },
        { value: "Q1", columnSpan: 2 },
        null,
        { value: "Q2", columnSpan: 2 },
        null,
        null,
      ],
      [null, "Units", "Amount", "Units", "Amount", "Rank"],
      ["North", 1, 10, 2, 20, 4],
    ],
  });
  expect((await ask()).rows).toEqual([
    { region: "North", q1_units: 1, q1_amount: 10, q2_units: 2, q2_amount: 20, rank: 4 },
  ]);
});

it("reads durations as hours, times as times, and zeros that a format adds", async () => {
  const cell = (value, format) => ({ value, format, type: Number });
  const row = (days, zip) => [
    cell(days, "[h]:mm"),
    cell(0.35, "h:mm"),
    cell(zip, "00000"),
    cell(zip, "000\\-000"),
  ];
  const ask = await workbook({
    S: [["worked", "start", "zip", "part"], row(30.5 / 24, 1234), row(60.25, 98765), row(0.25, 7)],
  });
  expect(await ask()).toMatchObject({
    rows: [
      { worked: 30.5, start: "08:24:00", zip: "01234", part: "001-234" },
      { worked: 1446, zip: "98765" },
      { worked: 6 },
    ],
    notes: [expect.stringContaining("read as hours")],
    warnings: [],
  });
});

it("warns of currencies that only the formats tell apart", async () => {
  const money = (format) => ["a", { value: 5, format, type: Number }];
  const ask = await workbook({ S: [head, money("[$€-407] 0.00"), money("$0.00")] });
  expect(await ask(SUM)).toMatchObject(doubted("mixes € and $"));
});

it("takes a formula's stored result, and warns when it has none", async () => {
  const S = [
    [...head, "n"],
    ["a", formula("C2*2"), 1],
    ["b", formula("C3*2"), 2],
  ];
  const stored = (value) => workbook({ S }, { [SHEET]: [/<\/f>/g, `</f><v>${value}</v>`] });
  expect(await (await stored(3))(SUM)).toMatchObject(exactly(6));
  for (const ask of [await workbook({ S }), await stored(0)]) {
    expect(await ask(SUM)).toMatchObject(doubted("saved without their results"));
    expect(await ask("select sum(n) s from t")).toMatchObject(exactly(3));
  }
});

it("knows a total by its formula, calculated or not", async () => {
  const S = [head, ["a", 1], ["b", 2], ["Kokku", formula("SUM(B2:B3)")]];
  for (const result of ["", "<v>3</v>", "<v>0</v>"]) {
    const ask = await workbook({ S }, { [SHEET]: ["</f>", `</f>${result}`] });
    expect(await ask("select count(*) s from t"), result).toMatchObject(exactly(2));
  }
});

it("ignores formatted cells far from the table, and follows the 1904 calendar", async () => {
  const ask = await workbook(
    {
      S: [
        ["name", "day"],
        ["a", { value: 44562, format: "yyyy-mm-dd", type: Number }],
      ],
    },
    {
      [SHEET]: [
        "</sheetData>",
        '<row r="9"><c r="XFD9" s="1"/></row><row r="1048576"><c r="AZ1048576" s="1"/></row></sheetData>',
      ],
      workbook: [/<workbookPr[^>]*>/, '<workbookPr date1904="1"/>'],
    },
  );
  expect((await ask()).rows).toEqual([{ name: "a", day: "2026-01-02" }]);
});
