import { expect, test } from "vitest";
import { starter, succeeded } from "./starter.js";

const GRAPH = `
steps:
  sum:
    agent: operations/sales-clerk
    tool: data.query
    with: { sql: "select count(*) as n, sum(units) as units from scans" }
`;

// bench/million-rows.ts measures time and memory at full size.
test("an employee sums a CSV of more rows than a result can hold", async () => {
  const rows = Array.from({ length: 20_000 }, (_, index) => `S${index},${index % 10}`);
  const files = { "data/scans.csv": `scan,units\n${rows.join("\n")}`, "graphs/sum.yaml": GRAPH };
  const { cadre } = await starter({ files });
  expect(succeeded(await cadre.run({ graph: "sum" })).output.rows).toEqual([{ n: 20_000, units: 90_000 }]);
});
