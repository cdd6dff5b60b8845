// npx tsx bench/w1/main.ts [report] [chain] [rows] [trips] [own] [others] [load], after a build. See docs/benchmarks.md.
import { existsSync } from "node:fs";
import { chain, report, rows } from "./cost.js";
import { chosen, printMachine } from "./report.js";
import { load, others, own } from "./speed.js";
import { trips } from "./trips.js";

const tables = chosen({ report, chain, rows, trips, own, others, load });
if (!existsSync(new URL("../rivals/node_modules", import.meta.url))) {
  console.error("Install the rivals first, on Node 22.13 or later: npm ci --prefix bench/rivals");
  process.exit(2);
}
printMachine();
if (!process.env.CREWAI_PYTHON) console.log("CrewAI is left out, as CREWAI_PYTHON is not set.");
for (const table of tables) await table();
