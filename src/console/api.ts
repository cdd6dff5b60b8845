import { currentToken, setToken } from "./token.js";

/** A path under /api, with each value escaped. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

/** Throws the server's own message. The address is relative, so that a proxy may add a prefix. */
export async function request(at: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${at}`, { ...init, headers }).catch((cause: unknown) => {
    throw new Error("The server does not answer. Is cadre serve running?", { cause });
  });
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) setToken(null);
  const body: { error?: { message?: string } } = await response.json().catch(() => ({}));
  throw new Error(body.error?.message ?? `The server answered with status ${response.status}.`);
}

export async function get<T>(at: string): Promise<T> {
  return (await request(at)).json();
}

/** Changes something, and has everything on the screen read again. */
export async function send<T>(at: string, body: object = {}, method = "POST"): Promise<T> {
  try {
    return await (await request(at, { method, body: JSON.stringify(body) })).json();
  } finally {
    dispatchEvent(new Event("cadre:changed"));
  }
}
