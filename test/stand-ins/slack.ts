import { startService } from "./service.js";

const HOOK = "/services/T000/B000/slack-test-secret";

/** A Slack incoming webhook. `messages` holds each text as it arrived, in Slack's own markup. */
export async function startSlack() {
  const messages: string[] = [];
  const service = await startService(({ method, url, json }) => {
    if (url.pathname !== HOOK) return { status: 404, body: "no_service" };
    if (method !== "POST" || !json) return { status: 400, body: "invalid_payload" };
    // Users report this of webhooks. Slack's reference does not say so.
    if (json.blocks?.some(({ type }: any) => type === "markdown")) return { status: 500 };
    if (!json.text) return { status: 400, body: "no_text" };
    messages.push(json.text.slice(0, 40_000));
    return { body: "ok" };
  });
  return { ...service, messages, env: { SLACK_WEBHOOK_URL: service.url + HOOK } };
}
