import { hashText } from "../core/json.js";
import type { Notify } from "../core/organisation.js";
import type { Delivery } from "../core/run.js";
import type { Env } from "../core/settings.js";
import { expandVariables } from "../org/load.js";
import type { Setup } from "../runs/company.js";
import { fetchWith } from "../servers/remote/proxy.js";
import type { Notice } from "./notices.js";

export type Channel = Delivery["channel"];
export type Sent = "sent" | "saved" | "withdrawn";

/** The organisation's `notify`, with each key that the graph gives in its place. Read from today's files. */
export function notifyFor({ settings, organisation }: Setup, graph: string | undefined): Notify {
  const own = (graph === undefined ? undefined : organisation.graphs[graph]?.notify) ?? {};
  const filled = (written: string) => {
    const { value, missing } = expandVariables(written, settings.env);
    return missing.length > 0 || !value ? [] : [value];
  };
  return {
    on: own.on ?? settings.notify?.on,
    webhook: own.webhook === undefined ? settings.notify?.webhook : filled(own.webhook)[0],
    mail: own.mail === undefined ? settings.notify?.mail?.filter(Boolean) : own.mail.flatMap(filled),
  };
}

export function channelsOf({ webhook, mail = [] }: Notify): Exclude<Channel, "slack">[] {
  return [...(webhook ? ["webhook" as const] : []), ...(mail.length > 0 ? ["mail" as const] : [])];
}

/** Chat services read `<!channel>` and `<address|label>` in the `text` of a webhook. */
export const inert = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Indented as code, so that nothing in it is read as Markdown. */
const asCode = (lines: string[]): string =>
  lines
    .flatMap((line) => line.split(/\r\n?|\n/))
    .map((line) => `    ${line}\n`)
    .join("");

async function post(address: string, notice: Notice, env: Env, signal: AbortSignal): Promise<void> {
  const { occasion: event, graph, subject, lines, facts } = notice;
  const id = hashText(notice.key);
  const text = inert([`${subject}.`, ...lines].join("\n"));
  const url = new URL(address);
  // fetch refuses an address that holds a login.
  const login = url.username && decodeURIComponent(`${url.username}:${url.password}`);
  url.username = url.password = "";
  const response = await fetchWith(env)(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "idempotency-key": id,
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    },
    body: JSON.stringify({ version: 1, id, event, graph, ...facts, text }),
    redirect: "manual",
    signal,
  }).catch((error) => {
    // The address is a secret, and fetch's own words may hold a part of it.
    const cause = signal.aborted ? "no answer in time" : (error.cause?.code ?? "no connection");
    throw new Error(`The webhook could not be reached (${cause}).`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
}

/** One try. A notice keeps its Message-ID and its Idempotency-Key however often it is tried. */
export async function send(
  setup: Setup,
  channel: Channel,
  notice: Notice,
  signal: AbortSignal,
): Promise<Sent> {
  const { webhook, mail = [] } = notifyFor(setup, notice.graph);
  if (channel === "webhook" && webhook)
    return post(webhook, notice, setup.settings.env, signal).then(() => "sent");
  if (channel === "webhook" || mail.length === 0) throw new Error(`\`notify\` no longer has a ${channel}.`);
  const { sendMail } = await import("../servers/mail/send.js");
  const message = { to: mail, subject: `[Cadre] ${notice.subject}`, body: asCode(notice.lines) };
  const { sent } = await sendMail(setup.settings, message, { effectKey: notice.key, signal });
  return sent ? "sent" : "saved";
}
