import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { queryFolder } from "../../src/servers/data/folder.js";
import { createServer } from "../../src/servers/data/server.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

const SUM = "select sum(amount) s from t";

/** Rows are separated by " / ". */
function ask(rows: string, sql = SUM, settings?: string | Buffer) {
  const files = {
    "data/t.csv": rows.replaceAll(" / ", "\n"),
    ...(settings && { "data/t.settings.txt": settings }),
  };
  return queryFolder({ dir: scratch(files) }, { sql }, () => {});
}
const exactly = (s: unknown) => ({ rows: [{ s }], warnings: [] });
const doubted = (words: string) => ({ warnings: [expect.stringContaining(words)] });
const amounts = (...cells: string[]) =>
  `name;amount / ${cells.map((cell, at) => `${"abcdef"[at]};${cell}`).join(" / ")}`;

describe("totals", () => {
  const head = "region,item,amount";
  const [east, west] = ["East,Pens,100 / East,Ink,350", "West,Pens,500 / West,Ink,250"];
  const pairs = "name,amount / Ann,150 / Bo,300 / Cy,750";

  it.each(
    Object.entries({
      "Excel's subtotals": `${head} / ${east} / East Total,,450 / ${west} / West Total,,750 / Grand Total,,1200`,
      "subtotals in a language that no list has": `${head} / ${east} / Kokku,,450 / ${west} / Kokku,,750`,
      "subtotals above their rows": `${head} / All,,1200 / East,,450 / ${east} / West,,750 / ${west}`,
      "two levels": `${head} / ${east} / ,,450 / West,Pens,500 / ,,500 / Abroad,,950 / Home,Ink,250 / ,,250 / Home,,250 / All,,1200`,
      "a pivot table": "name,amount / East,450 / Pens,100 / Ink,350 / West,750 / Pens,750 / Grand Total,1200",
      "totals carried forward": `${head} / ${east} / Carried,,450 / ${head} / West,Pens,500 / Carried,,950 / West,Ink,250 / Total,,1200`,
      "groups under headings": `${head} / East / ${east} / Sum,,450 / West / ${west} / Sum,,750`,
      "a source below the total": `${pairs} / Total,1200 / Source: SAP`,
      "a sum with no label": `${pairs} / ,1200`,
      Gesamtergebnis: `${pairs} / Gesamtergebnis,1200`,
      "a total on top": pairs.replace("Ann", "Total,1200 / Ann"),
      "an average below the total": `${head} / ${east} / ${west} / Total,,1200 / Average,,300`,
      "a label in the column of ids": "id,amount / 1,450 / 2,750 / Total,1200",
      "rounded figures": "name,amount / a,399.99 / b,400.01 / c,400.00 / Total,1200.01",
      "subtotals with a margin":
        "region,amount,margin / East,100.25,10% / East,199.75,12% / East Total,300.00,11% / West,400.10,20% / West,499.90,30% / West Total,900.00,26% / Grand Total,1200.00,22%",
      "a total with an average price":
        "item,amount,price / a,1000.37,5.50 / b,150.21,2.50 / c,49.42,3.00 / Total 2026,1200.00,4.65",
      "subtotals that only repeat their group's name":
        "region,amount / East,100 / East,350 / East Kokku,450 / West,750 / West Kokku,750",
      "a dated total": "date,name,amount / 2026-01-02,Ann,450 / 2026-01-03,Bo,750 / 2026-01-31,Total,1200",
      "a remark below an empty row": `${head} / ${east} / ${west} /  / Printed by Ann,,`,
      "chance sums among the rows": "name,amount / a,100 / b,200 / c,300 / d,600 / Total,1200",
    }),
  )("leaves out %s", async (_, rows) => {
    expect(await ask(rows)).toMatchObject({
      ...exactly(1200),
      notes: expect.arrayContaining([expect.stringContaining("left out")]),
    });
  });

  it.each([
    ["name,amount / a,200 / b,400 / c,600", 1200],
    ["name,amount,note / a,1,x / b,2,y / c,3, / d,4,z", 10],
    ["name,amount,note / Ann,5,x / Total Energies,70, / Bo,9,y", 84],
    ["name,item,amount / Ann,Soap,5 / Bo,Total care,5 / Cy,Soap,7", 17],
    ["day,text,amount,credit / Mon,Rent,900, / Tue,Pay,,2000 / Wed,Food,300,", 1200],
    [
      "date,name,amount / 2026-01-02,Ada,120.50 / 2026-01-03,Bob,75.25 / 2026-01-04,Bob,-75.25 / 2026-01-05,Cy,120.50",
      241,
    ],
    [
      "date,text,amount / 2026-01-02,Card,1234.56 / 2026-01-05,Hotel,800.10 / 2026-01-09,Flight,434.46",
      2469.12,
    ],
    [
      "date,type,ref,amount / 2026-01-02,Invoice,A1,1200.50 / 2026-01-03,Invoice,A2,310.25 / 2026-01-09,Payment,,1510.75 / 2026-02-02,Invoice,A3,88.10 / 2026-02-03,Invoice,A4,412.30 / 2026-02-09,Payment,,500.40",
      4022.3,
    ],
    ["product,amount / Desk,249 / Desk XL,249 / Lamp,39 / Lamp XL,39 / Chair,120", 696],
    ["plan,amount / Basic,49 / Basic Plus,49 / Pro,99 / Pro Plus,99 / Team,200", 496],
    ["product,amount / iPhone,799 / iPad,300 / iPhone Pro,1099 / Mac,1500", 3698],
    ["name,amount / Ann,510 / Bo,320 / Cy,95 / Total Wine,75", 1000],
  ])("takes nothing from %s", async (rows, sum) => {
    expect(await ask(rows)).toMatchObject({ ...exactly(sum), notes: [] });
  });

  it.each([
    [`${pairs} / Total,1300`, 1200, "do not add up"],
    [
      "line,amount / Revenue,125430.50 / Cost of sales,80210.25 / Gross profit,45220.25",
      250861,
      "counted as data",
    ],
    [
      "item,amount,margin / a,1000.37,12% / b,150.21,15% / c,49.42,30% / All regions,1200.00,13%",
      2400,
      "sum of",
    ],
    [
      "item,amount,price / a,1000.37,5.5 / b,150.21,2.5 / c,49.42,3 / All regions,1200.00,4.65",
      2400,
      "sum of",
    ],
    ["date,ref,amount / 2026-01-02,A1,450.25 / 2026-01-03,A2,749.75 / 2026-01-31,,1200", 2400, "sum of"],
    ["name,note,amount / Ann,x,75.25 / Total Wine,,75.25 / Bo,y,310 / Cy,z,11", 471.5, "counted as data"],
    [`${pairs} / Total sales,1201`, 2401, "do not add up"],
    [`${pairs} / Total 2026,1350 / Source: SAP`, 2550, "do not add up"],
    [`${pairs} / Average,400`, 1600, "do not add up"],
    ["region,amount / East,100 / East,350 / East Total,451 / West,500 / West,250", 1651, "do not add up"],
    [`${head} / ${east} / ${west} / Printed by Ann`, 1200, "may be a remark"],
    [
      "name,amount / Ann,160 / Bo,290 / Cy,750 / Kokku,1200",
      2400,
      '"keep rows: Kokku" in data/t.settings.txt',
    ],
    ["name,amount / Ann,500 / Bo,700 / Kokku,1200", 2400, '"skip rows: Kokku"'],
    [`${pairs} / Total,1200 / Largest,750`, 1950, "below the total"],
    [`${head} / ${east} / Kokku,,450 / ${west} / Kokku,,750 / Far,Ink,5 / Kokku,,9`, 1214, "do not add up"],
  ])("warns of %s", async (rows, s, words) => {
    expect(await ask(rows)).toMatchObject({ rows: [{ s }], ...doubted(words) });
  });

  it.each([
    ["task,owner,status / Write plan,Ada,done / Call bank,Bob,open / Book venue,, / Send invites,,", 4],
    ["name,email,amount / Ada,a@example.com,10 / Bob,b@example.com,25 / Carl Smith,,", 3],
  ])("keeps the unfinished last rows of %s", async (rows, count) => {
    expect(await ask(rows, "select count(*) s from t")).toMatchObject({ ...exactly(count), notes: [] });
  });

  it("finds them far down a long file, and none among its gaps", async () => {
    const group = (at) => `G${at},a,${at},x / G${at},b,2, / G${at},c,${at + 2},y / Kokku,,${2 * at + 4},`;
    const rows = Array.from({ length: 1500 }, (_, at) => group(at + 1)).join(" / ");
    expect(await ask(`${head},note / ${rows}`)).toMatchObject(exactly(1500 * 1505));
  });
});

