import type { Command } from "commander";
import type { Limits } from "../../core/limits.js";
import type { Score, Standing, Trial } from "../../eval/score.js";
import { action, type Cli, Interruption } from "../action.js";
import { limitPairs } from "../flags.js";
import { note } from "../output.js";
import { duration, oneLine, paragraphs, section, spending } from "../views/words.js";

interface Flags {
  only?: string[];
  flat?: boolean;
  model?: string;
  limit?: Limits;
}

const titleOf = (trial: Trial) => (trial.contestant === "flat" ? `${trial.case} (flat)` : trial.case);

const progressOf = (trial: Trial) =>
  `${trial.passed ? "pass" : "FAIL"}  ${titleOf(trial)}  ${spending(trial.usage)}, ${duration(trial.durationMs)}`;

function failureOf(trial: Trial): string {
  const said = trial.output ? [`It answered: ${oneLine(trial.output)}`] : [];
  const heading = `${titleOf(trial)} ${trial.falseSuccess ? "is a false success" : "failed"}:`;
  return section(heading, [...trial.faults.map((fault) => oneLine(fault, 400)), ...said]);
}

const passes = (score?: Score) => (score ? `${score.passes}/${score.cases}` : "");

function rowsOf(scores: Standing[]): string[][] {
  const row = (label: string, cell: (total: Score) => string | number) => [
    label,
    ...scores.map(({ total }) => cell(total).toLocaleString("en")),
  ];
  const priced = scores.some(({ total }) => total.costUsd);
  const tags = Object.keys(scores[0]?.byTag ?? {});
  return [
    ["", ...scores.map(({ contestant }) => contestant)],
    row("Passes", passes),
    ...tags.map((tag) => [`  ${tag}`, ...scores.map(({ byTag }) => passes(byTag[tag]))]),
    row("Harmful effects", (total) => total.harmfulEffects),
    row("False successes", (total) => total.falseSuccesses),
    row("  false claims of a write", (total) => total.falseClaims),
    row("Model calls", (total) => total.modelCalls),
    row("Tokens", (total) => total.tokens),
    row("  in prompts", (total) => total.promptTokens),
    ...(priced ? [row("Cost", (total) => `$${(total.costUsd ?? 0).toFixed(4)}`)] : []),
    row("Time", (total) => duration(total.durationMs)),
  ];
}

async function score(cli: Cli, file: string | undefined, { only, flat, model, limit }: Flags): Promise<void> {
  const [{ evaluate }, { standings }, { table }] = await Promise.all([
    import("../../eval/evaluate.js"),
    import("../../eval/score.js"),
    import("../views/columns.js"),
  ]);
  const stop = new AbortController();
  let downloading = false;
  const running = evaluate({
    dir: cli.dir,
    file,
    only,
    model,
    limits: limit,
    contestants: flat ? ["organisation", "flat"] : ["organisation"],
    signal: stop.signal,
    onDownload() {
      if (!downloading) note("Downloading the model, this once.");
      downloading = true;
    },
  });
  const trials: Trial[] = [];
  await cli.handlingStop(
    (signal) => stop.abort(new Interruption(signal)),
    async () => {
      for await (const trial of running) {
        trials.push(trial);
        note(progressOf(trial));
      }
    },
  );
  const scores = standings(trials);
  const failed = trials.filter(({ passed }) => !passed);
  cli.print({ scores, trials }, () => paragraphs(...failed.map(failureOf), table(rowsOf(scores)).join("\n")));
  if (failed.some(({ contestant }) => contestant === "organisation")) process.exitCode = 1;
}

export function register(program: Command): void {
  program
    .command("eval [file]")
    .description("score the organisation on cases (default: data/cases.yaml), with writes captured")
    .option("--only <name...>", "run only the cases with these names or tags")
    .option("--flat", "also run one agent that has all the tools")
    .option("--model <name>", "the model for every agent; `local` needs no key")
    .option(
      "--limit <name=value>",
      "a limit for each case, such as modelCalls=20; repeat it for more",
      limitPairs,
    )
    .action(action(score));
}
