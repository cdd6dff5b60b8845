import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { queryFolder } from "../../src/servers/data/folder.js";
import { layouts, save, sumOf } from "./data-layouts.js";
import { scratch } from "./scratch.js";

const seed = Number(process.env.LAYOUT_SEED ?? 1);
const count = Number(process.env.LAYOUT_COUNT ?? 200);

it("gives the true sums of a table in any layout and locale, or else a warning", async () => {
  const dir = scratch({ "data/readme.txt": "" });
  const outcomes = { right: 0, rightWithWarning: 0, wrongWithWarning: 0 };
  const faults = [];
  for (const layout of fc.sample(layouts, { seed, numRuns: count })) {
    const { name, content } = await save(layout);
    writeFileSync(join(dir, "data", name), content);
    // In a CSV file, nothing says that an empty cell was merged.
    const byRegion = layout.columns.includes("region") && (!layout.merged || layout.format === "xlsx");
    const north = byRegion ? ", total(amount) filter (where region = 'North') north" : "";
    const { rows, warnings } = await queryFolder(
      { dir },
      { sql: `select total(amount) whole${north} from t` },
      () => {},
    );
    rmSync(join(dir, "data", name));

    const is = (figure, sales) => Math.round(figure * 100) === sumOf(sales);
    const right =
      is(rows[0].whole, layout.groups.flat()) && (!byRegion || is(rows[0].north, layout.groups[0]));
    const clean = layout.subtotals === "none" && layout.grand === "none" && !layout.merged;
    if (clean ? warnings.length > 0 || !right : warnings.length === 0 && !right)
      faults.push({ content: name === "t.csv" ? content : JSON.stringify(layout), rows, warnings });
    else outcomes[warnings.length === 0 ? "right" : right ? "rightWithWarning" : "wrongWithWarning"]++;
  }
  if (process.env.LAYOUT_COUNT) console.log(outcomes, `${faults.length} faults`);
  expect(faults).toEqual([]);
  // A reader that warned of everything would keep the rule too.
  expect(outcomes.right).toBeGreaterThan(count * 0.85);
});
