// Runs the starter company's cases on a real model, for the hierarchy and for one flat agent, and prints
// the scores. `npx tsx bench/accuracy/main.ts --help` lists the flags.
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { InvalidArgumentError, Option, program } from "commander";
import { copyStarter } from "../../src/cli/init.js";
import { isCadreError } from "../../src/core/errors.js";
import { type Case, DEFAULT_CASES } from "../../src/eval/cases.js";
import { prepare } from "../../src/eval/evaluate.js";
import { readCases, select } from "../../src/eval/read.js";
import type { Contestant, Trial } from "../../src/eval/score.js";
import { openModels } from "../../src/models/open.js";
import { report } from "./report.js";
import { openTranscript } from "./transcript.js";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

const flags = program
  .option("--model <name>", "OPENAI_BASE_URL, or the provider's variables, say where it is", "local")
  .option("--only <name...>", "the cases with these names or tags")
  .option("--skip <name...>", "leave out the cases with these names or tags")
  .addOption(new Option("--side <side>", "who runs").choices(["hierarchy", "flat", "both"]).default("both"))
  .option("--trials <file>", "add each trial to this file as it ends, and run none that it already holds")
  .option("--transcripts <folder>", "write each trial's model requests and replies here")
  .option("--report", "print the tables for --trials, and run nothing")
  .option("--jobs <n>", "cases at once", count, 1)
  .option("--calls <n>", "model calls in a case", count, 30)
  .option("--max-tokens <n>", "tokens in a reply", count, 1024)
  .option("--context <n>", "tokens in the model's context", count)
  .option("--temperature <n>", "by default the endpoint's own", Number)
  .option("--timeout <duration>", "for one model call", "30m")
  .parse()
  .opts();

const SIDES: Record<string, Contestant[]> = {
  hierarchy: ["organisation"],
  flat: ["flat"],
  both: ["organisation", "flat"],
};

const isSetAside = ({ tags }: Case) => tags.some((tag) => tag.endsWith("set-aside"));

function trialsIn(file: string | undefined): Trial[] {
  const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

function progressOf(given: Case, { passed, contestant, usage, durationMs, faults }: Trial): string {
  const spent = `${usage.modelCalls} calls, ${usage.inputTokens} prompt tokens, ${Math.round(durationMs / 1000)} s`;
  const reasons = isSetAside(given) ? [] : faults.map((fault) => `\n    ${fault}`);
  return `${passed ? "pass" : "FAIL"}  ${given.name} (${contestant})  ${spent}${reasons.join("")}`;
}

/** Runs the work, and adds each trial to `trials`. Ctrl-C loses only the trials under way. */
async function runAll(work: [Case, Contestant][], trials: Trial[]): Promise<void> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());
  const { model: name, maxTokens, context: contextTokens, temperature, timeout } = flags;
  // One model for all cases, so that a local one is loaded once.
  const entry = { model: name, maxTokens, contextTokens, temperature, timeout };
  const models = openModels({ dir: process.cwd(), env: process.env, models: { default: entry } });
  const dir = mkdtempSync(join(tmpdir(), "cadre-accuracy-"));
  try {
    copyStarter(dir);
    const model = models.get();
    // A slow model must not fail a case by the time that it takes.
    const limits = { modelCalls: flags.calls, duration: "1d" };
    const evaluation = await prepare({ dir, models: { default: model }, limits, signal: stop.signal });
    const queue = work.entries();
    async function worker() {
      for (const [index, [given, contestant]] of queue) {
        const folder = flags.transcripts && join(flags.transcripts, isSetAside(given) ? "set-aside" : "");
        const transcript =
          folder && openTranscript(join(folder, `${given.name}.${contestant}`), given, model);
        const trial = await evaluation.run(given, contestant, {
          models: { default: transcript?.model ?? model },
        });
        // An endpoint that is away says nothing of the model, so the case is left to be run again.
        if (trial.error?.code === "model_unavailable") throw new Error(trial.error.message);
        if (flags.trials) appendFileSync(flags.trials, `${JSON.stringify(trial)}\n`);
        trials.push(trial);
        transcript?.conclude(trial);
        console.error(`${index + 1}/${work.length}  ${progressOf(given, trial)}`);
      }
    }
    for (const ended of await Promise.allSettled(Array.from({ length: flags.jobs }, worker))) {
      if (ended.status === "fulfilled") continue;
      console.error(`A trial was not kept: ${ended.reason.message}`);
      process.exitCode = 1;
    }
  } finally {
    await models.close();
    rmSync(dir, { recursive: true });
  }
}

try {
  const { cases } = readCases(fileURLToPath(new URL(`../../${DEFAULT_CASES}`, import.meta.url)));
  const skipped = flags.skip ? select(cases, flags.skip) : [];
  const chosen = select(cases, flags.only).filter((one) => !skipped.includes(one));
  if (flags.report && !existsSync(flags.trials ?? "")) program.error("--report needs a file of --trials.");
  const trials = trialsIn(flags.trials);
  // One side's cases run together, since their prompts begin alike and a server can cache that part.
  const work = SIDES[flags.side].flatMap((side) =>
    chosen
      .filter(({ name }) => !trials.some((trial) => trial.case === name && trial.contestant === side))
      .map((one): [Case, Contestant] => [one, side]),
  );
  if (!flags.report && work.length > 0) {
    if (flags.trials) mkdirSync(dirname(flags.trials), { recursive: true });
    await runAll(work, trials);
  }
  const shown = trials.filter((trial) => chosen.some(({ name }) => name === trial.case));
  console.log(report(shown, cases));
} catch (error) {
  if (!isCadreError(error)) throw error;
  program.error(error.message);
}
