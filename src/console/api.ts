import type { Run } from "../core/run.js";
import { keep, kept } from "./kept.js";
import { currentToken, setToken } from "./token.js";

/** A path under /api, with each value escaped. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value)));

/** The server has answered, and said no. After any other error, nobody knows whether it acted. */
export class Refusal extends Error {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** Throws the server's own message. The address is relative, so that a proxy may add a prefix. */
export async function request(at: string, init: RequestInit = {}, token = currentToken()): Promise<Response> {
  const headers = new Headers({ Authorization: `Bearer ${token}` });
  if (typeof init.body === "string") headers.set("Content-Type", "application/json");
  const response = await fetch(`api/${at}`, { ...init, headers }).catch((cause: unknown) => {
    throw new Error("The server does not answer. Check your connection, and try again.", { cause });
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401 && token === currentToken())
    setToken(null, "Your session has ended, or your token was revoked. What you had typed is kept.");
  const body: { error?: { message?: string } } = await response.json().catch(() => ({}));
  const message = body.error?.message ?? `The server answered with status ${status}.`;
  throw status < 500 ? new Refusal(message, status) : new Error(message);
}

export async function get<T>(at: string): Promise<T> {
  return (await request(at)).json();
}

/** Changes something, and has everything on the screen read again. */
export async function send<T>(at: string, body: object = {}, method = "POST"): Promise<T> {
  try {
    return await (
      await request(at, { method, body: body instanceof FormData ? body : JSON.stringify(body) })
    ).json();
  } finally {
    dispatchEvent(new Event("cadre:changed"));
  }
}

/**
 * Sends what starts a run. The run's id is chosen here, and is used again for the same body until the server has
 * accepted it. So pressing again after a lost reply starts no second run.
 */
export async function startRun(at: string, body: object = {}, files: File[] = []): Promise<Run> {
  const text = JSON.stringify([
    body,
    files.map(({ name, size, lastModified }) => [name, size, lastModified]),
  ]);
  const digest = text.split("").reduce((sum, char) => (Math.imul(sum, 31) + char.charCodeAt(0)) | 0, 0);
  const key = `start:${at}:${text.length}:${digest}`;
  const id = kept<string>(key) ?? newRunId();
  keep(key, id);
  const form = new FormData();
  form.set("job", JSON.stringify({ id, ...body }));
  for (const file of files) form.append("file", file);
  const run = await send<Run>(at, files.length > 0 ? form : { id, ...body });
  keep(key, undefined);
  return run;
}

export function newRunId(): string {
  const digits = [...crypto.getRandomValues(new Uint8Array(5))].map((byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `${new Date().toISOString().slice(0, 10).replaceAll("-", "")}-${digits.join("")}`;
}
