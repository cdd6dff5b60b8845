import type { Command } from "commander";
import { action, type Cli } from "../action.js";
import { note } from "../output.js";

async function doctor(cli: Cli): Promise<void> {
  const downloads = new Set<string>();
  function onDownload({ name }: { name: string }) {
    if (!downloads.has(name)) note(`Downloading ${name}…`);
    downloads.add(name);
  }
  const [cadre, { checkupView }] = await Promise.all([
    cli.open({ onDownload }),
    import("../views/checkup.js"),
  ]);
  note("Trying each model and server…");
  const checkup = await cadre.doctor({ signal: cli.signal });
  cli.print(checkup, () => checkupView(checkup));
  if (!checkup.ok) process.exitCode = 1;
}

export function register(program: Command): void {
  program.command("doctor").description("try each model, each server and the sandbox").action(action(doctor));
}