describe("money", () => {
  it.each([
    ["1 000,00 kr", "200,00 kr"],
    ["A$1,000.00", "A$200.00"],
    ["$1,300.00", "$(100.00)", "$-", " $ -   "],
    ["1.300,00 €", "100,00- €", "- €"],
    ["kr. 1.000,-", "kr. 200,50", "kr. -0,50"],
    ["CHF 1’300.–", "CHF-100.00"],
    ["R1 000.00", "R200"],
    ["Rs. 1,00,000.00", "(Rs. 98,800.00)"],
    ["1,300円", "▲100.0円"],
    ["1 000,00 zł", "200,00 PLN"],
    ["١٬٠٠٠٫٠٠ ج.م.", "٢٠٠٫٠٠ ج.م."],
  ])("reads %s and %s", async (...cells) => {
    expect(await ask(amounts(...cells))).toMatchObject({ ...exactly(1200), notes: [] });
  });

  it("keeps codes that start like a currency", async () => {
    const { rows, notes } = await ask("item,room,n / PEN-100,R12,1 / PEN-200,R7,2", "select * from t");
    expect([rows[0], notes]).toEqual([{ item: "PEN-100", room: "R12", n: 1 }, []]);
  });

  it.each([
    [["$5.00", "€7.00"], "mixes $ and €"],
    [["1.5", "2.5", "about 3"], '"about 3" in row 4'],
    [["1.5", "#REF!", "#N/A"], "show an error (2"],
    [["12%", "15"], "only some"],
    [["1.2M", "300k"], 'is text, such as "1.2M"'],
    [["1.234,50", "007"], "is text"],
    [["30:30", "8:15"], "is text"],
    [["10.00 DR", "4.00 CR"], "credit: positive"],
  ])("warns of a sum of %j", async (cells, words) => {
    expect((await ask(amounts(...cells))).warnings[0]).toContain(words);
  });
});

