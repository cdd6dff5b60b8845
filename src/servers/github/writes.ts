import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { addTool, type Env } from "../server.js";
import { GitHub } from "./api.js";
import { number, repo } from "./fields.js";
import { Comment, CommentJson, headline, Issue, IssueJson } from "./issue.js";
import { getIssue } from "./reads.js";

const body = z.string().max(65_536).describe("Markdown");
const names = z.array(z.string().trim().min(1)).default([]);
const adds = { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true };

export function addCreateIssue(server: McpServer, env: Env): void {
  addTool(server, "create_issue", {
    description: "Opens a new issue.",
    input: z.object({
      title: z.string().trim().min(1).max(256),
      body: body.optional(),
      labels: names,
      assignees: names,
      repo,
    }),
    output: Issue.extend({ dropped: z.array(z.string()).describe("Labels and assignees that were not set") }),
    annotations: adds,
    async run({ repo, ...fields }, { signal }) {
      const { issue } = await new GitHub(env, repo, signal).write("POST", "issues", fields, IssueJson);
      const dropped = [...absent(fields.labels, issue.labels), ...absent(fields.assignees, issue.assignees)];
      const warnings = dropped.length
        ? [`GitHub did not set ${dropped.join(", ")}: that needs push access.`]
        : [];
      const text = [`Created ${headline(issue)}`, issue.url, ...warnings].join("\n");
      return { output: { ...issue, dropped }, text, warnings };
    },
  });
}

function absent(asked: string[], given: string[]): string[] {
  return asked.filter((name) => !given.some((other) => other.toLowerCase() === name.toLowerCase()));
}

export function addComment(server: McpServer, env: Env): void {
  addTool(server, "comment", {
    description: "Adds a comment to an issue.",
    input: z.object({ number, body: body.min(1), repo }),
    output: Comment.extend({ number: z.int() }),
    annotations: adds,
    async run({ number, body, repo }, { signal }) {
      const github = new GitHub(env, repo, signal);
      const comment = await github.write("POST", `issues/${number}/comments`, { body }, CommentJson);
      return { output: { number, ...comment }, text: `Commented on #${number}: ${comment.url}` };
    },
  });
}

export function addCloseIssue(server: McpServer, env: Env): void {
  addTool(server, "close_issue", {
    description: "Closes an issue. One that is already closed is left as it is.",
    input: z.object({
      number,
      reason: z.enum(["completed", "not_planned", "duplicate"]).default("completed"),
      repo,
    }),
    output: Issue.extend({ alreadyClosed: z.boolean() }),
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: true },
    timeoutMs: 45_000,
    async run({ number, reason, repo }, { signal }) {
      const github = new GitHub(env, repo, signal);
      // The same request would close a pull request, so the number is looked up first.
      const before = await getIssue(github, number);
      if (before.state === "closed") {
        return { output: { ...before, alreadyClosed: true }, text: `Already closed: ${headline(before)}` };
      }
      const change = { state: "closed", state_reason: reason };
      const { issue } = await github.write("PATCH", `issues/${number}`, change, IssueJson);
      return { output: { ...issue, alreadyClosed: false }, text: `Closed ${headline(issue)}\n${issue.url}` };
    },
  });
}
