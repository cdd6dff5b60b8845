import type { EventWait } from "./signals.js";

/** The event of a reply to a mail. Its key is the Message-ID of the mail that it answers. */
export const MAIL_REPLY = "mail.reply";

/** What a run waits for, in a sentence. The console loads this file, so it imports no code. */
export function waitsIn([first, ...others]: readonly EventWait[]): string {
  const what =
    first?.event === MAIL_REPLY ? "a reply to its mail" : `the event ${first?.event} for ${first?.key}`;
  return `It waits for ${what}${others.length > 0 ? `, and for ${others.length} more` : ""}.`;
}
