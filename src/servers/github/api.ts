import { z } from "zod";
import { type HttpResponse, quote, readJson, retryAfter, send, tryJson } from "../remote/http.js";
import { endpoint, required } from "../remote/settings.js";
import type { Env } from "../server.js";
import { bareName } from "./repository.js";

type Query = Record<string, string | number | undefined>;

// Pull requests share the list of issues, so filling a limit can take more pages than it suggests.
const MAX_PAGES = 50;

const Fault = z.object({
  message: z.string(),
  errors: z.array(z.object({ message: z.string(), field: z.string(), code: z.string() }).partial()).catch([]),
});

export class GitHubError extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** GitHub's REST API, for the length of one tool call on one repository. */
export class GitHub {
  readonly repo: string;
  readonly #env: Env;
  readonly #token: string;
  readonly #signal: AbortSignal;

  constructor(env: Env, repo: string | undefined, signal: AbortSignal) {
    this.#env = env;
    this.#signal = signal;
    this.#token = required(env, "GITHUB_TOKEN", "a GitHub access token");
    this.repo = repoName(repo || required(env, "GITHUB_REPO", "owner/name, or pass repo"));
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return readJson(await this.#send("GET", path), schema);
  }

  async write<T>(method: "POST" | "PATCH", path: string, json: object, schema: z.ZodType<T>): Promise<T> {
    return readJson(await this.#send(method, path, {}, json), schema);
  }

  /** Reads page after page until it has `limit` items, and knows whether there are more. */
  async list<T extends { url: string }>(path: string, query: Query, limit: number, page: z.ZodType<T[]>) {
    // By URL, because an item that is added meanwhile pushes another onto the next page as well.
    const found = new Map<string, T>();
    let hasNext = true;
    for (let number = 1; hasNext && found.size <= limit && number <= MAX_PAGES; number++) {
      const response = await this.#send("GET", path, { ...query, per_page: 100, page: number });
      for (const item of readJson(response, page)) found.set(item.url, item);
      hasNext = response.headers.get("link")?.includes('rel="next"') ?? false;
    }
    return { items: [...found.values()].slice(0, limit), more: hasNext || found.size > limit };
  }

  /** A path without a leading slash is inside the repository. */
  async #send(method: "GET" | "POST" | "PATCH", path: string, query: Query = {}, json?: object) {
    const fullPath = path.startsWith("/") ? path : `/repos/${this.repo}/${path}`;
    const url = endpoint(this.#env, "GITHUB_API_URL", "https://api.github.com", fullPath);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
    const headers = {
      authorization: `Bearer ${this.#token}`,
      accept: "application/vnd.github+json",
      "x-github-api-version": "2022-11-28",
    };
    const writes = method !== "GET";
    const signal = this.#signal;
    const response = await send({ service: "GitHub", url, method, headers, json, writes, signal, throttled });
    if (response.ok) return response;
    const said = quote(response, complaint(response), this.#token);
    throw new GitHubError(`${said} ${advice(response.status, this.repo)}`.trim(), response.status);
  }
}

function repoName(given: string): string {
  const name = bareName(given);
  if (/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(name)) return name;
  throw new Error("Write the repository (repo, or GITHUB_REPO in .env) as owner/name, such as acme/shop.");
}

/** GitHub signals a rate limit with 403 as well as 429, and documents this order for finding the wait. */
function throttled(response: HttpResponse): number | undefined {
  const { status, headers } = response;
  if (status !== 403 && status !== 429) return undefined;
  const told = retryAfter(response);
  if (told !== undefined) return told;
  const reset = Number(headers.get("x-ratelimit-reset"));
  if (headers.get("x-ratelimit-remaining") === "0" && reset) return Math.max(reset * 1000 - Date.now(), 1000);
  return status === 429 || /rate limit/i.test(complaint(response) ?? "") ? 60_000 : undefined;
}

function complaint(response: HttpResponse): string | undefined {
  const fault = tryJson(response, Fault);
  const details = fault?.errors.map(({ message, field, code }) => message ?? `${field} ${code}`) ?? [];
  return fault && [fault.message, ...details].join(": ");
}

function advice(status: number, repo: string): string {
  if (status >= 300 && status < 400) return `${repo} or the issue has moved: use its new name.`;
  if (status === 401) return "Check GITHUB_TOKEN: it may have expired.";
  if (status === 403) return `Give GITHUB_TOKEN permission for this in ${repo}.`;
  if (status === 404) return `Check the name or number, and that GITHUB_TOKEN can see ${repo}.`;
  return "";
}
