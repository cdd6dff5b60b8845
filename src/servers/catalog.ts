import type { CreateServer, Env } from "./server.js";

export interface BundledServer {
  description: string;
  /** The only environment variables that the server is given. */
  variables: string[];
  /** The variables to set before the server is usable. */
  missing(env: Env): string[];
  load(): Promise<CreateServer>;
}

/** Every command imports this list, so a server's code is loaded only by `load`. */
export const bundledServers: Record<string, BundledServer> = {
  data: {
    description: "Read-only SQL over the CSV, XLSX and SQLite files in data/, and over PostgreSQL.",
    variables: ["DATA_DATABASE_URL", "DATA_LOCALE"],
    missing: () => [],
    load: async () => (await import("./data/server.js")).createServer,
  },
  files: {
    description: "Reads, writes and searches the workspace's files, and runs allowed commands in a sandbox.",
    variables: ["FILES_COMMANDS"],
    missing: () => [],
    load: async () => (await import("./files/server.js")).createServer,
  },
  report: {
    description: "Writes reports as Markdown and HTML with tables and charts, and exports CSV and XLSX.",
    variables: [],
    missing: () => [],
    load: async () => (await import("./report/server.js")).createServer,
  },
};
