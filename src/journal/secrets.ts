import { isObject } from "../core/json.js";
import { CREDENTIALS } from "../core/people.js";

/** What stands in place of a secret. */
export const HIDDEN = "[secret]";

export type Redact = <T>(value: T) => T;

/** Each secret as it stands in text, in a URL and in JSON, longest first. */
function spellingsOf(secrets: readonly string[]): string[] {
  const spellings = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret),
    JSON.stringify(secret).slice(1, -1),
  ]);
  return [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
}

/** Replaces each secret, and any person's token or link, wherever it stands in a JSON value. A value that holds none is returned as it is. */
export function redactor(secrets: readonly string[]): Redact {
  const hidden = spellingsOf(secrets);
  const clean = (value: unknown): unknown => {
    if (typeof value === "string")
      return hidden.reduce(
        (text, secret) => text.replaceAll(secret, HIDDEN),
        value.replace(CREDENTIALS, HIDDEN),
      );
    if (Array.isArray(value)) return value.map(clean);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [clean(key), clean(item)]));
  };
  const quoted = hidden.map((secret) => JSON.stringify(secret).slice(1, -1));
  return <T>(value: T) => {
    const json = JSON.stringify(value) ?? "";
    return json.search(CREDENTIALS) >= 0 || quoted.some((secret) => json.includes(secret))
      ? (clean(value) as T)
      : value;
  };
}

/** Redacts a text that arrives in pieces. An ending that could grow into a secret waits for the next piece. */
export function pieceRedactor(secrets: readonly string[]): (piece: string) => string {
  const hidden = spellingsOf(secrets);
  const redact = redactor(secrets);
  let pending = "";
  const opensSecret = (end: string) => hidden.some((secret) => secret !== end && secret.startsWith(end));
  return (piece) => {
    pending += piece;
    let cut = Math.max(0, pending.length - (hidden[0]?.length ?? 0));
    while (cut < pending.length && !opensSecret(pending.slice(cut))) cut++;
    const [ready, rest] = [redact(pending.slice(0, cut)), pending.slice(cut)];
    // The cut must not go through a whole secret whose end is the start of another.
    if (ready + redact(rest) !== redact(pending)) return "";
    pending = rest;
    return ready;
  };
}