describe("queries", () => {
  const rows =
    "sku,paid,due,weight,day,fee / A1,100,400,2 kg,2026-05-04,1.5 / A2,50,200,12 kg,2026-05-09,n.c. / A3,0,7,1 kg,2026-05-09,2";

  it.each([
    ["select paid / due s from t limit 1", 0.25],
    ["select sum(t.paid)/4 s from t", 37.5],
    ['select "paid" * 2 / 3 > 66.5 s from t limit 1', 1],
    ["with x as (select max(paid) p from t) select p / 8 s from x", 12.5],
    ["select case when 1 then paid end / 8 s from t limit 1", 12.5],
    ["select sum(paid) over () / 4 s from t limit 1", 37.5],
    ["select sum(sku = 'A1') * 3 / count(*) / 1 + sum(sku = 'A1') / (count(*) + 1) s from t", 1.25],
    ["select (strftime('%m', day) + 2) / 3 s from t limit 1", 2],
    ["select due s from t order by due limit 1 offset (select count(paid) / 2 from t)", 200],
    ["select 'a/b' || paid /* / */ s from t limit 1", "a/b100"],
    ["select sum(case when weight = '2 kg' then paid end) s from t", 100],
    ["select sum(iif(weight like '1%', paid, 0)) s from t where day > '2026-01-01'", 50],
    ["select julianday(max(day)) - julianday(min(day)) s from t", 5],
    ["select count(*) s from t", 3],
  ])("answers %s", async (sql, value) => {
    expect(await ask(rows, sql)).toMatchObject(exactly(value));
  });

  const whole = "period,minutes,amount / 202603,135,135 / 202604,120,120";

  it.each([
    ["select minutes / 60 s, minutes % 60 m from t", [2, 2]],
    ["select period / 100 s from t group by 1", [2026]],
    ["select period / 100 as s from t group by s", [2026]],
    ["select sum(amount) / 100 s from t group by (period / 100)", [2.55]],
    ["select cast(minutes / 60 as integer) s from t", [2, 2]],
    ["select minutes / 15 s from t", [9, 8]],
    ["select minutes / 60.0 s from t", [2.25, 2]],
    ["select amount / 60 s from t", [2.25, 2]],
  ])("divides whole numbers in %s", async (sql, values) => {
    expect(await ask(whole, sql)).toMatchObject({ rows: values.map((s) => ({ s })), warnings: [] });
  });

  it("warns of a remainder that is lost", async () => {
    expect(await ask(whole, "select sum(minutes) / 60 s from t")).toMatchObject({
      rows: [{ s: 4 }],
      ...doubted("remainder was dropped"),
    });
  });

  it.each([
    [["900", "1000", "007"], "select max(amount) from t", 1],
    [["900", "120", "007"], "select * from t where amount > 50", 1],
    [["900", "1000", "007"], "select * from t where amount between 50 and 950", 1],
    [["900 kg", "1000 kg"], "select max(amount) from t", 1],
    [["900 kg", "1000 kg"], "select name, amount from t order by 2 desc", 1],
    [["900", "1000", "007"], "select sum(amount), max(cast(amount as real)), max(name) from t", 0],
    [["01234", "90210"], "select * from t order by amount", 0],
  ])("ranks the text %j in %s with %i warnings", async (cells, sql, count) => {
    expect((await ask(amounts(...cells), sql)).warnings).toEqual(
      Array(count).fill(expect.stringContaining("column amount is text")),
    );
  });

  it("warns of the largest of amounts that their heading made codes", async () => {
    const answer = await ask("name,invoice / a,100.50 / b,9.00", "select max(invoice) from t");
    expect(answer).toMatchObject(doubted("column invoice is text"));
  });

  it("gives differences without binary noise", async () => {
    const sql = "select amount - paid s, amount - paid - 0.07 zero, 1.0 / 3 third from t";
    expect((await ask("amount,paid / 12345.67,12345.60", sql)).rows).toEqual([
      { s: 0.07, zero: 0, third: 0.333333333333333 },
    ]);
  });

  it("keeps the names that SQLite gives to expressions, and types cents as REAL", async () => {
    const answer = await ask("a,b / 100.00,400.00", "select a/b, typeof(a) t from t");
    expect(answer.rows).toEqual([{ "a/b": 0.25, t: "real" }]);
  });

  it.each([
    ["select avg(coalesce(t.weight, 0)) from t", "column weight is text"],
    ["select sum(w) from (select weight w from t)", "column weight is text"],
    ["select sku from t where weight > 5", "column weight is text"],
    ["select max(day) - min(day) from t", "julianday"],
    ["select * from t", "column fee"],
  ])("warns of %s", async (sql, words) => {
    expect(await ask(rows, sql)).toMatchObject(doubted(words));
  });
});

