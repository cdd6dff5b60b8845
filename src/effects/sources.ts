// The MCP servers behind some tools, as things whose outages a run waits out.
import { reachesServer } from "../core/permissions.js";
import type { Settings } from "../core/settings.js";
import type { ContextWith } from "../journal/context.js";
import { type OutageContext, outlast, type Source } from "../journal/outage.js";

/** The longest name first, since `a.b.c` belongs to the server `a.b` if there is one. */
const serversBehind = ({ servers }: Settings, patterns: readonly string[]): string[] =>
  Object.keys(servers)
    .filter((name) => patterns.some((each) => reachesServer(each, name)))
    .sort((a, b) => b.length - a.length);

function addressOf({ servers }: Settings, name: string): unknown {
  const server = servers[name];
  return server?.transport === "stdio" ? [server.command, server.args, server.env] : server?.url;
}

export function sourceOfTool(settings: Settings, tool: string): Source {
  const [server] = serversBehind(settings, [tool]);
  return server === undefined
    ? { name: `tool ${tool}`, address: null }
    : { name: `server ${server}`, address: addressOf(settings, server) };
}

/**
 * Resolves once the servers behind these tools have listed them. A list is kept, so it is no sign that a server
 * takes calls again, and counts as a source of its own.
 */
export async function awaitServers(ctx: OutageContext & ContextWith<"tools">, patterns: readonly string[]) {
  const { settings, tools } = ctx.run;
  const servers = serversBehind(settings, patterns);
  const list = (server: string) => tools.list([`${server}.*`]);
  // The others start meanwhile. Each one's fault is met again below.
  for (const server of servers.slice(1)) list(server).catch(() => {});
  for (const server of servers) {
    const source = { name: `tool list of ${server}`, address: addressOf(settings, server) };
    await outlast(ctx, source, () => list(server));
  }
}
