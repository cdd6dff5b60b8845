import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, extname, relative, sep } from "node:path";
import type { FetchMessageObject, ImapFlow, MessageAddressObject } from "imapflow";
import PostalMime, { type Attachment } from "postal-mime";
import { z } from "zod";
import { Fence } from "../files/fence.js";
import { readHtml } from "../remote/html.js";

const MOST_MAIL_BYTES = 35_000_000;
const MOST_TEXT_CHARS = 50_000;
const MOST_HTML_CHARS = 2_000_000;
const MOST_ATTACHMENTS = 20;
const MOST_ADDRESSES = 100;
/** SMTP's own limit. With those above it keeps a mail within the 1 MB that a waiting step can be handed. */
const MOST_ADDRESS_CHARS = 254;

export const headingSchema = z.object({
  uid: z.number().describe("Its number in its folder"),
  messageId: z.string(),
  from: z.string().describe("The address that it claims to be from"),
  name: z.string(),
  to: z.array(z.string()),
  cc: z.array(z.string()),
  subject: z.string(),
  date: z.string().describe("When it arrived"),
});

export const mailSchema = headingSchema.extend({
  text: z.string(),
  unquoted: z.string().describe("The text above the first quotation of an earlier mail"),
  attachments: z.array(z.object({ name: z.string(), type: z.string(), size: z.number(), path: z.string() })),
  notes: z.array(z.string()).describe("What was left out"),
});

export type Heading = z.infer<typeof headingSchema>;
export type ReceivedMail = z.infer<typeof mailSchema>;

/** What must be fetched to make a heading. */
export const HEADING = { envelope: true, internalDate: true, size: true };

const line = (text = "") =>
  text
    .replace(/[\p{Cc}\u2028\u2029]+/gu, " ")
    .trim()
    .slice(0, 1000);
const addresses = (list: MessageAddressObject[] = []) =>
  list.slice(0, MOST_ADDRESSES).flatMap(({ address }) => line(address).slice(0, MOST_ADDRESS_CHARS) || []);

export function headingOf({ uid, envelope = {}, internalDate }: FetchMessageObject): Heading {
  const [from] = envelope.from ?? [];
  return {
    uid,
    messageId: line(envelope.messageId),
    from: line(from?.address),
    name: line(from?.name),
    to: addresses(envelope.to),
    cc: addresses(envelope.cc),
    subject: line(envelope.subject),
    date: new Date(internalDate ?? Number.NaN).toJSON() ?? new Date().toISOString(),
  };
}

/** The line with which common mail programs begin to quote, in English, German, French and Chinese. */
const QUOTATION =
  /^(>|[-_]{5,}|(From|Von|De|发件人) ?[:：]|(On|Am|Le|在) ?.{0,200}\d.{0,200}(\n.{0,200})?(wrote|schrieb.{0,200}|écrit|写道) ?[:：]$)/m;

/** A sender chooses the name, so it is made plain: no folders, no hidden file, nothing that a program would obey. */
function placeFor(fence: Fence, folder: string, given: string, taken: Set<string>): string {
  const plain = given.replace(/[^\p{L}\p{N}._ ()-]+/gu, "_").replace(/^[._ ]+|[. ]+$/g, "") || "attachment";
  const extension = extname(plain).slice(0, 12);
  const name = Array.from(plain.slice(0, plain.length - extname(plain).length))
    .slice(0, 50)
    .join("");
  const numbered = `${name}-${taken.size + 1}${extension}`;
  const wanted = taken.has((name + extension).toLowerCase()) ? numbered : name + extension;
  taken.add(wanted.toLowerCase());
  try {
    return fence.writable(`${folder}/${wanted}`);
  } catch {
    return fence.writable(`${folder}/attached-${numbered.replaceAll(".", "_")}`);
  }
}

/** Saves under a folder that is named for the mail's content, so that reading a mail again adds no file. */
async function save(
  dir: string,
  source: Buffer,
  attachments: Attachment[],
): Promise<ReceivedMail["attachments"]> {
  if (attachments.length === 0) return [];
  const fence = new Fence(dir);
  const folder = `attachments/${createHash("sha256").update(source).digest("hex").slice(0, 16)}`;
  const taken = new Set<string>();
  const saved: ReceivedMail["attachments"] = [];
  for (const { filename, mimeType, content } of attachments) {
    const place = placeFor(fence, folder, filename ?? "", taken);
    const bytes = Buffer.from(content as ArrayBuffer);
    await mkdir(dirname(place), { recursive: true });
    await writeFile(place, bytes);
    const path = relative(fence.root, place).split(sep).join("/");
    saved.push({ name: line(filename ?? ""), type: line(mimeType), size: bytes.length, path });
  }
  return saved;
}

async function contentOf(source: Buffer) {
  const { text, html = "", attachments } = await PostalMime.parse(source);
  const words = text?.trim() ? text : readHtml(html.slice(0, MOST_HTML_CHARS)).text;
  // A picture that is part of the page, such as a logo, is no attachment to its reader.
  return {
    words: words.replaceAll("\r\n", "\n").trim(),
    files: attachments.filter(({ related }) => !related),
  };
}

/** Reads a mail of the open folder, and saves its attachments. One that is too large, or broken, has only its heading. */
export async function readMail(
  client: ImapFlow,
  dir: string,
  message: FetchMessageObject,
): Promise<ReceivedMail> {
  const bare = (note: string) => ({
    ...headingOf(message),
    text: "",
    unquoted: "",
    attachments: [],
    notes: [note],
  });
  if ((message.size ?? 0) > MOST_MAIL_BYTES)
    return bare(`The mail is larger than ${MOST_MAIL_BYTES / 1e6} MB, so only its heading was read.`);
  const { source } =
    (await client.fetchOne(message.uid, { source: { maxLength: MOST_MAIL_BYTES } }, { uid: true })) || {};
  if (!client.usable) throw new Error("The connection to the mailbox was lost.");
  if (!source) return bare("The mail was deleted before it could be read.");
  const content = await contentOf(source).catch((error: Error) => error);
  if (content instanceof Error) return bare(`The mail cannot be read: ${line(content.message)}`);
  const { words, files } = content;
  const text = words.slice(0, MOST_TEXT_CHARS).replace(/[\ud800-\udbff]$/, "");
  const notes = [
    words.length > text.length && `Only the first ${MOST_TEXT_CHARS} characters of the text were read.`,
    files.length > MOST_ATTACHMENTS &&
      `Only ${MOST_ATTACHMENTS} of its ${files.length} attachments were saved.`,
  ].filter((note) => note !== false);
  return {
    ...headingOf(message),
    text,
    unquoted: text.slice(0, QUOTATION.exec(text)?.index).trim() || text,
    attachments: await save(dir, source, files.slice(0, MOST_ATTACHMENTS)),
    notes,
  };
}