describe("headers and separators", () => {
  it("is not misled by a comma in a title", async () => {
    const { rows } = await ask(
      "Refunds, March /  / sku;amount / 007;1.234,50 / 008;10,25",
      "select * from t",
    );
    expect(rows).toEqual([
      { sku: "007", amount: 1234.5 },
      { sku: "008", amount: 10.25 },
    ]);
    expect((await ask("name,tags / Ann,a;b;c / Bo,d;e;f", "select * from t")).columns).toEqual([
      "name",
      "tags",
    ]);
  });

  it.each([
    [
      "Region,Q1,,Q2, / ,Units,Amount,Units,Amount / N,1,5,2,9",
      "region q1_units q1_amount q2_units q2_amount",
    ],
    [
      ",Q1,,Q2, / Region,Units,Amount,Units,Amount / N,1,5,2,9",
      "region q1_units q1_amount q2_units q2_amount",
    ],
    ["Region,Sales, / ,2025,2026 / N,1,5", "region sales_2025 sales_2026"],
    [",Figures, / Region,Units,Amount / N,1,5", "region units amount"],
  ])("names the columns of %s", async (rows, names) => {
    expect(await ask(rows, "select * from t")).toMatchObject({
      columns: names.split(" "),
      rows: [{ region: "N" }],
      notes: [],
    });
  });
});

