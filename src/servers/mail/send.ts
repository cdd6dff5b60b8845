import { createHash, randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { domainToASCII } from "node:url";
import MailComposer from "nodemailer/lib/mail-composer";
import { required } from "../remote/settings.js";
import type { Call, Env, Workspace } from "../server.js";
import { parseAddresses } from "./addresses.js";
import { readAttachments } from "./attachments.js";
import { toHtml } from "./html.js";
import { deliver, readSmtp } from "./smtp.js";

const MAX_RECIPIENTS = 100;

export interface Mail {
  to: string | string[];
  cc?: string | string[];
  subject: string;
  /** Markdown. */
  body: string;
  attachments?: string[];
  /** Holds the mail to the route that it was planned and approved for, though the settings change meanwhile. */
  via?: "smtp" | "outbox";
}

export interface Receipt {
  /** False when the message went to the outbox. */
  sent: boolean;
  messageId: string;
  accepted: string[];
  rejected: string[];
  /** The absolute path of the `.eml` file in the outbox. */
  file: string | null;
}

/**
 * Sends by SMTP or, when `SMTP_HOST` is unset, writes to `outbox/`. If it throws `UnknownOutcome` the mail
 * may have gone; after any other error it has not.
 */
export async function sendMail(
  { dir, env }: Workspace,
  mail: Mail,
  call: Partial<Call> = {},
): Promise<Receipt> {
  if (mail.via === "smtp") required(env, "SMTP_HOST", "the name of your mail server");
  const smtp = mail.via === "outbox" ? undefined : readSmtp(env);
  const from = sender(env, smtp !== undefined);
  const to = parseAddresses(mail.to, "to");
  const cc = parseAddresses(mail.cc ?? [], "cc");
  if (to.length === 0) throw new Error("to is empty. Give at least one address.");
  if (to.length + cc.length > MAX_RECIPIENTS) {
    throw new Error(`One mail takes at most ${MAX_RECIPIENTS} recipients. Send several.`);
  }
  const id = createHash("sha256")
    .update(call.effectKey ?? randomUUID())
    .digest("hex")
    .slice(0, 32);
  const composed = new MailComposer({
    from,
    to,
    cc,
    messageId: `<${id}@${domainToASCII(from.address.split("@")[1] ?? "")}>`,
    subject: mail.subject.replace(/[\p{Cc}\u2028\u2029]+/gu, " ").trim(),
    text: mail.body,
    html: toHtml(mail.body),
    attachments: await readAttachments(dir, mail.attachments ?? []),
    disableFileAccess: true,
    disableUrlAccess: true,
    newline: "windows",
  }).compile();
  const messageId = composed.messageId();
  const message = await composed.build();
  if (!smtp) {
    const file = await saveToOutbox(dir, `${slug(mail.subject)}-${id.slice(0, 12)}`, message);
    return { sent: false, messageId, accepted: [], rejected: [], file };
  }
  const envelope = composed.getEnvelope();
  const route = { from: envelope.from || from.address, to: envelope.to };
  const { accepted, rejected } = await deliver(smtp, route, message, call.signal);
  return { sent: true, messageId, accepted, rejected, file: null };
}

function sender(env: Env, forSmtp: boolean) {
  const login = env.SMTP_USER?.includes("@") ? env.SMTP_USER : undefined;
  const SMTP_FROM = env.SMTP_FROM?.trim() || login || (forSmtp ? "" : "Cadre <cadre@localhost>");
  const text = required({ SMTP_FROM }, "SMTP_FROM", "the sender's address");
  const [from, ...others] = parseAddresses(text, "SMTP_FROM");
  if (!from || others.length > 0) throw new Error("SMTP_FROM must be one address.");
  return from;
}

function slug(subject: string): string {
  const words = subject.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["mail"];
  return Array.from(words.join("-")).slice(0, 40).join("");
}

async function saveToOutbox(dir: string, name: string, message: Buffer): Promise<string> {
  const file = resolve(dir, "outbox", `${name}.eml`);
  await mkdir(resolve(dir, "outbox"), { recursive: true });
  await writeFile(file, message);
  return file;
}
