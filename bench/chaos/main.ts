// Runs random three-level plans under kills and faults, and checks them against the MCP server's log. Linux only.
import { Command, Option } from "commander";
import { BATCH, type Options, runChaos } from "./chaos.js";
import { atLeast, report } from "./report.js";

const options = new Command("npx tsx bench/chaos/main.ts")
  .option("--trials <n>", "how many trials to run", atLeast(1), 1000)
  .option("--seed <n>", "chooses the plans, faults and decisions", atLeast(0), 1)
  .option("--from <n>", "the number of the first trial", atLeast(0), 0)
  .addOption(
    new Option("--lie <outcome>", "settle untruthfully, to see the checks fail").choices(["done", "retry"]),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Options>();

const started = performance.now();
const { counts, violations } = await runChaos({
  ...options,
  onKept: (dir, { trial, check }) =>
    console.error(`Trial ${trial}, ${check}. Its store and log are in ${dir}`),
  onProgress: (trials, found) => console.error(`${trials} of ${options.trials} trials, ${found} violations`),
});

console.log(`Seed ${options.seed}, ${Math.round((performance.now() - started) / 1000)} s\n`);
report(counts, violations);

if (violations[0]) {
  const { seed, from = 0, trials, lie } = options;
  const { trial } = violations[0];
  const first = trial - ((trial - from) % BATCH);
  const command = `npx tsx bench/chaos/main.ts --seed ${seed}${lie ? ` --lie ${lie}` : ""}`;
  console.log(`Replay trial ${trial} alone: ${command} --from ${trial} --trials 1`);
  console.log(
    `Or with its batch: ${command} --from ${first} --trials ${Math.min(BATCH, from + trials - first)}`,
  );
}
process.exitCode = violations.length > 0 ? 1 : 0;
