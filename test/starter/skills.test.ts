import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call } from "../company.js";
import { closing } from "../stand-ins/closing.js";
import { rss, startFeeds } from "../stand-ins/feeds.js";
import { startSerper } from "../stand-ins/serper.js";
import { startSmtp } from "../stand-ins/smtp.js";
import { startWeather } from "../stand-ins/weather.js";
import { approve, route, starter, succeeded } from "./starter.js";

describe("stock-report", () => {
  test("a request reaches it in two model calls, and its table comes back whole", async () => {
    const script = route("operations/stock-clerk", { skill: "stock-report", with: { low: true } });
    const { cadre } = await starter({ script });
    const run = succeeded(await cadre.run("Which products are low on stock?"));
    expect(run.usage.modelCalls).toBe(2);
    expect(run.output.rows.map(({ sku }) => sku)).toEqual(["WC-301", "MN-402", "AU-504", "KB-102", "AC-601"]);
    expect(run.text).toContain("| WC-301 | HD Webcam | Peripherals | 0 | 20 | 69 | Lanqiao Electronics |");
  });

  test("finds products as people name them, and takes SQL and wildcards as text", async () => {
    const { cadre } = await starter();
    const find = async (inputs) =>
      succeeded(await cadre.run({ agent: "stock-clerk", skill: "stock-report", inputs })).output.rows;
    const skus = async (inputs) => (await find(inputs)).map(({ sku }) => sku);
    expect(await skus({ name: " KEYBOARDS " })).toEqual(["KB-102", "KB-101"]);
    expect(await skus({ name: "wc-301" })).toEqual(["WC-301"]);
    expect(await skus({ category: "audio", low: true })).toEqual(["AU-504"]);
    expect(await skus({})).toHaveLength(24);
    expect(await skus({ name: "' or 1=1 --" })).toEqual([]);
    expect(await skus({ name: "%" })).toEqual([]);
    expect(await find({ name: "耳机", language: "zh" })).toMatchObject([{ 产品: "蓝牙耳机", 库存: 9 }]);
  });
});

test("weather answers in one line, in either language, and invents no place", async () => {
  const service = await closing(startWeather({ Berlin: {}, Beijing: { temp_c: 0, feelslike_c: 0 } }));
  const script = route("research/weather-clerk", { skill: "weather", with: { place: "Berlin" } });
  const { cadre } = await starter({ script, env: service.env });
  expect(succeeded(await cadre.run("What is the weather in Berlin?")).text).toMatch(/^Berlin.*cloudy, 12 °C/);

  const ask = (inputs) => cadre.run({ agent: "weather-clerk", skill: "weather", inputs });
  expect(succeeded(await ask({ place: "Beijing", language: "zh" })).text).toContain(
    "0 °C，体感 0 °C，湿度 61%",
  );
  expect(service.requests.map(({ url }) => url.searchParams.get("lang"))).toEqual([null, "zh"]);
  expect((await ask({ place: "Atlantis" })).error.message).toContain('knows no place "Atlantis"');
});

describe("news-sentiment-report", () => {
  const ARTICLES = [
    { title: "Desk sales soar", link: "https://news.example/a?x=1", source: "Daily", snippet: "Up by half." },
    {
      title: "Desk motor recalled",
      link: "https://news.example/b",
      source: "Post",
      snippet: "It overheats.",
    },
  ];
  const judged = (articles: object) => ({ json: { articles, summary: "Mixed news.", risks: ["A recall."] } });
  const GOOD = { reason: "Sales grew.", sentiment: "positive" };
  const BAD = { reason: "A fault.", sentiment: "negative" };

  test("keyword, news, sentiment, report, and after approval a mail with the report attached", async () => {
    const [serper, smtp] = await Promise.all([closing(startSerper(ARTICLES)), closing(startSmtp())]);
    const step = { skill: "news-sentiment-report", with: { keyword: "desk", to: "me@example.com" } };
    const script = { ...route("research/news-analyst", step), "news-analyst": [judged({ 1: GOOD, 2: BAD })] };
    const { cadre, report } = await starter({ script, env: { ...serper.env, ...smtp.env } });

    const waiting = await cadre.run("Mail me@example.com a sentiment report on desks.");
    expect(smtp.messages).toEqual([]);
    const run = succeeded(await approve(cadre, waiting));

    expect(report()).toContain("- **Positive**: 1\n- **Neutral**: 0\n- **Negative**: 1");
    expect(report()).toContain(
      "| Desk sales soar | Daily | Positive | Sales grew. | https://news.example/a?x=1 |",
    );
    expect(report()).toContain("- A recall.");
    expect(run.text).toContain("Mailed to me@example.com");
    expect(serper.requests).toHaveLength(1);
    expect(smtp.messages).toMatchObject([
      { recipients: ["me@example.com"], subject: "News sentiment: desk" },
    ]);
    const page = run.files.find((file) => file.endsWith(".html"));
    const attached = Buffer.from(smtp.messages[0].attachments[0].content as ArrayBuffer).toString();
    expect(attached.replaceAll("\r\n", "\n").trim()).toBe(readFileSync(page, "utf8").trim());
  });

  test("works from feeds alone, in Chinese, and names a feed that it could not read", async () => {
    const item = {
      title: "小米汽车销量大增",
      link: "https://news.example/c",
      date: new Date().toISOString(),
    };
    const feeds = await closing(startFeeds({ "/a.xml": rss("财经", [item]), "/gone.xml": { status: 404 } }));
    const { cadre, report, told } = await starter({
      script: { "news-analyst": [judged({ 1: GOOD })] },
      env: feeds.env,
    });
    const run = succeeded(
      await cadre.run({ graph: "news-report", inputs: { keyword: "小米", language: "zh" } }),
    );
    expect(told("news-analyst")).toContain("Write in Simplified Chinese");
    expect(report()).toContain("| 小米汽车销量大增 | 财经 | 正面 |");
    expect(run.text).toMatch(/未能读取.*404/);
  });

  test("a judgement that skips an article is sent back", async () => {
    const serper = await closing(startSerper(ARTICLES));
    const script = { "news-analyst": [judged({ 1: GOOD }), judged({ 1: GOOD, 2: BAD })] };
    const { cadre, report } = await starter({ script, env: serper.env });
    succeeded(await cadre.run({ graph: "news-report", inputs: { keyword: "desk" } }));
    expect(report()).toContain("| Desk motor recalled | Post | Negative |");
  });

  test("with no news it calls no model, and writes and sends nothing", async () => {
    const serper = await closing(startSerper(ARTICLES));
    const { cadre } = await starter({ env: serper.env });
    const run = succeeded(
      await cadre.run({ graph: "news-report", inputs: { keyword: "yak", to: "me@example.com" } }),
    );
    expect(run).toMatchObject({ effects: [], text: expect.stringContaining("No news was found") });
  });
});

