import { createHmac } from "node:crypto";
import { bearerIn, isSecret } from "../core/bearer.js";
import { CadreError } from "../core/errors.js";

/** How far a Standard Webhooks timestamp may be from the clock, as that specification's libraries have it. */
const TOLERANCE_MS = 300_000;

const refusal = (message: string) => new CadreError("denied", message);

/** Svix sends the Standard Webhooks headers under its own name. */
const standard = (headers: Headers, name: string) =>
  headers.get(`webhook-${name}`) ?? headers.get(`svix-${name}`);

/** Standard Webhooks gives its keys in base64, usually after `whsec_`. */
function standardKey(secret: string): Buffer {
  const encoded = secret.replace(/^whsec_/, "");
  return /^[A-Za-z0-9+/]+={0,2}$/.test(encoded) ? Buffer.from(encoded, "base64") : Buffer.from(secret);
}

/** Throws unless the request proves that its sender knows the secret. Returns the id that the sender gave the event. */
export function verify({ headers, url }: Request, body: Buffer, secret: string): string | undefined {
  const github = headers.get("x-hub-signature-256");
  const signatures = standard(headers, "signature");
  if (github !== null) {
    if (isSecret(github, `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`))
      return headers.get("x-github-delivery") || github;
    throw refusal("X-Hub-Signature-256 does not fit this body and this webhook's secret.");
  }
  if (signatures !== null) {
    const [id, timestamp] = [standard(headers, "id"), standard(headers, "timestamp")];
    const signed = createHmac("sha256", standardKey(secret)).update(`${id}.${timestamp}.`).update(body);
    const expected = `v1,${signed.digest("base64")}`;
    if (!id || !signatures.split(" ").some((signature) => isSecret(signature, expected)))
      throw refusal("webhook-signature does not fit this body and this webhook's secret.");
    if (Math.abs(Date.now() - Number(timestamp) * 1000) <= TOLERANCE_MS) return id;
    throw refusal(
      `webhook-timestamp is more than ${TOLERANCE_MS / 60_000} minutes from this server's clock.`,
    );
  }
  const token = new URL(url).searchParams.get("token") ?? bearerIn(headers.get("authorization"));
  if (token && isSecret(token, secret)) return headers.get("idempotency-key") || undefined;
  throw refusal(
    token
      ? "That is not this webhook's secret."
      : "Sign the request as GitHub or Standard Webhooks do, or send the header Authorization: Bearer SECRET.",
  );
}
