import type { Command } from "commander";
import type { Job } from "../../core/run.js";
import { action, type Cli } from "../action.js";
import { limitPairs, pairs } from "../flags.js";

export type JobFlags = Omit<Job, "inputs" | "limits"> & { input?: Job["inputs"]; limit?: Job["limits"] };

export const jobOf = ({ input, limit, ...flags }: JobFlags): Job => ({
  ...flags,
  inputs: input,
  limits: limit,
});

/** The flags that `run` and `chat` share. */
export function withJobFlags(command: Command): Command {
  return command
    .option("--agent <name>", "who gets the request (default: the director)")
    .option("--thread <id>", "see the earlier requests and answers of this thread")
    .option("--model <name>", "the model for every agent; `local` needs no key")
    .option("--limit <name=value>", "a limit, such as costUsd=1; repeat it for more", limitPairs)
    .option("-y, --yes", "allow every call that no rule denies");
}

async function requestOf(words: string[]): Promise<string | undefined> {
  if (words.length === 0) return undefined;
  const request = words.join(" ");
  return request === "-" ? (await import("node:stream/consumers")).text(process.stdin) : request;
}

async function run(cli: Cli, words: string[], flags: JobFlags): Promise<void> {
  const request = await requestOf(words);
  const follower = await (await import("../follower.js")).Follower.open(cli);
  await follower.conclude(await follower.run({ ...jobOf(flags), request }));
}

export function register(program: Command): void {
  const command = program
    .command("run [request...]")
    .description("run a request (- reads it from stdin), or a graph")
    .option("--graph <name>", "run this graph from graphs/")
    .option("--input <name=value>", "an input; repeat it for more", pairs);
  withJobFlags(command)
    .option("--skill <name>", "the skill that --agent is to use")
    .option("--id <run>", "the run's id; one that is in use starts no second run")
    .option("--plan-only", "print the plan, and run nothing")
    .action(action(run));
}
