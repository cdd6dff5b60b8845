import { z } from "zod";
import { quote, send } from "../remote/http.js";
import { httpUrl, required } from "../remote/settings.js";
import { addTool, type CreateServer, newServer, UnknownOutcome } from "../server.js";

// Slack cuts a longer message without saying so.
const MAX_CHARS = 40_000;

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("slack");
  addTool(server, "post", {
    description:
      "Posts a message to the configured Slack channel. Slack shows *bold*, _italic_, `code` and bare URLs, " +
      "but no headings or tables.",
    input: z.object({ text: z.string().trim().min(1) }),
    output: z.object({ posted: z.boolean() }),
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
    async run({ text }, { signal }) {
      const webhook = required(env, "SLACK_WEBHOOK_URL", "the address of a Slack incoming webhook");
      const url = httpUrl(webhook, "SLACK_WEBHOOK_URL");
      // An unfurled link is fetched by Slack at once, which would carry out whatever its URL holds.
      const json = { text: escaped(text), unfurl_links: false, unfurl_media: false };
      const response = await send({ service: "Slack", url, method: "POST", json, writes: true, signal });
      const answer = response.body.toString().trim();
      if (response.ok && answer === "ok") return { output: { posted: true }, text: "Posted to Slack." };
      // Slack answers with one word. Anything else is another server's page, and may echo the secret path.
      const said = quote(response, /^[a-z_]+$/.test(answer) ? answer : undefined, url.pathname);
      const advice = "Check that SLACK_WEBHOOK_URL is a live incoming webhook.";
      if (response.ok) throw new UnknownOutcome(`${said} It did not confirm the post. ${advice}`);
      throw new Error(`${said} Nothing was posted. ${advice}`);
    },
  });
  return server;
};

/** With these three escaped, text can neither mention a channel nor disguise a link. */
function escaped(text: string): string {
  const safe = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  if (safe.length <= MAX_CHARS) return safe;
  throw new Error(
    `The message has ${safe.length} characters and Slack takes ${MAX_CHARS}. Shorten or split it.`,
  );
}
