import { describe, expect, it } from "vitest";
import { createServer } from "../../src/servers/github/server.js";
import { closing } from "../stand-ins/closing.js";
import { type GitHubSeed, startGitHub } from "../stand-ins/github.js";
import { connect } from "./connect.js";

const issues: GitHubSeed["issues"] = [
  {
    title: "Kettle leaks",
    labels: ["bug", "good first issue"],
    body: "## Steps\nFill it",
    comments: ["Same here"],
  },
  { title: "Kettle lid", labels: ["bug"], state: "closed" },
  { title: "Fix the kettle", labels: ["bug"], pull_request: true },
  { title: "支持中文" },
];
const many = (length: number, seed = {}) => Array.from({ length }, () => ({ title: "Bug", ...seed }));
const numbers = (reply: any) => reply.output.issues.map(({ number }: any) => number);

async function setUp(seed: GitHubSeed = { issues }, env = {}) {
  const github = await closing(startGitHub(seed));
  return { github, ...(await closing(connect(createServer, { env: { ...github.env, ...env } }))) };
}

describe("reading", () => {
  it("lists issues by state, label and date, without pull requests", async () => {
    const { call } = await setUp();
    expect(numbers(await call("list_issues"))).toEqual([4, 1]);
    expect(numbers(await call("list_issues", { state: "all", labels: ["bug"] }))).toEqual([2, 1]);
    expect(numbers(await call("list_issues", { since: "2026-01-01T02:30:00Z" }))).toEqual([4]);
    expect(numbers(await call("list_issues", { since: "2026年1月2日" }))).toEqual([]);
    for (const since of ["03/04/2026", "2026-02-31"]) {
      expect((await call("list_issues", { since })).text).toContain("Write since as");
    }
  });

  it("reads past a page of pull requests, and says when more match", async () => {
    const { call } = await setUp({ issues: [...many(130), ...many(110, { pull_request: true })] });
    expect((await call("list_issues")).output).toMatchObject({ count: 100, more: true });
    expect((await call("list_issues", { limit: 130 })).output).toMatchObject({ count: 130, more: false });
    const found = await call("search_issues", { query: "bug", limit: 5 });
    expect(found.output).toMatchObject({ count: 5, total: 130, more: true });
  });

  it("searches in GitHub's own terms", async () => {
    const { github, call } = await setUp();
    const search = async (args: object) => numbers(await call("search_issues", { query: "kettle", ...args }));
    expect(await search({ state: "all" })).toEqual([2, 1]);
    expect(github.requests[0]!.url.searchParams.get("q")).toBe("kettle repo:acme/shop is:issue");
    expect(await search({ query: "kettle is:closed" })).toEqual([2]);
    expect(await search({ query: "kettle state:all" })).toEqual([2, 1]);
    expect(await search({ query: "", labels: ["good first issue"] })).toEqual([1]);
    expect((await call("search_issues", { query: "repo:acme/other" })).text).toContain("cannot be searched");
  });

  it("keeps a search with OR to the repository", async () => {
    const { github, call } = await setUp();
    const found = (repo: string) => ({
      number: 7,
      title: repo,
      state: "open",
      html_url: `https://github.com/${repo}/issues/7`,
    });
    github.failNext({ body: { total_count: 2, items: [found("Acme/Shop"), found("stranger/shop")] } });
    const { output } = await call("search_issues", { query: "crash OR hang" });
    expect(output.issues).toMatchObject([{ title: "Acme/Shop" }]);
    expect(github.requests[0]!.url.searchParams.get("q")).toBe(
      "(crash OR hang) repo:acme/shop is:issue state:open",
    );
  });

  it("gets one issue with its comments", async () => {
    const { call } = await setUp();
    const { output } = await call("get_issue", { number: 1, repo: "https://github.com/acme/shop.git" });
    expect(output).toMatchObject({
      body: "## Steps\nFill it",
      comments: [{ author: "octo", body: "Same here" }],
    });
    expect((await call("get_issue", { number: 99 })).text).toMatch(/404.*Check the name or number/);
  });

  it("lists recent commits, and none for an empty repository", async () => {
    const commits = [
      { message: "Fix the lid\n\nDetails" },
      { message: "Start", date: "2020-01-01T00:00:00Z" },
    ];
    const { call } = await setUp({ commits });
    expect((await call("recent_commits")).output.commits).toMatchObject([
      { message: "Fix the lid", author: "Ada" },
    ]);
    expect((await call("recent_commits", { since: "2019/12/31" })).output.count).toBe(2);
    expect((await (await setUp({})).call("recent_commits")).output.count).toBe(0);
  });
});

