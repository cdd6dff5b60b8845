// What the gate knows of the bundled mail server's one write, beyond its schema.
import type { JsonObject } from "../core/json.js";
import type { Settings } from "../core/settings.js";
import { attachable } from "../servers/mail/attachments.js";
import { messageIdOf, recipientsOf, sender, smtpHost } from "../servers/mail/envelope.js";
import type { Mail } from "../servers/mail/send.js";

const isMail = ({ servers }: Settings, tool: string) => tool === "mail.send" && servers.mail?.bundled;

/** Throws if a person's edit gives a mail that the server would refuse. The arguments must fit the tool's schema. */
export async function checkEditedMail(
  settings: Settings,
  tool: string,
  shown: JsonObject,
  edited: JsonObject,
): Promise<void> {
  if (!isMail(settings, tool)) return;
  const mail = edited as unknown as Mail;
  recipientsOf(mail);
  if (!mail.subject.trim()) throw new Error("The subject is empty.");
  // The steps around the call count it as sent or as saved by the route that they chose.
  if (mail.via !== undefined && mail.via !== shown.via)
    throw new Error("via says whether the run sends its mails or only saves them, and cannot be edited.");
  const before = [shown.attachments].flat();
  for (const path of mail.attachments ?? []) if (!before.includes(path)) await attachable(settings.dir, path);
}

/** An edit that says nothing of the mail's route keeps it. */
export const withRoute = (
  settings: Settings,
  tool: string,
  { via }: JsonObject,
  edited: JsonObject,
): JsonObject => (isMail(settings, tool) && via !== undefined ? { via, ...edited } : edited);

/** The Message-ID under which an effect went, if it is a mail. */
export function messageIdFor(settings: Settings, tool: string, effect: string): string | undefined {
  if (!isMail(settings, tool)) return undefined;
  try {
    return messageIdOf(effect, sender(settings.env, false));
  } catch {
    // The server cannot have made a mail from a sender that is wrong.
    return undefined;
  }
}

export const onlySavesMail = (settings: Settings, tool = ""): boolean =>
  Boolean(isMail(settings, tool)) && !smtpHost(settings.env);
