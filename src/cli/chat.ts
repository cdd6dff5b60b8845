import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { messageOf } from "../core/errors.js";
import type { Job, Run } from "../core/run.js";
import { type Cli, exitStatusOf } from "./action.js";
import { Follower } from "./follower.js";
import { note } from "./output.js";
import { requestFor } from "./shortcuts.js";

const LEAVE = /^\/?(exit|quit)$/i;

/** One message from the terminal, which is let go of afterwards: a run may need it to ask. */
function typedMessage(history: string[]): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt: "\n> ", history });
  const lines: string[] = [];
  reader.on("line", (line) => {
    // Pasted lines come all at once, and are one message.
    if (lines.push(line) === 1) setImmediate(() => reader.close());
  });
  reader.on("SIGINT", () => {
    process.exitCode = exitStatusOf("SIGINT");
    reader.close();
  });
  reader.prompt();
  return new Promise((resolve) => {
    reader.on("close", () => {
      process.stderr.write("\n");
      resolve(lines.length > 0 ? [...lines, reader.line].join("\n") : undefined);
    });
  });
}

async function* messages(): AsyncGenerator<string> {
  if (!process.stdin.isTTY) return yield* createInterface({ input: process.stdin });
  const history: string[] = [];
  for (let typed = await typedMessage(history); typed !== undefined; typed = await typedMessage(history))
    yield typed;
}

/** Each message is a run in one thread. On a pipe, the first run that does not succeed gives the exit status. */
export async function chat(cli: Cli, job: Job): Promise<void> {
  const follower = await Follower.open(cli);
  const { thread = `chat-${randomBytes(4).toString("hex")}`, agent = follower.cadre.organisation.director } =
    job;
  const attended = process.stdin.isTTY;
  if (attended)
    note(`You are talking with ${agent}. Ctrl-C cancels a run, and Ctrl-D leaves. / lists servers' prompts.`);
  const runs: Run[] = [];
  for await (const message of messages()) {
    if (LEAVE.test(message.trim())) break;
    const request = await requestFor(follower.cadre.prompts, message.trim()).catch((error) => {
      note(messageOf(error));
      if (!attended) process.exitCode ||= 2;
    });
    if (!request) continue;
    const run = await follower.run({ ...job, thread, request });
    runs.push(run);
    await follower.report(run);
    if (!attended) process.exitCode ||= follower.exitStatus(run);
    const { stoppedBy } = follower;
    if (stoppedBy && !(attended && stoppedBy === "SIGINT")) {
      process.exitCode = exitStatusOf(stoppedBy);
      break;
    }
  }
  cli.print(runs, "");
  const who = job.agent === undefined ? [] : ["--agent", job.agent];
  if (runs.length > 0) note(`To go on with this chat: ${cli.command("chat", "--thread", thread, ...who)}`);
}
