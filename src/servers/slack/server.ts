import { z } from "zod";
import { markdownInput } from "../markdown-input.js";
import { quote, send } from "../remote/http.js";
import { httpUrl, required } from "../remote/settings.js";
import { addTool, type CreateServer, newServer, UnknownOutcome } from "../server.js";
import { messageOf } from "./message.js";

export const createServer: CreateServer = ({ env }) => {
  const server = newServer("slack");
  addTool(server, "post", {
    description: "Posts a message, written in Markdown, to the configured Slack channel.",
    input: z.object({ text: markdownInput().trim().min(1) }),
    output: z.object({ posted: z.boolean() }),
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
    async run({ text }, { signal }) {
      const webhook = required(env, "SLACK_WEBHOOK_URL", "the address of a Slack incoming webhook");
      const url = httpUrl(webhook, "SLACK_WEBHOOK_URL");
      const json = messageOf(text);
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
