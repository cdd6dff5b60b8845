import { Readable } from "node:stream";
import SMTPConnection, { type SMTPError } from "nodemailer/lib/smtp-connection";
import XOAuth2 from "nodemailer/lib/xoauth2";
import { type Env, PassingFault, UnknownOutcome } from "../server.js";
import { smtpHost } from "./envelope.js";
import { accessToken, forgetToken, isLoopback, type Login, readLogin } from "./login.js";

export interface Smtp {
  options: SMTPConnection.Options;
  login: Login | undefined;
}

export const DELIVERY_MS = 50_000;

const SECURITY: Record<string, SMTPConnection.Options> = {
  tls: { secure: true },
  starttls: { secure: false, requireTLS: true },
  none: { secure: false, ignoreTLS: true },
};

/** Undefined when no mail server is set. */
export function readSmtp(env: Env): Smtp | undefined {
  const host = smtpHost(env);
  if (!host) return undefined;
  if (/[/@\s]|^[^:]+:\d+$/.test(host)) {
    throw new Error("Set SMTP_HOST to a name alone, such as smtp.example.com, and its port in SMTP_PORT.");
  }
  const chosen = env.SMTP_SECURITY?.trim().toLowerCase();
  const port = Number(env.SMTP_PORT?.trim() || (chosen === "tls" ? 465 : 587));
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new Error("Set SMTP_PORT to a port number, such as 587 or 465.");
  }
  if (chosen && !Object.hasOwn(SECURITY, chosen))
    throw new Error("Set SMTP_SECURITY to tls, starttls or none.");
  const user = env.SMTP_USER?.trim();
  const login = user ? readLogin(env, user, "SMTP_PASS", "the password of SMTP_USER") : undefined;
  // Left to itself, nodemailer sends the password in the clear to a server that offers no STARTTLS.
  const usual = { secure: port === 465, requireTLS: Boolean(login) && !isLoopback(host) };
  return { login, options: { host, port, ...(chosen ? SECURITY[chosen] : usual) } };
}

async function credentialsOf({ login }: Smtp) {
  if (!login || "pass" in login) return login;
  const { user, oauth } = login;
  return { user, oauth2: new XOAuth2({ user, accessToken: await accessToken(oauth) }) };
}

type Done<T> = (error: Error | null, outcome?: T) => void;

/**
 * Connects, logs in and does `work`. It drives the connection itself because a transport's errors do not tell
 * whether a message had begun to leave, which `began` does.
 */
async function session<T>(
  smtp: Smtp,
  work: (connection: SMTPConnection, done: Done<T>) => void,
  began: () => boolean,
  cancelled?: AbortSignal,
): Promise<T> {
  const login = await credentialsOf(smtp);
  cancelled?.throwIfAborted();
  let timer: NodeJS.Timeout | undefined;
  const connection = new SMTPConnection(smtp.options);
  try {
    return await new Promise((resolve, reject) => {
      const start = () =>
        work(connection, (error, outcome) => (error || !outcome ? reject(error) : resolve(outcome)));
      timer = setTimeout(reject, DELIVERY_MS, new Error("no answer in time"));
      cancelled?.addEventListener("abort", () => reject(new Error("cancelled")));
      connection.on("error", reject).on("end", () => setImmediate(reject, new Error("connection closed")));
      connection.connect((error) => {
        if (error) reject(error);
        else if (!login || !connection.allowsAuth) start();
        else connection.login(login, (error) => (error ? reject(error) : start()));
      });
    });
  } catch (error) {
    throw explain(error as SMTPError, began(), smtp);
  } finally {
    clearTimeout(timer);
    connection.close();
  }
}

/** Hands one message over, and resolves if the server took it for at least one recipient. */
export function deliver(
  smtp: Smtp,
  envelope: { from: string; to: string[] },
  message: Buffer,
  cancelled?: AbortSignal,
): Promise<SMTPConnection.SentMessageInfo> {
  // Nothing reads this before the server has accepted DATA.
  const data = Readable.from(message, { objectMode: false });
  return session<SMTPConnection.SentMessageInfo>(
    smtp,
    (connection, done) => connection.send({ ...envelope, size: message.length }, data, done),
    () => data.readableDidRead,
    cancelled,
  );
}

/** Logs in, and sends nothing. */
export const tryLogin = (smtp: Smtp, cancelled: AbortSignal): Promise<true> =>
  session<true>(
    smtp,
    (_connection, done) => done(null, true),
    () => false,
    cancelled,
  );

function explain(error: SMTPError, began: boolean, { login }: Smtp): Error {
  const words = login && "pass" in login ? error.message.replaceAll(login.pass, "[hidden]") : error.message;
  const said = words.replace(/\s+/g, " ").trim().slice(0, 300);
  // A refusal in answer to the message is the server's word that it did not take it.
  if (began && error.code !== "EMESSAGE") {
    return new UnknownOutcome(
      `The mail server did not confirm the message (${said}). It may or may not have been sent: ` +
        "check before you repeat it.",
    );
  }
  const fault = `Nothing was sent (${said}).`;
  if (isPassing(error))
    return new PassingFault(`${fault} Try again later.`, error.responseCode ? 5000 : 1000);
  if (error.code === "EAUTH" && login && "oauth" in login) {
    forgetToken(login.oauth);
    return new Error(`${fault} Check SMTP_USER and the MAIL_OAUTH_ settings.`);
  }
  if (error.code === "EAUTH") return new Error(`${fault} Check SMTP_USER and SMTP_PASS.`);
  if (error.command === "MAIL FROM") return new Error(`${fault} Check SMTP_FROM, SMTP_USER and SMTP_PASS.`);
  if (error.command === "RCPT TO") return new Error(`${fault} Check ${error.rejected?.join(", ")}.`);
  if (error.code === "EMESSAGE") return new Error(fault);
  return new Error(`${fault} Check SMTP_HOST, SMTP_PORT and SMTP_SECURITY.`);
}

/** SMTP's 4xx replies mean "later". Without a reply, only a wrong name or a failed handshake will last. */
function isPassing({ responseCode, code, message }: SMTPError): boolean {
  if (responseCode) return responseCode < 500;
  if (code === undefined || code === "ETIMEDOUT" || code === "ECONNECTION") return true;
  return /\b(ECONN[A-Z]+|EPIPE|ETIMEDOUT|EAI_AGAIN|E(NET|HOST)UNREACH)\b/.test(message);
}
