// Runs the starter company's cases on a real model, for Cadre and for one flat agent, and prints the scores:
//   npx tsx bench/accuracy/main.ts --model local [--max-tokens N] [--calls N] [--trials FILE]
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { copyStarter } from "../../src/cli/init.js";
import { DEFAULT_CASES } from "../../src/eval/cases.js";
import { evaluate } from "../../src/eval/evaluate.js";
import { readCases } from "../../src/eval/read.js";
import type { Trial } from "../../src/eval/score.js";
import { openModels } from "../../src/models/open.js";
import { report } from "./report.js";

const { values: flags } = parseArgs({
  options: {
    model: { type: "string", default: "local" },
    "max-tokens": { type: "string", default: "1024" },
    calls: { type: "string", default: "30" },
    // Each trial is added to this file as it ends, and those that it holds are not run again.
    trials: { type: "string" },
  },
});

function trialsIn(file: string | undefined): Trial[] {
  const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

const dir = mkdtempSync(join(tmpdir(), "cadre-accuracy-"));
// One model for all cases, so that a local one is loaded once.
const entry = { model: flags.model, maxTokens: Number(flags["max-tokens"]) };
const models = openModels({ dir: process.cwd(), env: process.env, models: { default: entry } });
const trials = trialsIn(flags.trials);
try {
  copyStarter(dir);
  const { cases } = readCases(join(dir, DEFAULT_CASES));
  const terms = { dir, models: { default: models.get() }, limits: { modelCalls: Number(flags.calls) } };
  for (const contestant of ["organisation", "flat"] as const) {
    const done = trials.filter((trial) => trial.contestant === contestant).map((trial) => trial.case);
    const only = cases.map(({ name }) => name).filter((name) => !done.includes(name));
    if (only.length === 0) continue;
    for await (const trial of evaluate({ ...terms, only, contestants: [contestant] })) {
      trials.push(trial);
      if (flags.trials) appendFileSync(flags.trials, `${JSON.stringify(trial)}\n`);
      console.error(`${trials.length} of ${2 * cases.length}`);
    }
  }
  console.log(report(trials));
} finally {
  await models.close();
  rmSync(dir, { recursive: true });
}
