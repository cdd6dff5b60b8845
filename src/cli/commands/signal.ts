import { type Command, InvalidArgumentError } from "commander";
import { parseExact } from "../../core/digits.js";
import type { Json } from "../../core/json.js";
import { action, type Cli } from "../action.js";
import { note } from "../output.js";

/** Commander takes a null for no value, so the value is wrapped. */
function jsonValue(text: string): { value: Json } {
  try {
    return { value: parseExact(text) as Json };
  } catch {
    throw new InvalidArgumentError(`Write JSON, such as '{"amount": 120}' or '"paid"'.`);
  }
}

async function signal(cli: Cli, event: string, key: string, flags: { data?: { value: Json }; id?: string }) {
  const [{ Follower }, { KEPT_DAYS }] = await Promise.all([
    import("../follower.js"),
    import("../../core/signals.js"),
  ]);
  const follower = await Follower.open(cli);
  const receipt = await follower.cadre.signal({ event, key, data: flags.data?.value, id: flags.id });
  const said = {
    delivered: "",
    kept: `Nothing waits for ${event} ${key} yet. The signal is kept for ${KEPT_DAYS} days, for the first step that does.`,
    duplicate: `The signal ${flags.id} has come before, so this one did nothing.`,
  };
  if (receipt.status !== "delivered") return cli.print(receipt, said[receipt.status]);
  note(`The signal was delivered to ${receipt.runs.join(", ")}.`);
  // The signal has done its work whatever becomes of the runs, so they do not set the exit status.
  for (const id of receipt.runs) if (!follower.stoppedBy) await follower.report(await follower.resume(id));
  if (cli.json) cli.print(receipt, "");
}

export function register(program: Command): void {
  program
    .command("signal <event> <key>")
    .description("tell the runs that wait for an event that it has happened")
    .option("--data <json>", "the output of the step that waits", jsonValue)
    .option("--id <id>", "a signal that is sent again with this id does nothing")
    .action(action(signal));
}
