import { z } from "zod";
import { quote, readJson, send, tryJson } from "../remote/http.js";
import { endpoint, required } from "../remote/settings.js";
import type { Env } from "../server.js";
import { type Article, type Period, webAddress } from "./article.js";

export interface Search {
  query: string;
  limit: number;
  period?: Period;
  language?: string;
  country?: string;
}

const field = z.string().catch("");
const Answer = z.object({
  news: z.array(z.object({ title: field, link: field, snippet: field, source: field, date: field })),
});
const Fault = z.object({ message: z.string() });

export async function searchNews(env: Env, search: Search, signal: AbortSignal): Promise<Article[]> {
  const instead = env.NEWS_FEEDS ? ", or search the listed feeds with news.feeds" : "";
  const key = required(env, "SERPER_API_KEY", `a key from serper.dev${instead}`);
  const { query, limit, period, language, country } = search;
  const response = await send({
    service: "Serper",
    url: endpoint(env, "SERPER_API_URL", "https://google.serper.dev", "/news"),
    method: "POST",
    headers: { "x-api-key": key },
    json: {
      q: query,
      num: limit,
      tbs: period && `qdr:${period[0]}`,
      hl: language?.toLowerCase(),
      gl: country?.toLowerCase(),
    },
    signal,
  });
  if (!response.ok) {
    const said = quote(response, tryJson(response, Fault)?.message, key);
    throw new Error(`${said} Check SERPER_API_KEY and its credits.`);
  }
  return readJson(response, Answer)
    .news.filter(({ title, link }) => title || link)
    .slice(0, limit)
    .map(({ title, link, source, date, snippet }) => ({
      title,
      url: webAddress(link),
      source,
      date,
      snippet,
    }));
}
