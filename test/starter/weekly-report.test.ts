import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { starter, succeeded } from "./starter.js";

test("the weekly report goes through all three levels with no model and no approval", async () => {
  const { cadre, report } = await starter();
  const events: any[] = [];
  const run = succeeded(
    await cadre.run({ graph: "weekly-report" }, { onEvent: (event) => events.push(event) }),
  );

  expect(run.usage.modelCalls).toBe(0);
  expect(events.map(({ agent }) => agent)).toEqual(
    expect.arrayContaining(["director", "research", "operations", "communications", "report-writer"]),
  );
  // The last ten rows of orders.csv come to 8,805, and the ten before them to 7,076.
  expect(report()).toContain("- **Sales**: 8805\n- **On the week before**: +24.4%\n- **Orders**: 10");
  expect(report()).toContain("The seven days to 2026-12-18");
  expect(report()).toContain("| 2026-12-11 | 7076 |");
  expect(report()).toContain("| WC-301 | HD Webcam | 0 | 20 | Lanqiao Electronics | 21 |");
  expect(report()).toContain("| Wireless Mouse | Keyhaven | 24.5 | 19 | 22.4 |");
  const page = run.files.find((file) => file.endsWith(".html"));
  expect(readFileSync(page, "utf8")).toContain("<svg");
});

test("in Chinese, its headings and figures are Chinese", async () => {
  const { cadre, report } = await starter();
  const run = succeeded(await cadre.run({ graph: "weekly-report", inputs: { language: "zh" } }));
  expect(run.text).toContain("销售额: 8805");
  expect(report()).toContain("| SKU | 产品 | 库存 | 补货线 | 供应商 | 交货期（天） |");
});

test("with no orders yet, the rest of the report is still written", async () => {
  const { cadre, report } = await starter({ files: { "data/orders.csv": "date,sku,quantity,amount\n" } });
  succeeded(await cadre.run({ graph: "weekly-report" }));
  expect(report()).toContain("- **Orders**: 0\n- **Low on stock**: 5");
});

test("a first week of orders has no change to show", async () => {
  const orders = "order_id,date,customer,sku,quantity,amount\n1,2027-03-01,Ada,NEW-1,2,50\n";
  const { cadre, report } = await starter({ files: { "data/orders.csv": orders } });
  succeeded(await cadre.run({ graph: "weekly-report" }));
  expect(report()).toContain("- **Sales**: 50\n- **On the week before**: –");
  expect(report()).toContain("| NEW-1 | 2 | 50 |");
});

test("columns that it does not read make no difference, and an order counts on its own local day", async () => {
  const files = {
    "data/orders.csv": "Name;Date;SKU;Quantity;Amount\n#1;2027-03-01 23:30:00 -0400;007;2;1.050,50 €\n",
    "data/products.csv": "sku,name,quantity,date,stock,reorder_level,price,supplier\n007,Pen,1,,1,5,2,Bo\n",
    "data/suppliers.csv": "name,supplier,stock,lead_time_days\nBo,S1,9,3\n",
  };
  const { cadre, report } = await starter({ files });
  succeeded(await cadre.run({ graph: "weekly-report" }));
  expect(report()).toContain("The seven days to 2027-03-01");
  expect(report()).toContain("| Pen | 2 | 1050.5 |");
  expect(report()).toContain("| 007 | Pen | 1 | 5 | Bo | 3 |");
  expect(report()).not.toContain("Check your files");
});

test.each([
  ["a date that is none", "2027-03-01,A,1,50\n2027-03-01,A,1,5\nsoon,A,1,7", 1, '"soon" in row 4'],
  ["two currencies", "2027-03-01,A,1,$50\n2027-03-01,A,1,€5", 2, "mixes $ and €"],
  ["dates in no known spelling", "W09/2027,A,1,50", 1, "could not be read as dates"],
])("orders with %s are not dropped in silence", async (_, rows, count, cause) => {
  const { cadre, report } = await starter({
    files: { "data/orders.csv": `date,sku,quantity,amount\n${rows}` },
  });
  const run = succeeded(await cadre.run({ graph: "weekly-report" }));
  for (const text of [run.text, report()]) {
    expect(text).toContain(`date or amount cannot be read: ${count}\n`);
    expect(text).toContain(cause);
  }
});