describe("competitor-analysis", () => {
  test("code works out the gaps, and the model only advises", async () => {
    const step = { skill: "competitor-analysis", with: { about: "furniture" } };
    const script = {
      ...route("research/market-analyst", step),
      "market-analyst": ["- Sell on delivery time."],
    };
    const { cadre, report, told } = await starter({ script });
    const run = succeeded(await cadre.run("How does our furniture compare?"));
    expect(run.text).toContain("Products compared: 2 · We cost less: 1 · We cost more: 1");
    expect(told("market-analyst")).toContain("Delivery takes five weeks");
    expect(report()).toContain("- Sell on delivery time.");
    expect(report()).toContain("| Ergonomic Chair | Deskwright | 349 | 319 | 8.6 |");
    expect(report()).toContain("| Standing Desk | Deskwright | 499 | 549 | -10 |");
    expect(report()).not.toContain("Keyhaven");
  });

  test("writes in Chinese, passes over a price in words, and for an unknown rival lists those on file", async () => {
    const csv =
      "name,category,product,price,our_sku,strength,weakness\nDeskwright,,,549,FU-701,,\n声澜,,,1,FU-702,,\n声澜,,,99 on request,AU-501,,";
    const files = { "data/competitors.csv": csv };
    const { cadre, report } = await starter({ files, script: { "market-analyst": ["- 保持价格。"] } });
    const compare = async (inputs) => succeeded(await cadre.run({ graph: "competitor-report", inputs }));
    expect((await compare({ about: "{Acme}" })).text).toMatch(/Nothing fits "\{Acme\}".*Deskwright/);
    await compare({ about: "声澜", language: "zh" });
    expect(report()).toContain("| 我方产品 | 竞争对手 | 我方价格 | 对方价格 | 价差（%） |");
  });
});

test("code-review reads, searches, lints and tests, and cannot write even with --yes", async () => {
  const SOURCE = "exports.total = (prices) => prices.reduce((sum, price) => sum + price);\n";
  const files = {
    "shop/total.js": SOURCE,
    "shop/total.test.js": `require("node:test")("an empty basket", () => require("./total.js").total([]));\n`,
  };
  const calls = [
    { tool: "files.read", args: { path: "shop/total.js" } },
    { tool: "files.search", args: { query: "total(", path: "shop" } },
    { tool: "files.run", args: { command: "node --check total.js", cwd: "shop" } },
    { tool: "files.run", args: { command: "node --test", cwd: "shop" } },
    { tool: "read_skill_file", args: { path: "references/checklist.md" } },
  ];
  const script = {
    ...route("operations/code-reviewer", { skill: "code-review" }),
    "code-reviewer": [
      call("files.write", { path: "shop/total.js", content: "" }),
      { calls },
      "shop/total.js:1 throws on an empty list.",
    ],
  };
  const { cadre, dir, told } = await starter({ script, files });
  const run = succeeded(await cadre.run({ request: "Review shop/.", yes: true }));

  const seen = told("code-reviewer", 2);
  for (const text of [SOURCE.trim(), "total.test.js", "Exit status 0", "Reduce of empty array", "Lost data"])
    expect(seen).toContain(text);
  expect(run).toMatchObject({ output: "shop/total.js:1 throws on an empty list.", effects: [] });
  expect(readFileSync(join(dir, "shop/total.js"), "utf8")).toBe(SOURCE);
});

test("the librarian answers from the company's documents", async () => {
  const librarian = [call("knowledge.search", { query: "restocking fee" }), "${{ results.r1 }}"];
  const { cadre } = await starter({ script: { ...route("research/librarian"), librarian } });
  expect(succeeded(await cadre.run("Is there a restocking fee?")).text).toContain("returns-policy.md");
});

test("sales-summary counts every order once, by region, with no model", async () => {
  const { cadre, dir } = await starter();
  const { rows } = succeeded(await cadre.run({ agent: "sales-clerk", skill: "sales-summary" })).output;
  const orders = readFileSync(join(dir, "data/orders.csv"), "utf8").trim().split("\n").slice(1);
  const counts = rows.map(({ region }) => orders.filter((line) => line.trim().endsWith(`,${region}`)).length);
  expect(rows.map((row) => row.orders)).toEqual(counts);
  expect(counts.reduce((sum, count) => sum + count)).toBe(orders.length);
});
