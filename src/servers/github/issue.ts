import { z } from "zod";
import { bulletList, counted, excerpt, literal } from "../remote/markdown.js";

export const Issue = z.object({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  labels: z.array(z.string()),
  assignees: z.array(z.string()),
  author: z.string(),
  commentCount: z.int(),
  createdAt: z.string(),
  updatedAt: z.string(),
  url: z.string(),
  body: z.string(),
});
export type Issue = z.infer<typeof Issue>;

export const Comment = z.object({
  author: z.string(),
  createdAt: z.string(),
  url: z.string(),
  body: z.string(),
});
export type Comment = z.infer<typeof Comment>;

const text = z.string().catch("");
const login = z.object({ login: z.string() }).transform((user) => user.login);
const label = z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)]);
// The user of a deleted account is null.
const written = { html_url: z.string(), user: login.catch(""), created_at: text, body: text };

/** GitHub's JSON for an issue, which is also its JSON for a pull request. */
export const IssueJson = z
  .object({
    ...written,
    number: z.int(),
    title: z.string(),
    state: z.string(),
    labels: z.array(label).default([]),
    assignees: z.array(login).catch([]),
    comments: z.int().default(0),
    updated_at: text,
    pull_request: z.unknown().optional(),
  })
  .transform((json) => {
    const issue: Issue = {
      number: json.number,
      title: json.title,
      state: json.state,
      labels: json.labels,
      assignees: json.assignees,
      author: json.user,
      commentCount: json.comments,
      createdAt: json.created_at,
      updatedAt: json.updated_at,
      url: json.html_url,
      body: json.body,
    };
    return { issue, isPullRequest: Boolean(json.pull_request) };
  });

/** A page of a list: no pull requests, and only the start of each body. */
export const IssuePageJson = z
  .array(IssueJson)
  .transform((items) =>
    items.flatMap(({ issue, isPullRequest }) =>
      isPullRequest ? [] : { ...issue, body: excerpt(issue.body, 300) },
    ),
  );

export const CommentJson = z.object(written).transform(({ user, created_at, html_url, body }): Comment => {
  return { author: user, createdAt: created_at, url: html_url, body };
});

export function headline({ number, title, state, labels, assignees, createdAt }: Issue): string {
  const facts = [
    state,
    labels.join(", "),
    assignees.length > 0 && `assigned to ${assignees.join(", ")}`,
    createdAt && `opened ${createdAt.slice(0, 10)}`,
  ];
  return literal(`#${number} ${title} (${facts.filter(Boolean).join("; ")})`);
}

export function listIssues(issues: Issue[], repo: string, note: string): string {
  const items = issues.map((issue) => [headline(issue), literal(issue.body), issue.url]);
  return bulletList(`${counted(issues.length, "issue")} in ${repo}${note}.`, items);
}
