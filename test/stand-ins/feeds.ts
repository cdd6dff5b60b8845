import { type Reply, startService } from "./service.js";

export interface FeedItem {
  title: string;
  link: string;
  /** HTML, as in most real feeds. */
  summary?: string;
  /** ISO 8601. */
  date: string;
}

const xml = (text = "") => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export function rss(title: string, items: FeedItem[]): Reply {
  const entries = items.map(
    (item) => `<item><title>${xml(item.title)}</title><link>${xml(item.link)}</link>
      <description>${xml(item.summary)}</description><pubDate>${new Date(item.date).toUTCString()}</pubDate></item>`,
  );
  return {
    headers: { "content-type": "application/rss+xml" },
    body: `<?xml version="1.0" encoding="UTF-8"?>
      <rss version="2.0"><channel><title>${xml(title)}</title>${entries.join("")}</channel></rss>`,
  };
}

export function atom(title: string, items: FeedItem[]): Reply {
  const entries = items.map(
    (item) => `<entry><id>${xml(item.link)}</id><title>${xml(item.title)}</title>
      <link rel="edit" href="${xml(item.link)}/edit"/><link href="${xml(item.link)}"/>
      <summary type="html">${xml(item.summary)}</summary><updated>${item.date}</updated></entry>`,
  );
  return {
    headers: { "content-type": "application/atom+xml" },
    body: `<?xml version="1.0" encoding="UTF-8"?>
      <feed xmlns="http://www.w3.org/2005/Atom"><title>${xml(title)}</title>${entries.join("")}</feed>`,
  };
}

/** A site of fixed pages, by path. */
export function startSite(pages: Record<string, Reply>) {
  return startService(({ url }) => pages[url.pathname] ?? { status: 404, body: "Not Found" });
}

/** A site whose pages are all listed as feeds: `startFeeds({ "/a.xml": rss("A", items) })`. */
export async function startFeeds(feeds: Record<string, Reply>) {
  const site = await startSite(feeds);
  const urls = Object.keys(feeds).map((path) => site.url + path);
  return { ...site, env: { NEWS_FEEDS: urls.join(",") } };
}
