import { resolve } from "node:path";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { bundledServers } from "./catalog.js";
import { proxyWholeProcess } from "./remote/proxy.js";
import type { Workspace } from "./server.js";

/** Serves one bundled server on this process's stdio, and resolves once the client has closed stdin. */
export async function serveOnStdio(name: string, workspace: Workspace): Promise<void> {
  const entry = Object.hasOwn(bundledServers, name) ? bundledServers[name] : undefined;
  if (!entry) {
    throw new Error(
      `There is no bundled server "${name}". Choose from: ${Object.keys(bundledServers).join(", ")}.`,
    );
  }
  const env = Object.fromEntries(entry.variables.map((variable) => [variable, workspace.env[variable]]));
  await proxyWholeProcess(workspace.env);
  const createServer = await entry.load();
  const server = await createServer({ dir: resolve(workspace.dir), env });
  const hungUp = new Promise((done) => process.stdin.once("end", done).once("close", done));
  await server.connect(new StdioServerTransport());
  await hungUp;
  await server.close();
}
