import type { Env } from "../server.js";

/** The value of a variable that a tool cannot work without. */
export function required(env: Env, variable: string, what: string): string {
  const value = env[variable]?.trim();
  if (!value) throw new Error(`Not configured: set ${variable} in .env to ${what}.`);
  return value;
}

/** The error names where the address came from and never quotes it, since it may hold a secret. */
export function httpUrl(address: string, origin: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error(`${origin} must start with http:// or https://, and hold no user name or password.`);
  }
  return url;
}

/** `path` under the base address that `variable` sets, or else under the service's own. */
export function endpoint(env: Env, variable: string, standard: string, path: string): URL {
  const url = httpUrl(env[variable]?.trim() || standard, variable);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return url;
}
