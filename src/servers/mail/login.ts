import { z } from "zod";
import { send, tryJson } from "../remote/http.js";
import { httpUrl, required } from "../remote/settings.js";
import type { Env } from "../server.js";

/** A password, or the settings with which an access token is fetched for XOAUTH2. */
export type Login = { user: string; pass: string } | { user: string; oauth: Env };

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/i.test(host);

/** Without a password of its own, a login uses OAuth if that is set up. */
export function readLogin(env: Env, user: string, passVariable: string, what: string): Login {
  if (!env[passVariable]?.trim() && env.MAIL_OAUTH_URL?.trim()) return { user, oauth: env };
  return { user, pass: required(env, passVariable, what) };
}

const replySchema = z.object({
  access_token: z.string().min(1).optional(),
  expires_in: z.coerce.number().default(3600),
  refresh_token: z.string().optional(),
  error: z.string().optional(),
});

/** A token is replaced this long before it runs out. */
const MARGIN_MS = 60_000;

interface Grant {
  token?: Promise<string>;
  until: number;
  /** The newest one, where the provider replaces it at each use. */
  refreshToken?: string;
}

const grants = new WeakMap<Env, Grant>();

async function fetchToken(env: Env, grant: Grant): Promise<string> {
  const url = httpUrl(required(env, "MAIL_OAUTH_URL", "your provider's token address"), "MAIL_OAUTH_URL");
  if (url.protocol !== "https:" && !isLoopback(url.hostname))
    throw new Error("MAIL_OAUTH_URL must start with https://.");
  const refresh_token = grant.refreshToken ?? env.MAIL_OAUTH_REFRESH_TOKEN?.trim();
  const fields = {
    grant_type: refresh_token ? "refresh_token" : "client_credentials",
    client_id: required(env, "MAIL_OAUTH_CLIENT_ID", "the id of your application"),
    client_secret: env.MAIL_OAUTH_CLIENT_SECRET?.trim(),
    scope: env.MAIL_OAUTH_SCOPE?.trim(),
    refresh_token,
  };
  const form = new URLSearchParams(
    Object.entries(fields).filter((field): field is [string, string] => !!field[1]),
  );
  // Several mails may be waiting for this one token, so none of them can cancel the request.
  const { signal } = new AbortController();
  const response = await send({
    service: "The mail's OAuth server",
    url,
    method: "POST",
    form,
    signal,
  });
  const reply = tryJson(response, replySchema);
  if (!reply?.access_token) {
    const cause = reply?.error?.slice(0, 60) ?? `HTTP ${response.status}`;
    throw new Error(
      `The mail's OAuth server gave no token (${cause}). Check the MAIL_OAUTH_ settings in .env.`,
    );
  }
  grant.until = Date.now() + reply.expires_in * 1000 - MARGIN_MS;
  grant.refreshToken = reply.refresh_token ?? refresh_token;
  return reply.access_token;
}

/** An access token from a refresh token or, without one, from the application's own credentials. */
export function accessToken(env: Env): Promise<string> {
  const grant = grants.get(env) ?? { until: 0 };
  grants.set(env, grant);
  if (grant.token && Date.now() < grant.until) return grant.token;
  grant.until = Number.POSITIVE_INFINITY;
  grant.token = fetchToken(env, grant);
  grant.token.catch(() => forgetToken(env));
  return grant.token;
}

/** Call this when a mail server has refused the token, so that the next login fetches another. */
export function forgetToken(env: Env): void {
  const grant = grants.get(env);
  if (grant) grant.until = 0;
}
