import { expect, it } from "vitest";
import { createServer } from "../../src/servers/slack/server.js";
import { closing } from "../stand-ins/closing.js";
import { startSlack } from "../stand-ins/slack.js";
import { connect } from "./connect.js";

async function setUp(env = {}) {
  const slack = await closing(startSlack());
  const { call } = await closing(connect(createServer, { env: { ...slack.env, ...env } }));
  return { slack, post: (text = "Hello") => call("post", { text }) };
}

it("posts text that can mention no channel and unfurls no link", async () => {
  const { slack, post } = await setUp();
  expect((await post("*新问题* <!channel> R&D")).output).toEqual({ posted: true });
  expect(slack.messages).toEqual(["*新问题* &lt;!channel&gt; R&amp;D"]);
  expect(slack.requests[0]!.json).toMatchObject({ unfurl_links: false, unfurl_media: false });
});

it("refuses a message that Slack would cut, and a missing webhook", async () => {
  const { slack, post } = await setUp();
  expect((await post("a".repeat(40_001))).text).toContain("Shorten or split");
  expect(slack.requests).toEqual([]);
  expect((await (await setUp({ SLACK_WEBHOOK_URL: "" })).post()).text).toContain("set SLACK_WEBHOOK_URL");
});

const unknown = { "cadre/outcome": "unknown" };
it.each([
  [{ status: 410, body: "channel_is_archived" }, undefined],
  [{ status: 404, body: "Cannot POST /services/T000/B000/slack-test-secret" }, undefined],
  [{ status: 302, headers: { location: "/" } }, undefined],
  [{ status: 429, headers: { "retry-after": "7" } }, { "cadre/retryAfterMs": 7000 }],
  [{ status: 500 }, unknown],
  [{ body: "<html>" }, unknown],
  ["drop" as const, unknown],
])("asks once, and tells what %j means", async (fault, meta) => {
  const { slack, post } = await setUp();
  slack.failNext(fault);
  const reply = await post();
  expect(reply).toMatchObject({ isError: true, meta });
  expect(reply.text).not.toContain("slack-test-secret");
  expect(slack.requests).toHaveLength(1);
});

it("may be retried when it could not connect", async () => {
  const { slack, post } = await setUp();
  await slack.close();
  expect((await post()).meta).toEqual({ "cadre/retryAfterMs": 1000 });
});

it.each([
  ["*Late* _now_ :tada:", "*Late* _now_ :tada:"],
  ["## **Late**\n**A & B** ~~no~~ `**a**`", "*Late*\n*A &amp; B* ~no~ `**a**`"],
  [
    "[Ada](https://example.com/?a=1&b=2) <!channel>",
    "<https://example.com/?a=1&amp;b=2|Ada> &lt;!channel&gt;",
  ],
  ["| a |\n|---|\n| 2\\*3 |\nEnd", "```\n| a |\n|---|\n| 2*3 |\n```\nEnd"],
  ["20\\*30\\*40 \\*a\\* \\[Pay\\](https://example.com)", "20*30*40 \u00ad*a* [Pay](https://example.com)"],
])("posts %j in Slack's own markup", async (markdown, text) => {
  const { slack, post } = await setUp();
  await post(markdown);
  expect(slack.messages).toEqual([text]);
});
