// The notices that go to one person, with a link of their own. They never go to `notify`'s shared receivers.

import { isCadreError } from "../core/errors.js";
import { escapeValue } from "../core/escape.js";
import { hashText, hashValue, shorten } from "../core/json.js";
import { isAddressedTo, isAmong, type Person, remindersDue } from "../core/people.js";
import type { Pending } from "../core/run.js";
import type { PendingRow, RunRow } from "../core/store.js";
import { utc } from "../core/wording.js";
import { createLink, type LinkTarget, personNamed, readLink } from "../runs/credentials.js";
import type { Engine } from "../runs/engine.js";
import { itemOf, rowsOf } from "../runs/links.js";
import { openItems } from "../runs/view.js";
import { smtpHost } from "../servers/mail/envelope.js";
import { stateFolder } from "../servers/state-folder.js";
import { inert, type Sent } from "./channels.js";
import type { Notice } from "./notices.js";
import { LINE_CHARS } from "./notices.js";

export const contactsOf = (person: Person | undefined): ("mail" | "slack")[] => [
  ...(person?.email ? ["mail" as const] : []),
  ...(person?.slack ? ["slack" as const] : []),
];

/** Arguments are left out, since a mailbox is less guarded than the page that the link opens. */
function noticeOf(row: RunRow, item: Pending, { name }: Person, mark: unknown, prefix = ""): Notice {
  const { kind, agent, tool, items, question = "", reason, dueAt } = item;
  const [wanted, line] =
    kind === "question"
      ? ["Your answer", shorten(question, LINE_CHARS)]
      : kind === "approval"
        ? ["Your approval", `${agent} wants to call ${tool}${items ? ` ${items.length} times` : ""}.`]
        : ["Your check", `It is unknown whether a call to ${tool} took effect.`];
  const why = kind === "approval" && reason ? [shorten(reason, LINE_CHARS)] : [];
  return {
    key: `${row.id}/${hashValue(["person", row.createdAt, name, mark], 12)}`,
    occasion: "waiting",
    graph: row.job.graph,
    subject: `${prefix}${wanted} is needed for ${row.job.graph ?? `the run ${row.id}`}`,
    lines: [line, ...why, ...(dueAt ? [`Decide by ${utc(dueAt)}.`] : [])],
    facts: {},
    to: { name, runId: row.id, rows: rowsOf(item) },
  };
}

/** A notice for each person to whom an item of this waiting run is addressed. */
export async function personalNotices(engine: Engine, row: RunRow): Promise<Notice[]> {
  const { store, company } = engine;
  const people = Object.values(company.setup.settings.people);
  if (row.status !== "waiting" || row.job.dryRun || people.length === 0) return [];
  const rows = await store.pending(row.id);
  const byId = new Map(rows.map((each) => [each.id, each]));
  const groupOf = (each: PendingRow | undefined) => each?.batch ?? each?.id;
  // A batch is known by its newest row, so that deciding some rows does not announce the rest again.
  const newest = new Map(rows.map((each) => [groupOf(each), each.id]));
  return (await openItems(engine, row, rows)).flatMap((item) => {
    const reminders = remindersDue(item);
    const mark = [newest.get(groupOf(byId.get(rowsOf(item)[0] ?? ""))), reminders];
    const prefixFor = (person: Person) =>
      !isAmong(person, item.approvers) ? "Escalated: " : reminders > 0 ? "Reminder: " : "";
    return people
      .filter((person) => isAddressedTo(item, person))
      .map((person) => noticeOf(row, item, person, mark, prefixFor(person)));
  });
}

/** The notice that replaces a link. Its key is the link's, so each link is replaced once, however often that is asked. */
export async function renewalOf(engine: Engine, secret: string): Promise<Notice> {
  const { person, ...link } = await readLink(engine, secret);
  const [item, row] = await itemOf(engine, link);
  return noticeOf(row, item, person, hashText(secret));
}

async function isStillTheirs(engine: Engine, to: LinkTarget, person: Person): Promise<boolean> {
  try {
    return isAddressedTo((await itemOf(engine, to))[0], person);
  } catch (error) {
    if (isCadreError(error) && error.code === "conflict") return false;
    throw error;
  }
}

/** A message from the bot to a member id is seen by that member alone. */
async function messageOnSlack(engine: Engine, member: string, text: string, signal: AbortSignal) {
  const { env } = engine.company.setup.settings;
  const { SLACK_BOT_TOKEN, SLACK_API_URL } = env;
  const { send } = await import("../servers/remote/http.js");
  const response = await send({
    service: "Slack",
    url: new URL(`${(SLACK_API_URL || "https://slack.com/api").replace(/\/+$/, "")}/chat.postMessage`),
    method: "POST",
    headers: { authorization: `Bearer ${SLACK_BOT_TOKEN}` },
    json: { channel: member, text, unfurl_links: false, unfurl_media: false },
    signal,
    env,
  });
  // Slack refuses with the status 200, and says so in the body.
  const { ok, error } = response.ok
    ? JSON.parse(response.body.toString())
    : { ok: false, error: response.status };
  if (!ok) throw new Error(`Slack refused the message (${shorten(String(error), 100)}).`);
}

/** One try. The link is made here, so that no stored notice holds it. */
export async function sendToPerson(
  engine: Engine,
  channel: string,
  { key, subject, lines, to }: Notice & { to: LinkTarget },
  signal: AbortSignal,
): Promise<Sent> {
  const person = personNamed(engine, to.name);
  const address = channel === "slack" ? person?.slack : person?.email;
  if (!person || !address || !(await isStillTheirs(engine, to, person))) return "withdrawn";
  const { url, expiresAt } = await createLink(engine, to);
  const warning = `The link expires on ${utc(expiresAt)}. Whoever has it decides in your name, so do not pass it on.`;
  if (channel === "slack") {
    const words = inert([`${subject}.`, ...lines].join("\n"));
    await messageOnSlack(engine, address, `${words}\n<${url}|See it and decide>\n${warning}`, signal);
    return "sent";
  }
  const { sendMail } = await import("../servers/mail/send.js");
  const { dir, env } = engine.company.setup.settings;
  const body = `${escapeValue(lines.join("\n"))}\n\nSee it and decide: <${url}>\n\n${warning}\n`;
  // Without SMTP the mail is saved under .cadre/, which agents can neither read nor attach.
  const place = { dir: smtpHost(env) ? dir : stateFolder(dir), env };
  const { sent } = await sendMail(
    place,
    { to: address, subject: `[Cadre] ${subject}`, body },
    { effectKey: key, signal },
  );
  return sent ? "sent" : "saved";
}
