import { z } from "zod";
import { CadreError } from "../core/errors.js";
import type { Documents } from "../core/store.js";
import type { Redact } from "../journal/secrets.js";

export const COLLECTION = "memory";
export const SHARED = "organisation";
export const MAX_ENTRY_CHARS = 500;

const storedSchema = z.object({
  version: z.literal(1),
  scope: z.string(),
  text: z.string(),
  /** A person's word on whether it is a rule. */
  pinned: z.boolean().optional(),
  runId: z.string().optional(),
  updatedAt: z.string(),
});

export type Entry = Omit<z.infer<typeof storedSchema>, "version"> & { id: string; standing: boolean };

const RULE =
  /\b(never|always|must|do not|don['’]t|under no circumstances)\b|不要|不得|不准|不许|禁止|严禁|必须|务必|一律|永远|始终|切勿/i;

export const isStanding = ({ pinned, text }: Pick<Entry, "pinned" | "text">): boolean =>
  pinned ?? RULE.test(text);

/** Newest first. An entry in a later release's format is passed over, and left as it is. */
export async function readEntries(documents: Documents): Promise<Entry[]> {
  const entries = (await documents.list(COLLECTION)).flatMap(([id, stored]) => {
    const { data } = storedSchema.safeParse(stored);
    if (!data) return [];
    const { version: _version, ...fields } = data;
    return { id, ...fields, standing: isStanding(fields) };
  });
  return entries.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
}

export async function writeEntry(
  documents: Documents,
  entry: Omit<Entry, "updatedAt" | "standing">,
): Promise<Entry> {
  const { id, scope, text, pinned, runId } = entry;
  const fields = {
    scope,
    text,
    ...(pinned !== undefined && { pinned }),
    ...(runId && { runId }),
    updatedAt: new Date().toISOString(),
  };
  await documents.put(COLLECTION, id, { version: 1, ...fields });
  return { id, ...fields, standing: isStanding(fields) };
}

/** Credentials that no setting names, known by their form or by the words before them. */
const CREDENTIALS = [
  /\[secret\]|-----BEGIN [A-Z ]*PRIVATE KEY/,
  /\b(sk-|gh[pousr]_|github_pat_|xox[abprs]-|AKIA|eyJ)(?=[\w-]*\d)[\w-]{16,}/,
  /:\/\/[^\s:/@]+:[^\s/@]+@/,
  /(password|passphrase|api key|access token|密码|密钥)\s*(is|[:=：是为])\s*(?=[!-~]*\d)[!-~]{6,}/i,
];

/** `written` as one line. Throws `invalid_call` if it cannot be an entry. */
export function checkedText(written: string, redact: Redact): string {
  const text = written.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const refuse = (message: string) => new CadreError("invalid_call", message);
  if (!text) throw refuse("The entry is empty.");
  if (text.length > MAX_ENTRY_CHARS) {
    throw refuse(`An entry holds up to ${MAX_ENTRY_CHARS} characters. Split it, or put it in a document.`);
  }
  if (redact(written) !== written || CREDENTIALS.some((form) => form.test(text))) {
    throw refuse("The entry seems to hold a password or a key, so it was not stored. Keep those in .env.");
  }
  return text;
}
