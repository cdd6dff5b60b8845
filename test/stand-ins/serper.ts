import { startService } from "./service.js";

export interface Article {
  title?: string;
  link?: string;
  snippet?: string;
  source?: string;
  date?: string;
}

const KEY = "serper-test-key";
const refuse = (statusCode: number, message: string) => ({
  status: statusCode,
  body: { message, statusCode },
});

/** Serper's news search. An article matches if its title or snippet holds any word of the query. */
export async function startSerper(articles: Article[], { credits = Number.POSITIVE_INFINITY } = {}) {
  const service = await startService(({ method, url, headers, json }) => {
    if (method !== "POST" || url.pathname !== "/news") return refuse(404, "Not found");
    if (headers["x-api-key"] !== KEY) return refuse(403, "Unauthorized.");
    if (!json?.q) return refuse(400, "Missing query parameter");
    if (credits-- <= 0) return refuse(400, "Not enough credits");
    const words: string[] = json.q.toLowerCase().split(/\s+/);
    const { num = 10, page = 1 } = json;
    const news = articles
      .filter(({ title, snippet }) =>
        words.some((word) => `${title} ${snippet}`.toLowerCase().includes(word)),
      )
      .map((article, index) => ({ ...article, position: index + 1 }))
      .slice((page - 1) * num, page * num);
    return { body: { searchParameters: { ...json, type: "news" }, news, credits: 1 } };
  });
  return { ...service, env: { SERPER_API_KEY: KEY, SERPER_API_URL: service.url } };
}