describe("a file's settings", () => {
  const outline = "region,amount / North,10 / ,25 / ,40 / South,8";

  it.each([
    ["a;amount / x;1.234", "Locale : de_DE", 1234],
    ["a;amount / x;1.234", Buffer.from("\uFEFF# From SAP\r\n“locale：en-US”\r\n", "utf16le"), 1.234],
    ["a~amount / x~5", "separator: ~", 5],
    ["Report,7 / amount,10 / 3,4", "header: 2", 3],
    ["name,amount / Ann,500 / Bo,700 / Kokku,1200", "skip rows: 9, kokku", 1200],
    ["name,amount / Ann,500 / Bo,700 / All,1200", "skip rows: All", 1200],
    ["name,amount / Ann,500 / Bo,700 / Total,1200", "keep rows: all", 2400],
    ["name,amount / Ann,500 / Bo,700 / Total,1200", "keep rows: Total", 2400],
    [amounts("10.00 DR", "4.00 CR"), "credit: positive", -6],
  ])("settles %s with %s", async (rows, settings, sum) => {
    expect(await ask(rows, SUM, settings)).toMatchObject(exactly(sum));
  });

  it("reads the manual's example", async () => {
    const [settings, rows] = [
      ...readFileSync("docs/spreadsheets.md", "utf8").matchAll(/^```\w+\n(.*?)^```/gms),
    ];
    expect(await ask(rows[1], `${SUM} where region = 'North'`, settings[1])).toMatchObject(exactly(3500));
    expect(await ask(rows[1], SUM, settings[1])).toMatchObject(exactly(3900));
  });

  it("fills a column down once asked to", async () => {
    const north = `${SUM} where region = 'North'`;
    expect(await ask(outline, north)).toMatchObject(doubted('"fill down: region"'));
    expect(await ask(outline, north, "fill down: Region")).toMatchObject(exactly(75));
    expect(await ask(outline)).toMatchObject(exactly(83));
  });

  it.each([
    ["\nlocal: de", /line 2 of data\/t.settings.txt .* The settings are locale, separator/],
    ["locale: German", /line 1 .* such as en-US/],
    ["hidden rows: no", /write keep or skip/],
    ["text columns: amuont", /names the column amuont/],
  ])("refuses %j", async (settings, message) => {
    await expect(ask(outline, SUM, settings)).rejects.toThrow(message);
  });
});

it("gives a client warnings, a column's values, and the setting that ends a doubt", async () => {
  const dir = scratch({
    "data/t.csv": "name,status,amount\nAnn,paid,500\nBo,Won't pay,700\nKokku,paid,1200\n",
    "data/u.csv": "name,amount\nAnn,5\nBo,7\nTotal,12\n",
  });
  const { call, close } = await connect(createServer, { dir });
  onTestFinished(close);
  const { meta, output } = await call("query", { sql: SUM });
  expect(meta).toEqual({ "cadre/warnings": output.notes });
  expect(await call("query", { sql: "select * from u" })).toMatchObject({
    meta: undefined,
    output: { rowCount: 2 },
  });

  const schema = await call("schema");
  expect(schema.text).toContain("\n  status: 'paid', 'Won''t pay'\n  amount: 500, 700, 1200, …\n");
  expect(schema.output.tables[0].columns[1]).toMatchObject({
    values: ["paid", "Won't pay"],
    allValues: true,
  });

  const [, line, file] = /the line "(.*?)".* in (\S+)\.$/.exec(output.notes[0]);
  writeFileSync(join(dir, file), line);
  expect(await call("query", { sql: SUM })).toMatchObject({
    meta: undefined,
    output: { rows: [{ s: 1200 }] },
  });
});
