import type { Command } from "commander";
import { action, type Cli } from "../action.js";

async function logout(cli: Cli, server: string): Promise<void> {
  const { was, revoked } = await (await cli.open()).logins.logout(server);
  const rest = revoked
    ? "and its token is revoked"
    : "but its provider revoked nothing. You can do that in its settings";
  cli.print(
    { server, was, revoked },
    was ? `Logged out of ${server}, ${rest}.` : `There was no login to ${server}.`,
  );
}

export function register(program: Command): void {
  program
    .command("login [server]")
    .description("sign in to a remote MCP server, or list the logins")
    .option("--no-browser", "only print the address to open")
    .action(
      action(async (cli, server: string | undefined, { browser }: { browser: boolean }) => {
        const { list, login } = await import("../login.js");
        await (server === undefined ? list(cli) : login(cli, server, browser));
      }),
    );

  program.command("logout <server>").description("forget and revoke a login").action(action(logout));
}
