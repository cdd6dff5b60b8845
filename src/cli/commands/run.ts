import type { Command } from "commander";
import type { Job } from "../../core/run.js";
import { action } from "../action.js";
import { limitPairs, pairs } from "../flags.js";

type Flags = Job & { input?: Job["inputs"]; limit?: Job["limits"] };

export function register(program: Command): void {
  program
    .command("run [request...]")
    .description("run a request, or a saved graph")
    .option("--graph <name>", "run this graph from graphs/")
    .option("--input <name=value>", "an input; repeat it for more", pairs)
    .option("--agent <name>", "who gets the request (default: the director)")
    .option("--skill <name>", "the skill that --agent is to use")
    .option("--id <run>", "the run's id; one that is in use starts no second run")
    .option("--thread <id>", "see the earlier requests and answers of this thread")
    .option("--model <name>", "the model for every agent; `local` needs no key")
    .option("--limit <name=value>", "a limit, such as costUsd=1; repeat it for more", limitPairs)
    .option("-y, --yes", "allow every call that no rule denies")
    .option("--plan-only", "print the plan, and run nothing")
    .action(
      action(async (cli, words: string[], { input, limit, ...flags }: Flags) => {
        const request = words.length > 0 ? words.join(" ") : undefined;
        const { carry } = await import("../carry.js");
        await carry(cli, (cadre, options) =>
          cadre.run({ ...flags, request, inputs: input, limits: limit }, options),
        );
      }),
    );
}
