import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { starter, succeeded } from "./starter.js";

test("the weekly report goes through all three levels with no model and no approval, in either language", async () => {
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

  const chinese = succeeded(await cadre.run({ graph: "weekly-report", inputs: { language: "zh" } }));
  expect(chinese.text).toContain("销售额: 8805");
  expect(markdownOf(chinese)).toContain("| SKU | 产品 | 库存 | 补货线 | 供应商 | 交货期（天） |");
});

const markdownOf = ({ files }) =>
  readFileSync(
    files.find((file) => file.endsWith(".md")),
    "utf8",
  );
const orders = (...rows: string[]) => ({
  "data/orders.csv": ["date,sku,quantity,amount", ...rows].join("\n"),
});

async function reporter() {
  const { cadre, put } = await starter();
  return async (files) => {
    put(files);
    return markdownOf(succeeded(await cadre.run({ graph: "weekly-report" })));
  };
}

test("it is written for no orders, for a first week, and for exports with other columns and spellings", async () => {
  const reportOn = await reporter();
  expect(await reportOn(orders())).toContain("- **Orders**: 0\n- **Low on stock**: 5");

  const first = await reportOn(orders("2027-03-01,NEW-1,2,50"));
  expect(first).toContain("- **Sales**: 50\n- **On the week before**: –");
  expect(first).toContain("| NEW-1 | 2 | 50 |");

  const own = await reportOn({
    "data/orders.csv": "Name;Date;SKU;Quantity;Amount\n#1;2027-03-01 23:30:00 -0400;007;2;1.050,50 €\n",
    "data/products.csv": "sku,name,quantity,date,stock,reorder_level,price,supplier\n007,Pen,1,,1,5,2,Bo\n",
    "data/suppliers.csv": "name,supplier,stock,lead_time_days\nBo,S1,9,3\n",
  });
  expect(own).toContain("The seven days to 2027-03-01");
  expect(own).toContain("| Pen | 2 | 1050.5 |");
  expect(own).toContain("| 007 | Pen | 1 | 5 | Bo | 3 |");
  expect(own).not.toContain("Check your files");
});

test("orders that cannot be counted are reported, with the cause", async () => {
  const reportOn = await reporter();
  for (const [files, count, cause] of [
    [orders("2027-03-01,A,1,50", "2027-03-01,A,1,5", "soon,A,1,7"), 1, '"soon" in row 4'],
    [orders("2027-03-01,A,1,$50", "2027-03-01,A,1,€5"), 2, "mixes $ and €"],
    [orders("W09/2027,A,1,50"), 1, "could not be read as dates"],
  ]) {
    const report = await reportOn(files);
    expect(report).toContain(`date or amount cannot be read: ${count}\n`);
    expect(report).toContain(cause);
  }
});
