import type { Command } from "commander";
import { action } from "../action.js";

export function register(program: Command): void {
  program
    .command("check")
    .description("check every file, and list agents, skills, graphs and warnings")
    .action(
      action(async (cli) => {
        const cadre = await cli.open();
        const { agents, skills, graphs } = cadre.organisation;
        const { warnings } = await cadre.check();
        const named = (all: object) => Object.keys(all).map((name) => ({ name }));
        cli.print(
          { agents: named(agents), skills: named(skills), graphs: named(graphs), warnings },
          warnings.join("\n"),
        );
      }),
    );
}
