import { type Reply, type Request, startService } from "./service.js";

export interface IssueSeed {
  title: string;
  body?: string | null;
  labels?: string[];
  assignees?: string[];
  state?: "open" | "closed";
  state_reason?: string;
  created_at?: string;
  pull_request?: boolean;
  comments?: string[];
}

export interface GitHubSeed {
  repo?: string;
  /** Numbered from 1, and by default each is an hour newer than the one before. */
  issues?: IssueSeed[];
  /** Newest first; by default a minute apart, ending now. */
  commits?: { message: string; author?: string; date?: string }[];
  /** Without it GitHub drops the labels and assignees of a new issue, silently. */
  pushAccess?: boolean;
}

type Issue = ReturnType<typeof toIssue>;

const TOKEN = "github-test-token";
const refuse = (status: number, message: string, errors?: object[]) => ({
  status,
  body: { message, errors },
});
const invalid = (error: object) => refuse(422, "Validation Failed", [error]);
const hasLabel = (issue: Issue, name: string) =>
  issue.labels.some((l) => l.toLowerCase() === name.toLowerCase());

function toIssue(seed: IssueSeed, index: number) {
  const created_at = new Date(Date.UTC(2026, 0, 1, index)).toISOString();
  const { labels = [], assignees = [], comments = [] } = seed;
  const rest = { body: null, state: "open", created_at, ...seed };
  return { ...rest, number: index + 1, labels, assignees, comments: [...comments] };
}

function page<T>(all: T[], url: URL, wrap: (items: T[]) => unknown = (items) => items): Reply {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(number + 1));
  return {
    headers: number * size < all.length ? { link: `<${next}>; rel="next"` } : {},
    body: wrap(all.slice((number - 1) * size, number * size)),
  };
}

function matches(issue: Issue, term: string): boolean {
  const [, qualifier, value = ""] = /^(?:(\w+):)?"?(.*?)"?$/.exec(term)!;
  if (qualifier === "repo") return true;
  if (qualifier === "label") return hasLabel(issue, value);
  if (qualifier === "state") return issue.state === value;
  if (qualifier === "is") return [issue.state, issue.pull_request ? "pr" : "issue"].includes(value);
  return `${issue.title} ${issue.body}`.toLowerCase().includes(value.toLowerCase());
}

/** GitHub's REST API for one repository. `issues` is its live state, comments included. */
export async function startGitHub({ repo = "acme/shop", pushAccess = true, ...seed }: GitHubSeed = {}) {
  const issues = (seed.issues ?? []).map(toIssue);
  const site = `https://github.example/${repo}`;
  const user = { login: "octo" };
  const newest = () => issues.toSorted((a, b) => b.created_at.localeCompare(a.created_at));
  const show = (issue: Issue) => ({
    ...issue,
    id: 9000 + issue.number,
    user,
    html_url: `${site}/issues/${issue.number}`,
    updated_at: issue.created_at,
    labels: issue.labels.map((name) => ({ name })),
    assignees: issue.assignees.map((login) => ({ login })),
    comments: issue.comments.length,
    pull_request: issue.pull_request ? { html_url: `${site}/pull/${issue.number}` } : undefined,
  });
  const showComment = (issue: Issue, body: string, id: number) => {
    const html_url = `${site}/issues/${issue.number}#issuecomment-${id}`;
    return { id, body, user, html_url, created_at: issue.created_at };
  };
  const commits = (seed.commits ?? []).map(({ message, author = "Ada", date }, index) => {
    const sha = (index + 1).toString(16).padStart(4, "0").repeat(10);
    const by = { name: author, date: date ?? new Date(Date.now() - index * 60_000).toISOString() };
    return {
      sha,
      html_url: `${site}/commit/${sha}`,
      author: null,
      commit: { message, author: by, committer: by },
    };
  });

  function search(url: URL): Reply {
    const terms: string[] = url.searchParams.get("q")?.match(/(?:[^\s"]|"[^"]*")+/g) ?? [];
    if (terms.some((term) => term.startsWith("repo:") && term !== `repo:${repo}`))
      return invalid({ message: "The listed users and repositories cannot be searched." });
    const found = newest().filter((issue) => terms.every((term) => matches(issue, term)));
    const total = { total_count: found.length, incomplete_results: false };
    return page(found.slice(0, 1000).map(show), url, (items) => ({ ...total, items }));
  }

  function list(url: URL): Reply {
    const { state = "open", labels, since = "" } = Object.fromEntries(url.searchParams);
    const found = newest()
      .filter((issue) => (state === "all" || issue.state === state) && issue.created_at >= since)
      .filter((issue) => !labels || labels.split(",").every((name) => hasLabel(issue, name)));
    return page(found.map(show), url);
  }

  function create({ title, body, labels, assignees }: IssueSeed): Reply {
    if (!title) return invalid({ resource: "Issue", field: "title", code: "missing_field" });
    const created_at = new Date().toISOString();
    const issue = toIssue(
      { title, body, created_at, ...(pushAccess && { labels, assignees }) },
      issues.length,
    );
    issues.push(issue);
    return { status: 201, body: show(issue) };
  }

  function route({ method, url, json, headers }: Request): Reply {
    if (!headers["user-agent"]) return refuse(403, "Request forbidden by administrative rules.");
    if (headers.authorization !== `Bearer ${TOKEN}`) return refuse(401, "Bad credentials");
    const issue = issues[Number(/\/issues\/(\d+)/.exec(url.pathname)?.[1]) - 1];
    const path = url.pathname.replace(`/repos/${repo}/`, "").replace(/\d+/, "N");
    const call = `${method} ${path}`;
    if (call === "GET /search/issues") return search(url);
    if (call === "GET issues") return list(url);
    if (call === "POST issues") return create(json);
    if (call === "GET commits") {
      if (!commits.length) return refuse(409, "Git Repository is empty.");
      const since = url.searchParams.get("since") ?? "";
      const recent = commits.filter(({ commit }) => commit.committer.date >= since);
      return page(recent, url);
    }
    if (issue && call === "GET issues/N") return { body: show(issue) };
    if (issue && call === "PATCH issues/N") return { body: show(Object.assign(issue, json)) };
    if (issue && call === "GET issues/N/comments") {
      const comments = issue.comments.map((body, index) => showComment(issue, body, index + 1));
      return page(comments, url);
    }
    if (issue && call === "POST issues/N/comments")
      return { status: 201, body: showComment(issue, json.body, issue.comments.push(json.body)) };
    return refuse(404, "Not Found");
  }

  const service = await startService(route);
  return { ...service, issues, env: { GITHUB_TOKEN: TOKEN, GITHUB_REPO: repo, GITHUB_API_URL: service.url } };
}
