import { type Command, Option } from "commander";
import type { Cadre } from "../../api.js";
import { isCadreError } from "../../core/errors.js";
import type { Limits } from "../../core/limits.js";
import type { SaveOptions } from "../../core/routine.js";
import type { Run, RunSummary } from "../../core/run.js";
import { RUN_STATUSES } from "../../core/statuses.js";
import type { RunFilter } from "../../core/store.js";
import { action, type Cli } from "../action.js";
import { limitPairs, wholeNumber, yesFlag } from "../flags.js";
import { note, widthOf } from "../output.js";
import { count, paragraphs, section } from "../views/words.js";

const PAGE = 50;
const ALL = 1e9;

const openFollower = async (cli: Cli) => (await import("../follower.js")).Follower.open(cli);

/** Each run as `show` prints it, apart from any that has just been pruned. */
async function inFull(cadre: Cadre, summaries: RunSummary[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const { id } of summaries) {
    try {
      runs.push(await cadre.show(id));
    } catch (error) {
      if (!isCadreError(error) || error.code !== "not_found") throw error;
    }
  }
  return runs;
}

async function list(cli: Cli, { limit: given, ...filter }: RunFilter): Promise<void> {
  // A script would not see the note that says that the list goes on.
  const limit = given ?? (cli.json ? ALL : PAGE);
  const [cadre, { runList }] = await Promise.all([cli.open(cli.despiteFaults), import("../views/runs.js")]);
  const found = await cadre.runs({ ...filter, limit: limit + 1 });
  const runs = found.slice(0, limit);
  const table = () => (runs.length > 0 ? runList(runs, widthOf(process.stdout)) : "");
  cli.print(cli.json ? await inFull(cadre, runs) : runs, table);
  if (runs.length === 0) note(Object.keys(filter).length > 0 ? "No run matches." : "There are no runs yet.");
  if (found.length > limit)
    note(`There are older runs: add --before ${runs.at(-1)?.id}, or a higher --limit.`);
}

async function show(cli: Cli, id: string): Promise<void> {
  const cadre = await cli.open(cli.despiteFaults);
  const run = await cadre.show(id);
  if (cli.json) return cli.print(run, "");
  const [{ runDetails }, { treeOf }] = await Promise.all([
    import("../views/runs.js"),
    import("../history.js"),
  ]);
  cli.print(run, runDetails(cli, run, await treeOf(cadre, id), widthOf(process.stdout)));
}

async function resume(
  cli: Cli,
  id: string,
  { limit, yes }: { limit?: Limits; yes?: boolean },
): Promise<void> {
  const follower = await openFollower(cli);
  await follower.conclude(await follower.resume(id, { limits: limit, yes }));
}

async function cancel(cli: Cli, id: string): Promise<void> {
  const run = await (await cli.open(cli.despiteFaults)).cancel(id);
  cli.print(run, (await import("../views/ending.js")).headline(run));
  if (run.status === "running") note("Its process has been asked to stop, and has not done so yet.");
  else if (run.status !== "cancelled") note("It had ended already.");
}

async function rerun(
  cli: Cli,
  id: string,
  { yes, ...flags }: { from?: string; id?: string; yes?: boolean },
): Promise<void> {
  const follower = await openFollower(cli);
  const queued = await follower.cadre.rerun(id, { ...flags, ...follower.starter });
  await follower.conclude(await follower.resume(queued.id, { yes }));
}

async function save(cli: Cli, id: string, name: string, flags: Omit<SaveOptions, "name">): Promise<void> {
  const rehearse = flags.rehearse ?? (flags.compile || "ifFree");
  const saved = await (await cli.open()).save(id, { ...flags, name, rehearse });
  const { comparison } = await import("../views/schedules.js");
  const rehearsing = flags.cron ? ["schedules", "run", name] : ["run", "--graph", name];
  const timing = (["cron", "timezone"] as const).flatMap((flag) =>
    flags[flag] ? [`--${flag}`, flags[flag]] : [],
  );
  const scheduled = flags.cron ? [`${cli.command("serve")}  # keeps the schedule`] : [];
  cli.print(
    saved,
    paragraphs(
      `Saved ${saved.path}`,
      section("These values are used every time:", saved.frozen),
      section("These steps still call a model:", saved.modelSteps) || "It calls no model.",
      saved.modelSteps.length > 0 &&
        !flags.compile &&
        `To have a model turn tasks into steps: ${cli.command("save", id, name, "--compile", "--force", ...timing)}`,
      comparison(saved, flags.timezone) ?? `To rehearse it: ${cli.command(...rehearsing, "--dry-run")}`,
      section(
        "Warnings",
        saved.warnings.map((warning) => `! ${warning}`),
      ),
      section("To run it:", [cli.command("run", "--graph", name), ...scheduled]),
    ),
  );
}

async function prune(cli: Cli, policy: { olderThan?: string; keep?: number }): Promise<void> {
  const pruned = await (await cli.open()).prune(policy);
  cli.print({ pruned }, `Deleted ${count(pruned, "run")}.`);
}

export function register(program: Command): void {
  program
    .command("runs")
    .description("list runs, newest first")
    .addOption(new Option("--status <status>", "only those with this status").choices(RUN_STATUSES))
    .option("--graph <name>", "only those of this graph")
    .option("--thread <id>", "only those of this thread")
    .option("--before <run>", "only those older than this run")
    .option("--limit <number>", `how many (default: ${PAGE}, or all with --json)`, wholeNumber(1))
    .action(action(list));

  program.command("show <run>").description("show a run, and what it waits for").action(action(show));

  program
    .command("resume <run>")
    .description("carry on a run that was stopped or cut off")
    .option("--limit <name=value>", "a new limit; repeat it for more", limitPairs)
    .option(...yesFlag)
    .action(action(resume));

  program.command("cancel <run>").description("stop a run, whichever process has it").action(action(cancel));

  program
    .command("rerun <run>")
    .description("run again, keeping the steps that still hold")
    .option("--from <step>", "the step to do again, such as stock/table (default: what failed)")
    .option("--id <run>", "the new run's id")
    .option(...yesFlag)
    .action(action(rerun));

  program
    .command("save <run> <name>")
    .description("write a finished run to graphs/<name>.yaml")
    .option("--cron <expression>", 'a schedule, such as "0 8 * * 1"')
    .option("--timezone <zone>", "the schedule's zone, such as Europe/Berlin")
    .option("--compile", "have a model turn tasks into steps, which code then proves")
    .option("--rehearse", "rehearse the next slot, even if that calls a model")
    .option("--no-rehearse", "do not rehearse it")
    .option("--force", "replace a graph of that name")
    .action(action(save));

  program
    .command("prune")
    .description("delete old runs that have ended")
    .option("--older-than <duration>", "such as 12h or 7d (default: 30d)")
    .option("--keep <number>", "keep this many of the newest, whatever their age", wholeNumber(0))
    .action(action(prune));
}
