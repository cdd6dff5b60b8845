import { Console } from "node:console";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Cadre } from "../api.js";
import { createServer, type McpOptions } from "./server.js";

/** Serves on this process's stdio, until the client hangs up or `stopped` resolves. */
export async function serveOnStdio(
  cadre: Cadre,
  options: McpOptions,
  stopped: Promise<unknown>,
): Promise<void> {
  // A user's own graph runs in this process, and a line that it logs would break the protocol.
  Object.assign(console, new Console(process.stderr));
  const server = createServer(cadre, options);
  const hungUp = new Promise((done) => process.stdin.once("end", done).once("close", done));
  await server.connect(new StdioServerTransport());
  await Promise.race([hungUp, stopped]);
  await server.close();
}
