import { z } from "zod";
import { bulletList, counted, literal } from "../remote/markdown.js";

/** A field that the source leaves out is empty. */
export const Article = z.object({
  title: z.string(),
  url: z.string(),
  source: z.string(),
  date: z.string().describe('ISO 8601 from a feed; from a search, as shown, such as "2 hours ago"'),
  snippet: z.string(),
});
export type Article = z.infer<typeof Article>;

export const PERIOD_HOURS = { hour: 1, day: 24, week: 7 * 24, month: 31 * 24 };
export type Period = keyof typeof PERIOD_HOURS;

/** A link as a whole http(s) address, or empty. */
export function webAddress(link: string | undefined, base?: string): string {
  const url = link && URL.canParse(link, base) ? new URL(link, base).href : "";
  return /^https?:/.test(url) ? url : "";
}

export function listArticles(articles: Article[], query: string | undefined): string {
  const items = articles.map(({ title, url, source, date, snippet }) => {
    const credit = [source, date].filter(Boolean).join(", ");
    return [literal(credit ? `${title} (${credit})` : title), literal(snippet), url && `<${url}>`];
  });
  return bulletList(
    `${counted(articles.length, "article")}${query ? ` on "${literal(query)}"` : ""}.`,
    items,
  );
}
