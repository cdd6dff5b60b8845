import { z } from "zod";
import { addTool, type CreateServer, newServer } from "../server.js";
import { Article, listArticles } from "./article.js";
import type { Filter } from "./feeds.js";
import { searchNews } from "./serper.js";

const query = z.string().trim().max(500);
const limit = z.int().min(1).max(100).default(10);
const period = z.enum(["hour", "day", "week", "month"]).optional().describe("Only news from the last …");
const Articles = z.object({ count: z.int(), articles: z.array(Article) });
const failures = z.array(z.string()).describe("Why any feed could not be read");
const annotations = { readOnlyHint: true, openWorldHint: true };

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("news");
  async function fromFeeds(filter: Filter, signal: AbortSignal) {
    const { readFeeds } = await import("./feeds.js");
    const { articles, failures } = await readFeeds(env, filter, signal);
    const text = [listArticles(articles, filter.query), ...failures.map((why) => `Left out: ${why}`)];
    return {
      output: { count: articles.length, articles, failures },
      text: text.join("\n\n"),
      warnings: failures,
    };
  }
  addTool(server, "search", {
    description: "Searches the news for keywords. Gives each article's title, source, date, snippet and URL.",
    input: z.object({
      query: query.min(1),
      limit,
      period,
      language: z.string().max(10).optional().describe("Such as en or zh-cn"),
      country: z.string().max(2).optional().describe("Such as us or cn"),
    }),
    output: Articles.extend({ failures: failures.optional() }),
    annotations,
    async run(search, { signal }) {
      if (!env.SERPER_API_KEY?.trim() && env.NEWS_FEEDS?.trim()) return fromFeeds(search, signal);
      const articles = await searchNews(env, search, signal);
      return { output: { count: articles.length, articles }, text: listArticles(articles, search.query) };
    },
  });
  addTool(server, "feeds", {
    description: "The newest articles in the RSS and Atom feeds that the user has listed.",
    input: z.object({ query: query.optional().describe("Words that must all appear"), limit, period }),
    output: Articles.extend({ failures }),
    annotations,
    run: (filter, { signal }) => fromFeeds(filter, signal),
  });
  return server;
};
