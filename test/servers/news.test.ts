import { describe, expect, it } from "vitest";
import { createServer } from "../../src/servers/news/server.js";
import { closing } from "../stand-ins/closing.js";
import { atom, rss, startFeeds } from "../stand-ins/feeds.js";
import { startSerper } from "../stand-ins/serper.js";
import type { Reply } from "../stand-ins/service.js";
import { connect } from "./connect.js";

describe("search", () => {
  const tea = {
    title: "Tea is dearer",
    link: "https://news.example/a_/b",
    source: "Daily",
    date: "2 hours ago",
  };
  async function setUp(env = {}, options = {}) {
    const serper = await closing(startSerper([tea, { title: "茶 涨价", link: "javascript:x" }], options));
    return { serper, ...(await closing(connect(createServer, { env: { ...serper.env, ...env } }))) };
  }

  it("asks in Serper's terms and returns what it found", async () => {
    const { serper, call } = await setUp();
    const reply = await call("search", {
      query: "tea 茶",
      limit: 5,
      period: "week",
      language: "zh-CN",
      country: "CN",
    });
    expect(serper.requests[0]!.json).toEqual({ q: "tea 茶", num: 5, tbs: "qdr:w", hl: "zh-cn", gl: "cn" });
    expect(reply.output.articles).toEqual([
      { title: tea.title, url: tea.link, source: "Daily", date: "2 hours ago", snippet: "" },
      { title: "茶 涨价", url: "", source: "", date: "", snippet: "" },
    ]);
    expect(reply.text).toContain(tea.link);
    expect((await call("search", { query: "coffee" })).output).toEqual({ count: 0, articles: [] });
  });

  it.each([
    [{ SERPER_API_KEY: "" }, {}, /set SERPER_API_KEY/],
    [{ SERPER_API_KEY: "wrong" }, {}, /403 \(Unauthorized.*SERPER_API_KEY/],
    [{}, { credits: 0 }, /Not enough credits/],
  ])("fails for good with %o %o", async (env, options, text) => {
    const { call } = await setUp(env, options);
    const failure = { isError: true, text: expect.stringMatching(text), meta: undefined };
    expect(await call("search", { query: "tea" })).toMatchObject(failure);
  });

  it("tells passing faults from a reply that it cannot read", async () => {
    const { serper, call } = await setUp();
    for (const fault of [{ status: 429 }, { status: 503 }, "drop"] as const) {
      serper.failNext(fault);
      expect((await call("search", { query: "tea" })).meta).toHaveProperty("cadre/retryAfterMs");
    }
    serper.failNext({ body: "<html>Sign in</html>" });
    expect((await call("search", { query: "tea" })).text).toContain("not in its documented format");
  });
});

describe("feeds", () => {
  const item = (title: string, hoursAgo: number, summary = "") => ({
    title,
    summary,
    link: `https://news.example/${hoursAgo}`,
    date: new Date(Date.now() - hoursAgo * 3_600_000).toISOString(),
  });
  async function read(feeds: Record<string, Reply>, args = {}) {
    const { env } = await closing(startFeeds(feeds));
    return (await closing(connect(createServer, { env }))).call("feeds", args);
  }
  const titles = (reply: any) => reply.output.articles.map(({ title }: any) => title);
  const feeds = {
    "/a": rss("A", [item("Old tea", 50), item("Tea & cake", 1, "<p>Prices <b>rise</b></p>")]),
    "/b": atom("B", [item("Coffee", 2, "<i>Beans</i>"), item("Old tea", 50)]),
  };

  it("merges RSS and Atom, newest first, without repeats or markup", async () => {
    expect((await read(feeds)).output.articles).toMatchObject([
      { title: "Tea & cake", snippet: "Prices rise", source: "A" },
      { title: "Coffee", snippet: "Beans", url: "https://news.example/2" },
      { title: "Old tea" },
    ]);
  });

  it("filters by words, period and number", async () => {
    expect(titles(await read(feeds, { query: "TEA rise" }))).toEqual(["Tea & cake"]);
    expect(titles(await read(feeds, { period: "day" }))).toEqual(["Tea & cake", "Coffee"]);
    expect(titles(await read(feeds, { limit: 1 }))).toEqual(["Tea & cake"]);
  });

  it("reads the zones that feeds name, and says what a period left out for want of a date", async () => {
    const dates = ["Di, 05 Jan 2099 09:00:00 CET", "Mon, 04 Jan 2099 09:00:00 JST", "soon"];
    const items = dates.map((date) => `<item><title>${date}</title><pubDate>${date}</pubDate></item>`);
    const body = `<rss version="2.0"><channel>${items.join("")}</channel></rss>`;
    const { output } = await read({ "/z": { body } }, { period: "day" });
    expect(output.articles).toMatchObject([
      { date: "2099-01-05T08:00:00.000Z" },
      { date: "2099-01-04T00:00:00.000Z" },
    ]);
    expect(output.failures).toEqual([expect.stringContaining("1 article with no date")]);
  });

  it("reads GBK, a link given only as a guid, plain Atom text and JSON Feed", async () => {
    const gbk = Buffer.from(
      '<?xml version="1.0" encoding="GBK"?><rss version="2.0"><channel><item><title>\xb2\xe8</title>' +
        "<guid>https://news.example/g</guid></item></channel></rss>",
      "latin1",
    );
    const plain = `<feed xmlns="http://www.w3.org/2005/Atom"><title>T</title><entry><id>1</id><title>Java</title>
      <link href="/j"/><summary>Use List&lt;String&gt;</summary></entry></feed>`;
    const json = {
      version: "https://jsonfeed.org/version/1.1",
      title: "J",
      items: [{ id: "1", title: "J1", content_text: "a <b> c" }],
    };
    const reply = await read({ "/g": { body: gbk }, "/p": { body: plain }, "/j": { body: json } });
    expect(reply.output.articles).toMatchObject([
      { title: "茶", url: "https://news.example/g", date: "" },
      { snippet: "Use List<String>", url: expect.stringMatching(/^http:.*\/j$/) },
      { snippet: "a <b> c" },
    ]);
  });

  it("names a broken feed without its path, and fails only if all are broken", async () => {
    const broken = { "/private-token": { body: "<html></html>" } };
    const reply = await read({ ...feeds, ...broken });
    expect(reply.output.count).toBe(3);
    expect(reply.text).toMatch(/Left out: Feed 3 .* is not an RSS/);
    expect(reply.text).not.toContain("private-token");
    expect((await read(broken)).isError).toBe(true);
    expect((await read({})).text).toContain("set NEWS_FEEDS");
  });
});
