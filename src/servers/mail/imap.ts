import type { ImapFlow, ImapFlowOptions, SearchObject } from "imapflow";
import { required } from "../remote/settings.js";
import { type Env, PassingFault } from "../server.js";
import { accessToken, forgetToken, isLoopback, type Login, readLogin } from "./login.js";

const SECURITY: Record<string, ImapFlowOptions> = {
  tls: { secure: true },
  starttls: { secure: false, doSTARTTLS: true },
  none: { secure: false, doSTARTTLS: false },
};

function readImap(env: Env): { options: ImapFlowOptions; login: Login } {
  const host = required(env, "IMAP_HOST", "the name of your mailbox's server");
  if (/[/@\s]|^[^:]+:\d+$/.test(host))
    throw new Error("Set IMAP_HOST to a name alone, such as imap.example.com, and its port in IMAP_PORT.");
  const chosen = env.IMAP_SECURITY?.trim().toLowerCase();
  if (chosen && !Object.hasOwn(SECURITY, chosen))
    throw new Error("Set IMAP_SECURITY to tls, starttls or none.");
  const port = Number(env.IMAP_PORT?.trim() || (chosen && chosen !== "tls" ? 143 : 993));
  if (!Number.isInteger(port) || port < 1 || port > 65_535)
    throw new Error("Set IMAP_PORT to a port number, such as 993 or 143.");
  // Left to itself, imapflow sends the password in the clear to a server that offers no STARTTLS.
  const usual = port === 993 ? SECURITY.tls : isLoopback(host) ? { secure: false } : SECURITY.starttls;
  const user = required(env, "IMAP_USER", "the mailbox's login");
  const login = readLogin(env, user, "IMAP_PASS", "the password of IMAP_USER");
  return { login, options: { host, port, ...(chosen ? SECURITY[chosen] : usual) } };
}

type ImapError = Error & { code?: string; authenticationFailed?: boolean; responseText?: string };

function explain({ message, code = "", authenticationFailed }: ImapError, login: Login): Error {
  if (authenticationFailed) {
    if ("oauth" in login) forgetToken(login.oauth);
    const secret = "oauth" in login ? "the MAIL_OAUTH_ settings" : "IMAP_PASS";
    return new Error(`The mailbox refused the login. Check IMAP_USER and ${secret}.`);
  }
  const fault = `The mailbox cannot be reached (${message.replace(/\s+/g, " ").slice(0, 200)}).`;
  return /^(ECONN|EPIPE|EAI_AGAIN|E(NET|HOST)UNREACH|NoConnection|Closed)|timeout|timedout/i.test(code)
    ? new PassingFault(`${fault} Try again later.`)
    : new Error(`${fault} Check IMAP_HOST, IMAP_PORT and IMAP_SECURITY.`);
}

/** Logs in to the mailbox. The caller must `close` it, and `signal` does so too. */
export async function openMailbox(env: Env, signal: AbortSignal): Promise<ImapFlow> {
  const { options, login } = readImap(env);
  const auth = "oauth" in login ? { user: login.user, accessToken: await accessToken(login.oauth) } : login;
  const { ImapFlow } = await import("imapflow");
  signal.throwIfAborted();
  const client = new ImapFlow({
    ...options,
    auth,
    logger: false,
    disableAutoIdle: true,
    connectionTimeout: 20_000,
  });
  const close = () => client.close();
  signal.addEventListener("abort", close);
  client.once("close", () => signal.removeEventListener("abort", close));
  // The command in progress is rejected too, and that is where the fault is told.
  client.on("error", () => {});
  try {
    await client.connect();
  } catch (error) {
    close();
    throw explain(error as ImapError, login);
  }
  return client;
}

/** Opens a folder so that nothing in it can change, not even the marks of what has been read. */
export async function openFolder(client: ImapFlow, folder: string) {
  try {
    return await client.mailboxOpen(folder, { readOnly: true });
  } catch (error) {
    const names = (await client.list()).map(({ path }) => path);
    if (names.includes(folder)) throw error;
    throw new Error(`The mailbox has no folder "${folder}". It has: ${names.slice(0, 30).join(", ")}.`);
  }
}

/** The numbers of the mails in the open folder that fit, oldest first. */
export async function findMails(client: ImapFlow, query: SearchObject): Promise<number[]> {
  const found = await client.search(query, { uid: true });
  // imapflow answers a search that failed with false.
  if (!found) throw new PassingFault("The mailbox did not answer the search. Try again later.");
  return found.sort((a, b) => a - b);
}
