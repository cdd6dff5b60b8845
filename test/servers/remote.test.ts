import { readFileSync } from "node:fs";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { bundledServers } from "../../src/servers/catalog.js";
import { send } from "../../src/servers/remote/http.js";
import { bulletList, literal } from "../../src/servers/remote/markdown.js";
import { PassingFault, UnknownOutcome } from "../../src/servers/server.js";
import { closing } from "../stand-ins/closing.js";
import { startSite } from "../stand-ins/feeds.js";
import { connect } from "./connect.js";
import { scratch } from "./scratch.js";

const NAMES = ["mail", "news", "web", "weather", "time", "github", "slack"];

it("marks exactly the tools that write, and documents every tool", async () => {
  const doc = readFileSync("docs/servers-remote.md", "utf8");
  const writes: string[] = [];
  for (const name of NAMES) {
    const { tools } = await closing(connect(await bundledServers[name]!.load()));
    for (const tool of tools) expect(doc).toContain(`\`${name}.${tool.name}\``);
    writes.push(
      ...tools.filter((tool) => !tool.annotations!.readOnlyHint).map((tool) => `${name}.${tool.name}`),
    );
  }
  expect(writes).toEqual([
    "mail.send",
    "github.create_issue",
    "github.comment",
    "github.close_issue",
    "slack.post",
  ]);
});

it("offers no tool that the catalog does not name", async () => {
  for (const { load, reads = [], writes = [] } of Object.values(bundledServers)) {
    const { tools } = await closing(connect(await load(), { dir: scratch() }));
    expect([...reads, ...writes]).toEqual(expect.arrayContaining(tools.map(({ name }) => name)));
  }
});

it("refuses an unknown argument rather than act without it", async () => {
  for (const server of Object.values(bundledServers)) {
    const { tools } = await closing(connect(await server.load(), { dir: scratch() }));
    for (const { name, inputSchema } of tools) expect(inputSchema.additionalProperties, name).toBe(false);
  }
  const mail = await closing(connect(await bundledServers.mail!.load(), { dir: scratch() }));
  const args = { to: "a@example.com", subject: "Hi", body: "See the file.", attachment: "a.csv" };
  expect(await mail.call("send", args)).toMatchObject({
    isError: true,
    text: expect.stringContaining("attachment"),
  });
});

it("knows which keys are missing", () => {
  const missing = (env: Record<string, string>) =>
    NAMES.flatMap((name) => bundledServers[name]!.missing(env));
  expect(missing({ GITHUB_TOKEN: " " })).toEqual([
    "SERPER_API_KEY",
    "WEATHERAPI_KEY",
    "GITHUB_TOKEN",
    "SLACK_WEBHOOK_URL",
  ]);
  expect(
    missing({ NEWS_FEEDS: "a", WEATHERAPI_KEY: "a", GITHUB_TOKEN: "a", SLACK_WEBHOOK_URL: "a" }),
  ).toEqual([]);
});

it("lists every server's variables in .env.example, and sets none", () => {
  const example = readFileSync(".env.example", "utf8");
  const variables = Object.values(bundledServers).flatMap((server) => server.variables);
  expect(variables.filter((name) => !example.includes(`# ${name}=`))).toEqual([]);
  expect(example).not.toMatch(/^[^#\n]/m);
});

it("takes silence for a passing fault after a read, and an unknown outcome after a write", async () => {
  const site = await closing(startSite({}));
  for (const [writes, kind] of [
    [false, PassingFault],
    [true, UnknownOutcome],
  ] as const) {
    const stop = new AbortController();
    site.requests.length = 0;
    site.failNext("hang");
    const outcome = send({ service: "It", url: new URL(site.url), signal: stop.signal, writes }).catch(
      (error) => error,
    );
    await expect.poll(() => site.requests.length, { timeout: 4000 }).toBe(1);
    stop.abort();
    expect(await outcome).toBeInstanceOf(kind);
  }
});

it("shows a stranger's words as those words, wherever they stand in a list", () => {
  const markdown = new MarkdownIt({ html: true });
  const unit = fc.constantFrom(..."#>-+=*_~`[]()!<&;:|\\. 1a茶", "amp;", "]: ", "~~");
  const words = fc.string({ unit, minLength: 1, maxLength: 8 }).filter((text) => text.trim() !== "");
  const property = fc.property(words, words, (...lines) => {
    const shown = lines.map((line) => markdown.utils.escapeHtml(line.replace(/ +/g, " ").trim()));
    expect(markdown.render(bulletList("", [lines.map(literal)]))).toBe(
      `<ul>\n<li>${shown.join("\n")}</li>\n</ul>\n`,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
