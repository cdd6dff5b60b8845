import type { Command } from "commander";
import { action, type Cli } from "../action.js";
import { wholeNumber } from "../flags.js";
import { note } from "../output.js";

interface ServeFlags {
  port?: number;
  host?: string;
  allowHost?: string[];
  work: boolean;
  concurrency?: number;
}

const STOPPING =
  "Stopping: runs in progress are handed over at their next checkpoint. Ctrl-C again quits now.";

async function serve(cli: Cli, { port, host, allowHost, work, concurrency }: ServeFlags): Promise<void> {
  const stopped = cli.stopped();
  const [cadre, { listen }] = await Promise.all([cli.open(), import("../../http/server.js")]);
  const service = await cadre.serve({ work, concurrency, onProblem: note });
  const listener = await listen(cadre, service, { port, host, allowedHosts: allowHost, onProblem: note });
  const { url } = listener;
  // A token that the user set is a secret, and stays out of whatever keeps this output.
  const token = cadre.env.CADRE_TOKEN ? undefined : listener.token;
  note(
    `Serving ${cadre.dir}. The token is ${token ? "in this link; set CADRE_TOKEN to keep one" : "CADRE_TOKEN"}.`,
  );
  cli.print({ url, token }, token ? `${url}/#token=${token}` : url);
  await stopped;
  note(STOPPING);
  await service.stop();
  await listener.close();
}

async function work(
  cli: Cli,
  { port, host, allowHost, concurrency }: Omit<ServeFlags, "work">,
): Promise<void> {
  const stopped = cli.stopped();
  const cadre = await cli.open();
  const service = await cadre.serve({ schedules: false, concurrency, onProblem: note });
  const options = { port, host, allowedHosts: allowHost, onProblem: note };
  const listener =
    port === undefined
      ? undefined
      : await (await import("../../http/server.js")).listen(cadre, service, options);
  const lines = [`Working on the queued runs of ${cadre.dir}`];
  const token = cadre.env.CADRE_TOKEN ? undefined : listener?.token;
  if (listener) lines.push(`Serving on ${listener.url}`, `Token:   ${token ?? "the value of CADRE_TOKEN"}`);
  cli.print({ pid: process.pid, dir: cadre.dir, url: listener?.url, token }, lines.join("\n"));
  await stopped;
  note(STOPPING);
  await service.stop();
  await listener?.close();
}

export function register(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP API and the console, and run the schedules")
    .option("--port <number>", "0 takes a free one (default: 4700)", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .option("--allow-host <name...>", "other names under which the server is reached")
    .option("--concurrency <number>", "runs at once", wholeNumber(1))
    .option("--no-work", "leave queued runs to workers")
    .action(action(serve));

  program
    .command("worker")
    .description("carry on queued runs, as one of a fleet")
    .option("--port <number>", "also serve HTTP, for /ready and /metrics", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .option("--allow-host <name...>", "other names under which the worker is reached")
    .option("--concurrency <number>", "runs at once", wholeNumber(1))
    .action(action(work));
}
