import type { Command } from "commander";
import type { Backfill, ScheduleStatus, SlotChoice, Timing } from "../../core/routine.js";
import { action, type Cli } from "../action.js";
import { pairs, wholeNumber } from "../flags.js";
import { note, widthOf } from "../output.js";
import { time } from "../views/words.js";

const openFollower = async (cli: Cli) => (await import("../follower.js")).Follower.open(cli);

async function present(cli: Cli, schedules: ScheduleStatus[]): Promise<void> {
  const { scheduleList } = await import("../views/schedules.js");
  cli.print(schedules, () => scheduleList(schedules, widthOf(process.stdout)));
}

async function list(cli: Cli): Promise<void> {
  const schedules = await (await cli.open()).schedules();
  await present(cli, schedules);
  if (schedules.length === 0)
    note(
      `Nothing is scheduled. To add a schedule: ${cli.command("schedules", "set", "GRAPH", "--cron", "0 8 * * 1")}`,
    );
}

async function set(
  cli: Cli,
  graph: string,
  { input, ...timing }: Timing & { input?: Timing["inputs"] },
): Promise<void> {
  await present(cli, await (await cli.open()).routines.schedule(graph, { ...timing, inputs: input }));
  note(`It runs while a server is up: ${cli.command("serve")}`);
}

async function pause(cli: Cli, graph: string, options: { until?: string }): Promise<void> {
  await present(cli, await (await cli.open(cli.despiteFaults)).routines.pause(graph, options));
  if (cli.hasFaults) note(`The schedules of ${graph} are paused.`);
}

async function resume(cli: Cli, graph: string): Promise<void> {
  await present(cli, await (await cli.open()).routines.resume(graph));
}

async function run(cli: Cli, graph: string, choice: SlotChoice): Promise<void> {
  const follower = await openFollower(cli);
  await follower.conclude(await follower.run(await follower.cadre.routines.job(graph, choice)));
}

async function backfill(cli: Cli, graph: string, range: Backfill): Promise<void> {
  const follower = await openFollower(cli);
  const runs = await follower.cadre.routines.backfill(graph, range, async (job) => {
    note(`The slot of ${time(job.slot?.at ?? "", job.slot?.timezone)}`);
    const ended = await follower.run(job);
    await follower.report(ended);
    return ended;
  });
  if (cli.json) cli.print(runs, "");
  const last = runs.at(-1);
  if (!last) return note("Every slot in that range has had its run.");
  if (last.status !== "succeeded")
    note("The backfill stops here. Once that run has succeeded, give the same command again.");
  process.exitCode = follower.exitStatus(last);
}

export function register(program: Command): void {
  const schedules = program
    .command("schedules")
    .description("list, set, pause, resume, run or backfill schedules");
  const which = [
    "--schedule <number>",
    "which of the graph's schedules, counted from 1",
    wholeNumber(1),
  ] as const;
  schedules
    .command("list", { isDefault: true })
    .description("list the schedules, with their next and latest slots")
    .action(action(list));
  schedules
    .command("set <graph>")
    .description("write a schedule into a graph's file, or change one")
    .requiredOption("--cron <expression>", 'such as "0 8 * * 1"')
    .option("--timezone <zone>", "such as Europe/Berlin")
    .option("--input <name=value>", "an input for its runs; repeat it for more", pairs)
    .option(...which)
    .action(action(set));
  schedules
    .command("pause <graph>")
    .description("start none of a graph's slots until it is resumed")
    .option("--until <date>", "resume by itself on this day, or at this time")
    .action(action(pause));
  schedules.command("resume <graph>").description("end a pause").action(action(resume));
  schedules
    .command("run <graph>")
    .description("run a graph now, with its schedule's inputs")
    .option("--dry-run", "rehearse the next slot, and send nothing")
    .option(...which)
    .action(action(run));
  schedules
    .command("backfill <graph>")
    .description("run the slots of a range of days, in order and once each")
    .requiredOption("--from <date>", "the first day, such as 2027-01-01")
    .option("--to <date>", "the last day (default: today)")
    .option("--force", "also run the slots whose runs may have been pruned")
    .option("--dry-run", "rehearse them, and send nothing")
    .action(action(backfill));
}
