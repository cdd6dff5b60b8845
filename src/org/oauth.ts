import { z } from "zod";
import { suggest } from "../core/errors.js";
import { isObject } from "../core/json.js";
import type { OAuthSettings } from "../core/login.js";
import type { Path } from "../core/references.js";
import type { Document } from "./document.js";
import { validate } from "./validate.js";

const text = z.union([z.string(), z.number()]).transform(String).optional();

const oauthSchema = z.strictObject({
  clientId: text,
  clientSecret: text,
  scopes: z.union([z.string(), z.array(z.string())]).optional(),
  issuer: z.string().optional(),
  redirectUri: z.string().optional(),
  callbackPort: z.coerce.number().int().min(1).max(65_535).optional(),
  grant: z.enum(["authorization_code", "client_credentials"]).optional(),
  enabled: z.boolean().optional(),
});

const KEYS = Object.keys(oauthSchema.shape);
const ALIASES = new Map([
  ...KEYS.map((key) => [key.toLowerCase(), key] as const),
  ...Object.entries({ scope: "scopes", granttype: "grant", redirecturl: "redirectUri" }),
]);

/** A server's `oauth`, or Cursor's `auth`. Other clients write `CLIENT_ID` and `client_id` for `clientId`. */
export function readOAuth(document: Document, at: Path, written: unknown): OAuthSettings | undefined {
  if (written === true || written === "oauth") return {};
  if (!written) return undefined;
  if (!isObject(written)) return document.warn(at, "This is ignored. Put a token under headers.", true);
  const entries = Object.entries(written).flatMap(([key, value]) => {
    const known = ALIASES.get(key.replaceAll("_", "").toLowerCase());
    if (!known) document.warn([...at, key], `"${key}" is ignored. ${suggest(key, KEYS)}`, true);
    return known ? [[known, value]] : [];
  });
  const fields = validate(document, oauthSchema, Object.fromEntries(entries), { at });
  if (!fields || fields.enabled === false) return undefined;
  const { clientId, clientSecret, scopes = [], issuer, callbackPort, grant } = fields;
  const unattended = grant === "client_credentials";
  if (unattended && !(clientId && clientSecret))
    return document.fault(at, "Client credentials need a clientId and a clientSecret.", true);
  const redirectUri =
    fields.redirectUri ?? (callbackPort ? `http://localhost:${callbackPort}/callback` : undefined);
  if (redirectUri && !redirectUri.includes("${") && !/^https?:$/.test(URL.parse(redirectUri)?.protocol ?? ""))
    return document.fault([...at, "redirectUri"], "Write an address that starts with http:// or https://.");
  const scope = [scopes].flat().join(" ") || undefined;
  return { clientId, clientSecret, scope, issuer, redirectUri, unattended };
}
