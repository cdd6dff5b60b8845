import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import MailComposer from "nodemailer/lib/mail-composer";
import { withoutEscapes } from "../markdown-input.js";
import { required } from "../remote/settings.js";
import type { Call, Workspace } from "../server.js";
import { readAttachments } from "./attachments.js";
import { messageIdOf, recipientsOf, sender } from "./envelope.js";
import { toHtml } from "./html.js";
import { deliver, readSmtp } from "./smtp.js";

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
  /** Everyone in `to` was refused, so only copies went out. */
  missed?: true;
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
  const { to, cc } = recipientsOf(mail);
  const composed = new MailComposer({
    from,
    to,
    cc,
    messageId: messageIdOf(call.effectKey ?? randomUUID(), from),
    subject: mail.subject.replace(/[\p{Cc}\u2028\u2029]+/gu, " ").trim(),
    text: withoutEscapes(mail.body),
    html: toHtml(mail.body),
    attachments: await readAttachments(dir, mail.attachments ?? [], call.copies),
    disableFileAccess: true,
    disableUrlAccess: true,
    newline: "windows",
  }).compile();
  const messageId = composed.messageId();
  const message = await composed.build();
  if (!smtp) {
    const file = await saveToOutbox(dir, `${slug(mail.subject)}-${messageId.slice(1, 13)}`, message);
    return { sent: false, messageId, accepted: [], rejected: [], file };
  }
  const envelope = composed.getEnvelope();
  const addressees = new MailComposer({ to }).compile().getEnvelope().to;
  const route = { from: envelope.from || from.address, to: envelope.to };
  const { accepted, rejected } = await deliver(smtp, route, message, call.signal);
  const missed = addressees.every((address) => rejected.includes(address));
  return { sent: true, messageId, accepted, rejected, file: null, ...(missed && { missed }) };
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
