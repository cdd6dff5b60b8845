import type { Command } from "commander";
import type { TriggerStatus } from "../../core/triggers.js";
import { action, type Cli } from "../action.js";

async function list(cli: Cli): Promise<void> {
  const [cadre, { oneLine, paragraphs, section, time }] = await Promise.all([
    cli.open(),
    import("../views/words.js"),
  ]);
  const viewOf = ({ graph, kind, source, problem, recent }: TriggerStatus) => {
    const events = recent.map(({ at, outcome, summary, runId, error }) =>
      oneLine([time(at), outcome, summary, runId ?? error].filter(Boolean).join(" · "), 400),
    );
    const lines = [...(problem ? [`! ${problem}`] : []), ...(events.length > 0 ? events : ["No event yet."])];
    return section(`${graph}, on ${kind} ${source}`, lines);
  };
  const triggers = await cadre.triggers();
  cli.print(
    triggers,
    paragraphs(...triggers.map(viewOf)) || "No graph has a webhook, file or mail under `on`.",
  );
}

export function register(program: Command): void {
  program
    .command("triggers")
    .description("list the webhook, file and mail triggers, with their latest events")
    .action(action(list));
}
