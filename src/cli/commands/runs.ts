import type { Command } from "commander";
import type { Limits } from "../../core/limits.js";
import { action } from "../action.js";
import { limitPairs } from "../flags.js";

export function register(program: Command): void {
  program
    .command("runs")
    .description("list runs, newest first")
    .action(
      action(async (cli) => {
        const runs = await (await cli.open()).runs();
        cli.print(runs, runs.map(({ id, status }) => `${id}  ${status}`).join("\n"));
      }),
    );
  program
    .command("show <run>")
    .description("show a run")
    .action(
      action(async (cli, id: string) => {
        const run = await (await cli.open()).show(id);
        cli.print(run, run.text);
      }),
    );
  program
    .command("resume <run>")
    .description("carry on a run that was interrupted, or that a limit stopped")
    .option("--limit <name=value>", "a new limit; repeat it for more", limitPairs)
    .option("-y, --yes", "allow every call that no rule denies")
    .action(
      action(async (cli, id: string, { limit, yes }: { limit?: Limits; yes?: boolean }) => {
        const { carry } = await import("../carry.js");
        await carry(cli, (cadre, options) => cadre.resume(id, { ...options, limits: limit, yes }));
      }),
    );
}
