import type { Command } from "commander";
import { CadreError } from "../../core/errors.js";
import { action, type Cli } from "../action.js";
import { note } from "../output.js";

async function install(cli: Cli, skill: string | undefined, more: { pip?: string[]; npm?: string[] }) {
  if (skill === undefined && (more.pip || more.npm))
    throw new CadreError(
      "invalid_call",
      "Name the skill that these packages are for, before --pip or --npm.",
    );
  const cadre = await cli.open();
  note("Installing into .cadre/packages/ …");
  const installed = await cadre.install(skill, { pip: more.pip, npm: more.npm });
  const lines = installed.map(({ skill, packages }) => `${skill} has ${packages.join(", ")}.`);
  cli.print(installed, lines.join("\n") || "No package is needed.");
}

export function register(program: Command): void {
  program
    .command("install [skill]")
    .description("install the Python and npm packages that skills need")
    .option("--pip <package...>", "Python packages that the skill does not declare")
    .option("--npm <package...>", "npm packages that the skill does not declare")
    .action(action(install));
}
