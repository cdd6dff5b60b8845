// Peak memory and time for the data server to query a CSV file of 100,000 and of 1,000,000 rows. Linux only.
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const MAIN = fileURLToPath(new URL("../dist/servers/main.js", import.meta.url));
const LIMIT_MB = 500;
const REGIONS = ["Europe", "Americas", "Asia-Pacific", "Africa"];

/** Returns the sum of the amounts in cents, to check the answer against. */
function writeOrders(path: string, rows: number): number {
  let total = 0;
  appendFileSync(path, "order_id,date,customer,sku,quantity,amount,region\n");
  for (let start = 0; start < rows; start += 10_000) {
    const lines = Array.from({ length: 10_000 }, (_, offset) => {
      const n = start + offset;
      const cents = 100 + ((n * 7919) % 250_000);
      const date = new Date(Date.UTC(2025, 0, 1 + (n % 700))).toISOString().slice(0, 10);
      total += cents;
      return `${n + 1},${date},Customer ${n % 50_000},KB-${n % 900},${1 + (n % 20)},${(cents / 100).toFixed(2)},${REGIONS[n % 4]}\n`;
    });
    appendFileSync(path, lines.join(""));
  }
  return total;
}

/** The kernel's high-water marks of a process and its descendants, added up. */
function peakMb(pid: number): number {
  const own = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024e-6;
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  return [...children].reduce((sum, child) => sum + peakMb(Number(child)), own);
}

async function measure(rows: number) {
  const dir = mkdtempSync(join(tmpdir(), "cadre-rows-"));
  const file = join(dir, "data", "orders.csv");
  const transport = new StdioClientTransport({ command: process.execPath, args: [MAIN, "data", dir] });
  const client = new Client({ name: "bench", version: "1" });
  try {
    mkdirSync(join(dir, "data"));
    const cents = writeOrders(file, rows);
    await client.connect(transport);
    const seconds = async (sql: string, check: (found: Record<string, number>[]) => boolean) => {
      const start = performance.now();
      const reply = await client.callTool({ name: "query", arguments: { sql } }, undefined, {
        timeout: 600_000,
      });
      const answer = reply.structuredContent as { rows: Record<string, number>[] } | undefined;
      if (!answer || !check(answer.rows))
        throw new Error(`Wrong answer to ${sql}: ${JSON.stringify(reply).slice(0, 300)}`);
      return Number(((performance.now() - start) / 1000).toFixed(2));
    };
    const total = "select count(*) n, round(sum(amount) * 100) cents from orders";
    const adds = ([row]: Record<string, number>[]) => row?.n === rows && row.cents === cents;
    return {
      rows,
      fileMb: Math.round(statSync(file).size / 1e6),
      firstSumS: await seconds(total, adds),
      laterSumS: await seconds(total, adds),
      groupS: await seconds(
        "select customer, sum(amount) from orders group by 1 order by 2 desc limit 10",
        (found) => found.length === 10,
      ),
      selectAllS: await seconds("select * from orders", (found) => found.length === 10_000),
      peakMb: Math.round(peakMb(transport.pid ?? 0)),
    };
  } finally {
    await client.close();
    rmSync(dir, { recursive: true });
  }
}

const [small, large] = [await measure(100_000), await measure(1_000_000)];
console.table([small, large]);
const ratio = (key: "firstSumS" | "peakMb") => (large[key] / small[key]).toFixed(1);
console.log(
  `Ten times the rows take ${ratio("firstSumS")} times as long and ${ratio("peakMb")} times the memory.`,
);
if (large.peakMb >= LIMIT_MB) throw new Error(`The peak is over ${LIMIT_MB} MB.`);
