const KEY = "cadre.token";

export const currentToken = (): string | null => localStorage.getItem(KEY);

export function setToken(token: string | null): void {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  // A browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}

/** `cadre serve` prints a link that ends in `#token=…`. It is not left in the address bar. */
export function takeTokenFromAddress(): void {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", "#/");
  // A plus is a plus here, and a stray percent sign is kept.
  setToken(new URLSearchParams(`t=${token.replace(/[+&]/g, encodeURIComponent)}`).get("t"));
}
