import { createHash, timingSafeEqual } from "node:crypto";

/** The token in an `Authorization` header. */
export const bearerIn = (header: string | null | undefined): string | undefined =>
  /^Bearer +(.+)$/i.exec(header ?? "")?.[1];

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Compares in a time that tells nothing of the secret. */
export const isSecret = (given: string, secret: string): boolean =>
  timingSafeEqual(digest(given), digest(secret));
