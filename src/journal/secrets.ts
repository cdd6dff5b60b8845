import { isObject } from "../core/json.js";

export type Redact = <T>(value: T) => T;

/** Replaces each secret, wherever it stands in a JSON value. A value that holds none is returned as it is. */
export function redactor(secrets: readonly string[]): Redact {
  const spellings = secrets.flatMap((secret) => [
    secret,
    encodeURIComponent(secret),
    JSON.stringify(secret).slice(1, -1),
  ]);
  const hidden = [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
  const clean = (value: unknown): unknown => {
    if (typeof value === "string")
      return hidden.reduce((text, secret) => text.replaceAll(secret, "[secret]"), value);
    if (Array.isArray(value)) return value.map(clean);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [clean(key), clean(item)]));
  };
  const quoted = hidden.map((secret) => JSON.stringify(secret).slice(1, -1));
  return <T>(value: T) => {
    if (hidden.length === 0) return value;
    const json = JSON.stringify(value) ?? "";
    return quoted.some((secret) => json.includes(secret)) ? (clean(value) as T) : value;
  };
}
