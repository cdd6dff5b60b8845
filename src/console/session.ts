import type { Identity } from "../core/people.js";
import { Refusal, request } from "./api.js";
import { textOf } from "./hooks.js";
import { forgetKept, keep, kept } from "./kept.js";
import { announce } from "./parts/messages.js";
import { currentToken, setToken } from "./token.js";

const WANTED = "wanted";
const OLD_LINK =
  "That link no longer signs in. Each start of the server prints a new one, and a person's link ends when their token is revoked.";

/** The server's own token may change when it restarts, so the browser keeps a session in its place. */
export async function signIn(given: string): Promise<void> {
  const { name }: Identity = await (await request("me", {}, given)).json();
  const { token = given } = name ? {} : await (await request("session", { method: "POST" }, given)).json();
  keep(WANTED, undefined);
  setToken(token);
}

/** Leaves nothing that was typed for the next person at this browser. */
export function signOut(): void {
  const token = currentToken();
  forgetKept(Date.now());
  setToken(null);
  // This browser has forgotten the session, whether or not the server hears of it.
  request("session", { method: "DELETE" }, token).catch(() => {});
}

/** Notes the page that a visitor came for, since the link that signs them in may open in another tab. */
export function rememberAddress(): void {
  if (/^#\/./.test(location.hash)) keep(WANTED, location.hash);
}

/** `cadre serve` prints a link that ends in `#token=…`. It is not left in the address bar. */
export async function takeTokenFromAddress(): Promise<void> {
  const written = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!written) return;
  history.replaceState(null, "", kept<string>(WANTED) ?? "#/");
  dispatchEvent(new Event("hashchange"));
  // A plus is a plus here, and a stray percent sign is kept.
  const token = new URLSearchParams(`t=${written.replace(/[+&]/g, encodeURIComponent)}`).get("t") ?? "";
  await signIn(token).catch((error) => {
    const why = error instanceof Refusal && error.status === 401 ? OLD_LINK : textOf(error);
    if (currentToken()) announce(`${why} You are still signed in as before.`);
    else setToken(null, why);
  });
}
