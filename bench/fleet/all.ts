// npx tsx bench/fleet/all.ts [survival] [takeover] [scaling], after a build. It starts a PostgreSQL of its own.
import { availableParallelism, loadavg } from "node:os";
import { startPostgres } from "./postgres.js";
import { scaling } from "./scaling.js";
import { survival } from "./survival.js";
import { takeover } from "./takeover.js";

const benchmarks = [
  { run: survival, target: "each run ends rightly or waits on an unknown outcome, and no write is repeated" },
  { run: takeover, target: "a lost worker's run goes on within 10 s" },
  { run: scaling, target: "4 workers finish at least 3.4 times as many runs a second as 1" },
];
const names = process.argv.slice(2);
const chosen = benchmarks.filter(({ run }) => names.length === 0 || names.includes(run.name));
if (chosen.length < names.length) throw new Error("Choose among survival, takeover and scaling.");

console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}`);
const postgres = await startPostgres();
process.once("SIGINT", () => postgres.remove().then(() => process.exit(130)));
try {
  for (const { run, target } of chosen) {
    const { met, lines } = await run(postgres);
    console.log([`\n${run.name}: ${target}: ${met ? "met" : "MISSED"}`, ...lines].join("\n  "));
    if (!met) process.exitCode = 1;
  }
} finally {
  await postgres.remove();
}
