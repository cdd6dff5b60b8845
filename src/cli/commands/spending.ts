import type { Command } from "commander";
import type { Spending, SpendingRange } from "../../core/spending.js";
import { action, type Cli } from "../action.js";
import { spending as inWords, paragraphs } from "../views/words.js";

function standing(name: string, period: Omit<Spending["today"], "date">): string {
  const cap =
    period.capUsd === undefined
      ? ""
      : ` The cap is $${period.capUsd}${period.reached ? ", and is reached" : ""}.`;
  return `${name}: ${inWords(period)}.${cap}`;
}

async function spending(cli: Cli, { from, to }: SpendingRange): Promise<void> {
  const [cadre, { table }] = await Promise.all([cli.open(cli.despiteFaults), import("../views/columns.js")]);
  const spent = await cadre.spending({ from, to });
  cli.print(spent, () =>
    paragraphs(
      table(spent.days.map((day) => [day.date, inWords(day)])).join("\n"),
      [standing(`Today (${spent.timezone})`, spent.today), standing("This month", spent.month)].join("\n"),
    ),
  );
}

export function register(program: Command): void {
  program
    .command("spending")
    .description("show what all runs have spent on models, by day")
    .option("--from <day>", "such as 2027-01-31 (default: the first of this month)")
    .option("--to <day>", "(default: today)")
    .action(action(spending));
}
