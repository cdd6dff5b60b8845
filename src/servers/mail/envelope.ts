// Who a mail is from and to, and its id. The gate works these out too, before and after a call.
import { createHash } from "node:crypto";
import { domainToASCII } from "node:url";
import { required } from "../remote/settings.js";
import type { Env } from "../server.js";
import { parseAddresses } from "./addresses.js";

const MAX_RECIPIENTS = 100;

/** With none, a mail is only saved in the outbox. */
export const smtpHost = (env: Env): string | undefined => env.SMTP_HOST?.trim();

export function recipientsOf(mail: { to: string | string[]; cc?: string | string[] }) {
  const to = parseAddresses(mail.to, "to");
  const cc = parseAddresses(mail.cc ?? [], "cc");
  if (to.length === 0) throw new Error("to is empty. Give at least one address.");
  if (to.length + cc.length > MAX_RECIPIENTS) {
    throw new Error(`One mail takes at most ${MAX_RECIPIENTS} recipients. Send several.`);
  }
  return { to, cc };
}

export function sender(env: Env, forSmtp: boolean) {
  const login = env.SMTP_USER?.includes("@") ? env.SMTP_USER : undefined;
  const SMTP_FROM = env.SMTP_FROM?.trim() || login || (forSmtp ? "" : "Cadre <cadre@localhost>");
  const text = required({ SMTP_FROM }, "SMTP_FROM", "the sender's address");
  const [from, ...others] = parseAddresses(text, "SMTP_FROM");
  if (!from || others.length > 0) throw new Error("SMTP_FROM must be one address.");
  return from;
}

/** The same each time that one effect is sent. */
export function messageIdOf(effectKey: string, from: { address: string }): string {
  const id = createHash("sha256").update(effectKey).digest("hex").slice(0, 32);
  return `<${id}@${domainToASCII(from.address.split("@")[1] ?? "")}>`;
}
