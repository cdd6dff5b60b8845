import addressparser, { type MailboxAddress } from "nodemailer/lib/addressparser";

export const ADDRESS = /^[^\s@<>(),;:"\\]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*$/u;

/** Every mailbox in one text or several, as people type them. Anything doubtful is refused, never dropped. */
export function parseAddresses(given: string | string[], field: string): MailboxAddress[] {
  const texts = [given].flat().map((text) => text.trim());
  return texts.filter(Boolean).flatMap((text) => {
    const listed = text.replace(/[，；、]/g, ",");
    const mailboxes = addressparser(listed, { flatten: true });
    // An address before a colon is taken for the name of a group, and would get no mail.
    const hidesOne = addressparser(listed).some(({ name, group }) => group && name.includes("@"));
    // The parser takes the second of two addresses with only a space between them for a name.
    const isSound = ({ name, address }: MailboxAddress) =>
      ADDRESS.test(address) && (!name.includes("@") || name === address);
    if (mailboxes.length > 0 && mailboxes.every(isSound) && !hidesOne && !/\p{Cc}/u.test(text))
      return mailboxes;
    throw new Error(
      `${field} is ${JSON.stringify(text.slice(0, 200))}. Write each address as ada@example.com or ` +
        "Ada <ada@example.com>, on one line, with commas between them.",
    );
  });
}
