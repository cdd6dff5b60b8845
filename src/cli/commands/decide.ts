import { type Command, Option } from "commander";
import { CadreError } from "../../core/errors.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { Decision } from "../../core/run.js";
import { action, type Cli } from "../action.js";
import { jsonObject, rowNumbers } from "../flags.js";
import { note } from "../output.js";

const OUTCOMES = ["done", "retry", "failed"] as const;

type Flags<Own> = Own & { by?: string };

async function decide(cli: Cli, id: string, decision: Decision, by?: string): Promise<void> {
  const { Follower } = await import("../follower.js");
  const follower = await Follower.open(cli, by, decision.action === "reject" ? cli.despiteFaults : {});
  const run = await follower.cadre.decide(id, decision, follower.by);
  if (cli.hasFaults) note("The rejection is recorded. A server that is already up acts on it.");
  await follower.conclude(cli.hasFaults ? run : await follower.resume(run.id));
}

/** A JSON object fills in a form. Anything else is text. */
function answerOf(text: string): Json {
  try {
    return jsonObject(text);
  } catch {
    return text;
  }
}

export function register(program: Command): void {
  const deciding = (usage: string, description: string) =>
    program
      .command(usage)
      .description(description)
      .option("--by <name>", "a name to record as claimed (default: your login)");

  deciding("approve <id>", "let a call, or a batch of calls, be made")
    .option("--args <json>", "arguments to use in place of those shown", jsonObject)
    .option("--except <rows>", "rows of a batch to leave out, such as 3,7,20-25", rowNumbers)
    .action(
      action((cli, id: string, { by, ...edits }: Flags<{ args?: JsonObject; except?: number[] }>) =>
        decide(cli, id, { action: "approve", ...edits }, by),
      ),
    );

  deciding(
    "revise <id> <text...>",
    "say what to change in a call or a batch; it is redrafted, and asks again",
  ).action(
    action((cli, id: string, words: string[], { by }: Flags<object>) =>
      decide(cli, id, { action: "revise", feedback: words.join(" ") }, by),
    ),
  );

  deciding("reject <id>", "refuse a call, or decline a question")
    .option("--reason <text>", "why; the agent is told")
    .action(
      action((cli, id: string, { by, reason }: Flags<{ reason?: string }>) =>
        decide(cli, id, { action: "reject", reason }, by),
      ),
    );

  deciding("answer <id> <text...>", "answer a question; a form takes a JSON object").action(
    action((cli, id: string, words: string[], { by }: Flags<object>) =>
      decide(cli, id, { action: "answer", answer: answerOf(words.join(" ")) }, by),
    ),
  );

  deciding("settle <id>", "say what became of a call whose outcome is unknown")
    .addOption(new Option("--done", "it took effect: go on").conflicts(["retry", "failed"]))
    .addOption(new Option("--retry", "it did not: send it again").conflicts("failed"))
    .option("--failed", "it did not: fail the call")
    .action(
      action((cli, id: string, flags: Flags<Partial<Record<(typeof OUTCOMES)[number], true>>>) => {
        const outcome = OUTCOMES.find((name) => flags[name]);
        if (!outcome)
          throw new CadreError("invalid_call", "Say what became of it: --done, --retry or --failed.");
        return decide(cli, id, { action: "settle", outcome }, flags.by);
      }),
    );
}
