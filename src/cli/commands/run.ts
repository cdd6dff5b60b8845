import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { Command } from "commander";
import { CadreError } from "../../core/errors.js";
import type { Job } from "../../core/run.js";
import { action, type Cli } from "../action.js";
import { limitPairs, pairs, yesFlag } from "../flags.js";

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
    .option("--now <time>", "the time that the run sees, such as 2027-01-04T09:00:00+01:00")
    .option("--limit <name=value>", "a limit, such as costUsd=1; repeat it for more", limitPairs)
    .option(...yesFlag);
}

async function requestOf(words: string[]): Promise<string | undefined> {
  if (words.length === 0) return undefined;
  const request = words.join(" ");
  return request === "-" ? (await import("node:stream/consumers")).text(process.stdin) : request;
}

async function attachment(path: string) {
  const data = await readFile(path, "base64").catch((error) => {
    throw new CadreError(
      "invalid_call",
      `${path} cannot be attached (${error.code}). Give the path of a file.`,
    );
  });
  return { name: basename(path), data };
}

async function run(
  cli: Cli,
  words: string[],
  { attach, ...flags }: JobFlags & { attach?: string[] },
): Promise<void> {
  const request = await requestOf(words);
  const attachments = attach && (await Promise.all(attach.map(attachment)));
  const follower = await (await import("../follower.js")).Follower.open(cli);
  await follower.conclude(await follower.run({ ...jobOf(flags), request, attachments }));
}

export function register(program: Command): void {
  const command = program
    .command("run [request...]")
    .description("run a request (- reads it from stdin), or a graph")
    .option("--graph <name>", "run this graph from graphs/")
    .option("--input <name=value>", "an input; repeat it for more", pairs);
  withJobFlags(command)
    .option(
      "--attach <file>",
      "a file that comes with the request; repeat it for more",
      (file, earlier: string[] = []) => [...earlier, file],
    )
    .option("--skill <name>", "the skill that --agent is to use")
    .option("--id <run>", "the run's id; one that is in use starts no second run")
    .option("--dry-run", "make the reads, and show the writes in place of sending them")
    .option("--plan-only", "print the plan, and run nothing")
    .action(action(run));
}
