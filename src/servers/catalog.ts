import type { CreateServer, Env } from "./server.js";

export interface BundledServer {
  description: string;
  /** The only environment variables that the server is given. */
  variables: string[];
  /** Its tools that change something. A planner is told who can write without starting every server. */
  writes?: string[];
  /** Its other tools, so that a misspelt one is found without starting it. */
  reads?: string[];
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
    reads: ["query", "schema"],
    load: async () => (await import("./data/server.js")).createServer,
  },
  files: {
    description: "Reads, writes and searches the workspace's files, and runs allowed commands in a sandbox.",
    variables: ["FILES_COMMANDS"],
    missing: () => [],
    writes: ["write", "edit"],
    reads: ["read", "list", "search", "run"],
    load: async () => (await import("./files/server.js")).createServer,
  },
  knowledge: {
    description: "Searches the documents in data/documents/ by words, by meaning and through a graph.",
    variables: [
      ...["KNOWLEDGE_EMBEDDINGS", "KNOWLEDGE_MODEL"].flatMap((name) => [name, `${name}_URL`, `${name}_KEY`]),
      "KNOWLEDGE_MAX_MB",
      "OPENAI_BASE_URL",
      "OPENAI_API_KEY",
    ],
    missing: () => [],
    writes: ["graph_build"],
    reads: ["search", "index", "graph_estimate", "neighbours", "paths", "communities", "graph_search"],
    load: async () => (await import("./knowledge/server.js")).createServer,
  },
  report: {
    description:
      "Writes reports as HTML, PDF, Word or Excel with tables and charts, and exports CSV and XLSX.",
    variables: ["CADRE_SHARED"],
    missing: () => [],
    writes: ["write", "export"],
    load: async () => (await import("./report/server.js")).createServer,
  },
  mail: {
    description:
      "Sends email with attachments by SMTP, or saves it in outbox/ when no mail server is set. With IMAP, searches and reads email.",
    variables: [
      ...["HOST", "PORT", "USER", "PASS", "FROM", "SECURITY"].map((name) => `SMTP_${name}`),
      ...["HOST", "PORT", "USER", "PASS", "SECURITY"].map((name) => `IMAP_${name}`),
      ...["URL", "CLIENT_ID", "CLIENT_SECRET", "REFRESH_TOKEN", "SCOPE"].map((name) => `MAIL_OAUTH_${name}`),
    ],
    missing: () => [],
    writes: ["send"],
    reads: ["search", "read", "status"],
    load: async () => (await import("./mail/server.js")).createServer,
  },
  news: {
    description: "Searches the news through Serper, and reads the RSS and Atom feeds that you list.",
    variables: ["SERPER_API_KEY", "SERPER_API_URL", "NEWS_FEEDS"],
    missing: (env) => (env.NEWS_FEEDS?.trim() ? [] : unset(env, "SERPER_API_KEY")),
    reads: ["search", "feeds"],
    load: async () => (await import("./news/server.js")).createServer,
  },
  web: {
    description: "Fetches a web page as text.",
    variables: ["WEB_ALLOW_PRIVATE"],
    missing: () => [],
    reads: ["fetch"],
    load: async () => (await import("./web/server.js")).createServer,
  },
  weather: {
    description: "Current conditions from WeatherAPI.",
    variables: ["WEATHERAPI_KEY", "WEATHERAPI_URL"],
    missing: (env) => unset(env, "WEATHERAPI_KEY"),
    reads: ["current"],
    load: async () => (await import("./weather/server.js")).createServer,
  },
  time: {
    description: "The date and time, in a zone and a format.",
    variables: ["TZ"],
    missing: () => [],
    reads: ["now"],
    load: async () => (await import("./time/server.js")).createServer,
  },
  github: {
    description: "Searches, lists, creates, comments on and closes GitHub issues, and lists recent commits.",
    variables: ["GITHUB_TOKEN", "GITHUB_REPO", "GITHUB_API_URL"],
    missing: (env) => unset(env, "GITHUB_TOKEN"),
    writes: ["create_issue", "comment", "close_issue"],
    reads: ["list_issues", "search_issues", "get_issue", "recent_commits"],
    load: async () => (await import("./github/server.js")).createServer,
  },
  slack: {
    description: "Posts to a Slack incoming webhook.",
    variables: ["SLACK_WEBHOOK_URL"],
    missing: (env) => unset(env, "SLACK_WEBHOOK_URL"),
    writes: ["post"],
    load: async () => (await import("./slack/server.js")).createServer,
  },
};

function unset(env: Env, variable: string): string[] {
  return env[variable]?.trim() ? [] : [variable];
}
