import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { bulletList, counted, literal } from "../remote/markdown.js";
import { addTool, type Env } from "../server.js";
import { GitHub, GitHubError } from "./api.js";
import { limit, more, readOnly, repo, since, toIso } from "./fields.js";

const Commit = z.object({
  sha: z.string(),
  message: z.string().describe("Its first line"),
  author: z.string(),
  date: z.string(),
  url: z.string(),
});

const signature = z.object({ name: z.string(), date: z.string() }).partial().nullish();
const CommitJson = z
  .object({
    sha: z.string(),
    html_url: z.string(),
    commit: z.object({ message: z.string(), author: signature, committer: signature }),
  })
  .transform(({ sha, html_url, commit }) => ({
    sha,
    message: commit.message.split(/\r?\n/, 1)[0] ?? "",
    author: commit.author?.name ?? "",
    date: commit.committer?.date ?? commit.author?.date ?? "",
    url: html_url,
  }));

export function addRecentCommits(server: McpServer, env: Env): void {
  addTool(server, "recent_commits", {
    description: "Lists a repository's commits of the last days, newest first.",
    input: z.object({
      days: z.int().min(1).max(3650).default(7),
      since: since.describe("A date, in place of days"),
      branch: z.string().optional(),
      limit,
      repo,
    }),
    output: z.object({ repo: z.string(), since: z.string(), count: z.int(), more, commits: z.array(Commit) }),
    ...readOnly,
    async run(args, { signal }) {
      const github = new GitHub(env, args.repo, signal);
      const since = toIso(args.since || new Date(Date.now() - args.days * 86_400_000).toISOString());
      const { items: commits, more } = await github
        .list("commits", { since, sha: args.branch }, args.limit, z.array(CommitJson))
        .catch(noneIfEmpty);
      const heading = `${counted(commits.length, "commit")} in ${github.repo} since ${since.slice(0, 10)}`;
      const lines = commits.map(({ sha, message, author, date }) => [
        literal(`${sha.slice(0, 7)} ${message} (${author}, ${date.slice(0, 10)})`),
      ]);
      return {
        output: { repo: github.repo, since, count: commits.length, more, commits },
        text: bulletList(`${heading}${more ? ", the newest of more" : ""}.`, lines),
      };
    },
  });
}

/** GitHub answers 409 for a repository that has no commits yet. */
function noneIfEmpty(error: unknown) {
  if (error instanceof GitHubError && error.status === 409) return { items: [], more: false };
  throw error;
}
