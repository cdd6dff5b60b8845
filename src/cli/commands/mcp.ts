import type { Command } from "commander";
import { action, type Cli } from "../action.js";
import { wholeNumber } from "../flags.js";
import { note } from "../output.js";

interface McpFlags {
  http?: boolean;
  port?: number;
  host?: string;
  allowHost?: string[];
  wait?: number;
}

async function serve(cli: Cli, { http, port, host, allowHost, wait }: McpFlags): Promise<void> {
  const stopped = cli.stopped();
  const cadre = await cli.open();
  // It takes up a run again once its time has come, or a decision has been recorded.
  await cadre.serve({ schedules: false, onProblem: note });
  const options = { waitMs: wait === undefined ? undefined : wait * 1000, onProblem: note };
  if (!http && port === undefined && host === undefined && allowHost === undefined) {
    if (process.stdin.isTTY) note("Waiting for an MCP client on stdin. Add --http to listen on a port.");
    return (await import("../../mcp/stdio.js")).serveOnStdio(
      cadre,
      { ...options, personToken: cli.token },
      stopped,
    );
  }
  const { serveOnHttp } = await import("../../mcp/http.js");
  const variable = cadre.env.CADRE_MCP_TOKEN ? "CADRE_MCP_TOKEN" : "CADRE_TOKEN";
  const token = cadre.env[variable];
  const listener = await serveOnHttp(cadre, { ...options, port, host, token, allowedHosts: allowHost });
  const { url } = listener;
  // A token that the user set is a secret, and stays out of whatever keeps this output.
  const shown = token ? `the value of ${variable}` : `${listener.token} (set CADRE_MCP_TOKEN to keep one)`;
  cli.print({ url, token: token ? undefined : listener.token }, `Serving MCP on ${url}\nToken: ${shown}`);
  await stopped;
  await listener.close();
}

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve the organisation as an MCP server, on stdio or HTTP")
    .option("--http", "serve Streamable HTTP, as do the next three")
    .option("--port <number>", "0 takes a free one (default: 4701)", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen (default: 127.0.0.1)")
    .option("--allow-host <name...>", "other names under which the server is reached")
    .option("--wait <seconds>", "how long a call waits for its run (default: 50)", wholeNumber(0, 86_400))
    .action(action(serve));
}
