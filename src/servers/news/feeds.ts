import { parseFeed } from "feedsmith";
import { readHtml } from "../remote/html.js";
import { readText, send } from "../remote/http.js";
import { counted, excerpt } from "../remote/markdown.js";
import { httpUrl, required } from "../remote/settings.js";
import { type Env, PassingFault } from "../server.js";
import { type Article, PERIOD_HOURS, type Period, webAddress } from "./article.js";
import { isoDate } from "./dates.js";

export interface Filter {
  query?: string;
  limit: number;
  period?: Period;
}

interface Entry {
  title?: string;
  link?: string;
  text?: string;
  date?: string;
}

/** The newest matching articles of all the feeds. It fails only if no feed can be read. */
export async function readFeeds(env: Env, filter: Filter, signal: AbortSignal) {
  const addresses = required(env, "NEWS_FEEDS", "the addresses of RSS or Atom feeds, separated by commas")
    // A comma inside an address, as in ?tags=a,b, separates nothing.
    .split(/[,;，]*\s+|[,;，]+(?=https?:|$)/i)
    .filter(Boolean);
  const outcomes = await Promise.allSettled(
    addresses.map((address, index) => readFeed(address, index, signal)),
  );
  const faults = outcomes.flatMap((outcome) =>
    outcome.status === "rejected" ? [outcome.reason as Error] : [],
  );
  const failures = faults.map(({ message }) => message);
  if (faults.length === addresses.length) {
    const message = `No feed in NEWS_FEEDS could be read. ${failures.join(" ")}`;
    const passing = faults.find((fault) => fault instanceof PassingFault);
    throw passing ? new PassingFault(message, passing.retryAfterMs) : new Error(message);
  }
  const all = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  const undated = select(all, { ...filter, period: undefined, limit: Infinity }).filter(({ date }) => !date);
  if (filter.period && undated.length > 0)
    failures.push(
      `${counted(undated.length, "article")} with no date that can be read, so of no known period.`,
    );
  return { articles: select(all, filter), failures };
}

function select(all: Article[], { query = "", limit, period }: Filter): Article[] {
  const words = query.toLowerCase().split(/\s+/);
  const since = period ? new Date(Date.now() - PERIOD_HOURS[period] * 3_600_000).toISOString() : "";
  const matching = all.filter(({ title, snippet, date }) => {
    const text = `${title} ${snippet}`.toLowerCase();
    return date >= since && words.every((word) => text.includes(word));
  });
  return [...new Map(matching.map((article) => [article.url || article.title, article])).values()]
    .sort((a, b) => b.date.localeCompare(a.date))
    .slice(0, limit)
    .map((article) => ({ ...article, snippet: excerpt(article.snippet, 500) }));
}

async function readFeed(address: string, index: number, signal: AbortSignal): Promise<Article[]> {
  // A feed is named by its place and host, as a private feed's address holds a token.
  const url = httpUrl(address, `Feed ${index + 1}`);
  const service = `Feed ${index + 1} (${url.host})`;
  const response = await send({ service, url, signal });
  if (!response.ok) throw new Error(`${service} answered HTTP ${response.status}.`);
  const feed = tryParse(await readText(response));
  if (!feed) throw new Error(`${service} is not an RSS, Atom or JSON feed.`);
  return feed.entries.map(({ title = "", link, text = "", date = "" }) => ({
    title,
    url: webAddress(link, response.url),
    source: feed.title ?? url.host,
    date: isoDate(date),
    snippet: text,
  }));
}

function tryParse(text: string): { title?: string; entries: Entry[] } | undefined {
  try {
    return normalise(parseFeed(text));
  } catch {
    return undefined;
  }
}

function normalise({ format, feed }: ReturnType<typeof parseFeed<string>>): {
  title?: string;
  entries: Entry[];
} {
  if (format === "atom") {
    const entries = (feed.entries ?? []).map((entry) => ({
      title: atomText(entry.title),
      link: entry.links?.find(({ rel = "alternate" }) => rel === "alternate")?.href,
      text: atomText(entry.summary ?? entry.content),
      date: entry.published ?? entry.updated,
    }));
    return { title: feed.title?.value, entries };
  }
  if (format === "json") {
    const entries = (feed.items ?? []).map((item) => ({
      title: item.title,
      link: item.url,
      text: item.summary ?? item.content_text ?? readHtml(item.content_html ?? "").text,
      date: item.date_published,
    }));
    return { title: feed.title, entries };
  }
  const entries = (feed.items ?? []).map((item) => ({
    title: item.title,
    link:
      item.link ?? ("guid" in item && item.guid?.isPermaLink !== false ? webAddress(item.guid?.value) : ""),
    text: readHtml(item.description ?? item.content?.encoded ?? "").text,
    date: "pubDate" in item ? item.pubDate : item.dc?.dates?.[0],
  }));
  return { title: feed.title, entries };
}

/** Atom says whether a text is HTML. In one that is not, `List<String>` is no tag. */
function atomText({ type, value = "" }: { type?: string; value?: string } = {}): string {
  return type?.endsWith("html") ? readHtml(value).text : value;
}