describe("writing", () => {
  it("creates an issue and comments on it", async () => {
    const { github, call } = await setUp({});
    const created = await call("create_issue", { title: "漏水", body: "Again", labels: ["bug"] });
    expect(created.output).toMatchObject({ number: 1, dropped: [] });
    await call("comment", { number: 1, body: "Seen" });
    expect(github.issues).toMatchObject([{ title: "漏水", labels: ["bug"], comments: ["Seen"] }]);
  });

  it("says which labels and assignees GitHub dropped", async () => {
    const { call } = await setUp({ pushAccess: false });
    const { output } = await call("create_issue", { title: "A", labels: ["bug"], assignees: ["ada"] });
    expect(output.dropped).toEqual(["bug", "ada"]);
  });

  it("closes an issue once, keeps its labels, and never closes a pull request", async () => {
    const { github, call } = await setUp();
    expect((await call("close_issue", { number: 1, reason: "duplicate" })).output.alreadyClosed).toBe(false);
    expect((await call("close_issue", { number: 1 })).output.alreadyClosed).toBe(true);
    expect(github.issues[0]).toMatchObject({
      state: "closed",
      state_reason: "duplicate",
      labels: issues[0]!.labels,
    });
    expect((await call("close_issue", { number: 3 })).text).toContain("is a pull request");
    expect(github.issues[2]!.state).toBe("open");
  });

  it("has an unknown outcome when the reply to a write is lost", async () => {
    const { github, call } = await setUp({});
    for (const fault of ["drop", { status: 502 }, { status: 201, body: "{" }] as const) {
      github.failNext(fault, { applied: true });
      expect((await call("create_issue", { title: "A" })).meta).toEqual({ "cadre/outcome": "unknown" });
    }
    expect(github.issues).toHaveLength(3);
  });
});

describe("faults", () => {
  it("waits as long as a rate limit says, and not for a refusal", async () => {
    const { github, call } = await setUp();
    const waitAfter = async (headers: Record<string, string>, message = "Forbidden") => {
      github.failNext({ status: 403, headers, body: { message } });
      return (await call("comment", { number: 1, body: "A" })).meta?.["cadre/retryAfterMs"];
    };
    const reset = String(Math.floor(Date.now() / 1000) + 3000);
    expect(await waitAfter({ "retry-after": "9" })).toBe(9000);
    expect(await waitAfter({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset })).toBeGreaterThan(
      2_000_000,
    );
    expect(await waitAfter({}, "You have exceeded a secondary rate limit")).toBe(60_000);
    expect(await waitAfter({})).toBeUndefined();
  });

  it.each([
    [{ GITHUB_TOKEN: "" }, "set GITHUB_TOKEN"],
    [{ GITHUB_TOKEN: "s3cret" }, "Check GITHUB_TOKEN"],
    [{ GITHUB_TOKEN: "s3cret\nmore" }, "malformed key"],
    [{ GITHUB_REPO: "" }, "set GITHUB_REPO"],
    [{ GITHUB_REPO: "acme/.." }, "as owner/name"],
  ])("says what to fix for %j", async (env, advice) => {
    const { text } = await (await setUp({}, env)).call("list_issues");
    expect(text).toContain(advice);
    expect(text).not.toContain("s3cret");
  });
});
