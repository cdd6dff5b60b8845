import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

export type Env = Readonly<Record<string, string | undefined>>;

/** All that a bundled server knows of the world: the organisation's folder and its own variables. */
export interface Workspace {
  dir: string;
  env: Env;
}

export type CreateServer = (workspace: Workspace) => McpServer | Promise<McpServer>;
