import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { addTool, type Env } from "../server.js";
import { GitHub } from "./api.js";
import { limit, more, number, readOnly, repo, since, toIso } from "./fields.js";
import { Comment, CommentJson, headline, Issue, IssueJson, IssuePageJson, listIssues } from "./issue.js";

const labels = z.array(z.string()).default([]).describe("Labels that must all be present, such as bug");
const state = z.enum(["open", "closed", "all"]).default("open");
const Issues = z.object({ repo: z.string(), count: z.int(), more, issues: z.array(Issue) });

export function addListIssues(server: McpServer, env: Env): void {
  addTool(server, "list_issues", {
    description: "Lists and counts a repository's issues, newest first, without pull requests.",
    input: z.object({
      state,
      labels,
      since: since.describe("Only those updated since this date"),
      limit,
      repo,
    }),
    output: Issues,
    ...readOnly,
    async run(args, { signal }) {
      const github = new GitHub(env, args.repo, signal);
      const query = {
        state: args.state,
        labels: args.labels.join(","),
        since: args.since && toIso(args.since),
      };
      const { items, more } = await github.list("issues", query, args.limit, IssuePageJson);
      return {
        output: { repo: github.repo, count: items.length, more, issues: items },
        text: listIssues(items, github.repo, more ? ", the newest of more that match" : ""),
      };
    },
  });
}

export function addSearchIssues(server: McpServer, env: Env): void {
  addTool(server, "search_issues", {
    description: "Searches a repository's issues by words and GitHub qualifiers, such as author:ada.",
    input: z.object({ query: z.string().trim().max(1000), state, labels, limit, repo }),
    output: Issues.extend({ total: z.int().describe("How many match, listed or not") }),
    ...readOnly,
    async run(args, { signal }) {
      // GitHub would search two repositories if both were named.
      const named = /(?:^|\s)repo:(\S+)/.exec(args.query);
      const github = new GitHub(env, named?.[1] ?? args.repo, signal);
      const q = searchTerms({ ...args, query: args.query.replace(named?.[0] ?? "", "") }, github.repo);
      let total = 0;
      let incomplete = false;
      const Page = z
        .object({
          total_count: z.int(),
          incomplete_results: z.boolean().default(false),
          items: IssuePageJson,
        })
        .transform((page) => {
          total = page.total_count;
          incomplete ||= page.incomplete_results;
          // Whatever the query says, another repository's #7 must not pass for this one's.
          return page.items.filter(({ url }) => url.toLowerCase().includes(`/${github.repo.toLowerCase()}/`));
        });
      const query = { q, advanced_search: /\bOR\b/.test(q) ? "true" : undefined };
      const { items } = await github.list("/search/issues", query, args.limit, Page);
      const notes = [
        total > items.length ? `, of ${total} that match` : "",
        incomplete ? "; GitHub's search timed out, so some may be missing" : "",
      ];
      const more = incomplete || total > items.length;
      return {
        output: { repo: github.repo, count: items.length, total, more, issues: items },
        text: listIssues(items, github.repo, notes.join("")),
      };
    },
  });
}

/** Search has no `state:all`, and a state written in the query overrides the argument. */
function searchTerms(search: { query: string; state: string; labels: string[] }, repo: string): string {
  const hasState = /\b(is|state):(open|closed|all)\b/.test(search.query);
  const words = search.query.replace(/\b(is|state):all\b/g, "").trim();
  const terms = [
    // Without brackets, the qualifiers would hold for the last alternative alone.
    /\bOR\b/.test(words) ? `(${words})` : words,
    `repo:${repo} is:issue`,
    !hasState && search.state !== "all" && `state:${search.state}`,
    ...search.labels.map((label) => `label:${JSON.stringify(label)}`),
  ];
  return terms.filter(Boolean).join(" ");
}

export function addGetIssue(server: McpServer, env: Env): void {
  addTool(server, "get_issue", {
    description: "One issue in full, with its first 100 comments.",
    input: z.object({ number, repo }),
    output: Issue.extend({ comments: z.array(Comment) }),
    ...readOnly,
    async run(args, { signal }) {
      const github = new GitHub(env, args.repo, signal);
      const issue = await getIssue(github, args.number);
      const { items: comments, more } = issue.commentCount
        ? await github.list(`issues/${args.number}/comments`, {}, 100, z.array(CommentJson))
        : { items: [], more: false };
      const parts = [
        `${headline(issue)}\n${issue.url}`,
        issue.body,
        ...comments.map(
          ({ author, createdAt, body }) => `**${author}, ${createdAt.slice(0, 10)}:**\n${body}`,
        ),
        more && `These are the first ${comments.length} of ${issue.commentCount} comments.`,
      ];
      return { output: { ...issue, comments }, text: parts.filter(Boolean).join("\n\n") };
    },
  });
}

export async function getIssue(github: GitHub, number: number): Promise<Issue> {
  const { issue, isPullRequest } = await github.get(`issues/${number}`, IssueJson);
  if (isPullRequest) throw new Error(`#${number} in ${github.repo} is a pull request, not an issue.`);
  return issue;
}
