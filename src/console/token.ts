const KEY = "cadre.token";

let refusal: string | undefined;

export const currentToken = (): string | null => localStorage.getItem(KEY);

/** Why this tab is signed out, unless the person chose that. */
export const whySignedOut = (): string | undefined => refusal;

export function setToken(token: string | null, why?: string): void {
  refusal = why;
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  // A browser tells only the other tabs.
  dispatchEvent(new Event("storage"));
}
