import { Readable } from "node:stream";
import SMTPConnection, { type SMTPError } from "nodemailer/lib/smtp-connection";
import { required } from "../remote/settings.js";
import { type Env, PassingFault, UnknownOutcome } from "../server.js";

export interface Smtp {
  options: SMTPConnection.Options;
  login: { user: string; pass: string } | undefined;
}

export const DELIVERY_MS = 50_000;

const SECURITY: Record<string, SMTPConnection.Options> = {
  tls: { secure: true },
  starttls: { secure: false, requireTLS: true },
  none: { secure: false, ignoreTLS: true },
};

/** Undefined when no mail server is set. */
export function readSmtp(env: Env): Smtp | undefined {
  const host = env.SMTP_HOST?.trim();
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
  const login = user ? { user, pass: required(env, "SMTP_PASS", "the password of SMTP_USER") } : undefined;
  // Left to itself, nodemailer sends the password in the clear to a server that offers no STARTTLS.
  const usual = { secure: port === 465, requireTLS: Boolean(login) && !isLoopback(host) };
  return { login, options: { host, port, ...(chosen ? SECURITY[chosen] : usual) } };
}

function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/i.test(host);
}

/**
 * Hands one message over, and resolves if the server took it for at least one recipient. It drives the
 * connection itself because a transport's errors do not tell whether the message had begun to leave.
 */
export async function deliver(
  smtp: Smtp,
  envelope: { from: string; to: string[] },
  message: Buffer,
  cancelled?: AbortSignal,
): Promise<SMTPConnection.SentMessageInfo> {
  cancelled?.throwIfAborted();
  let timer: NodeJS.Timeout | undefined;
  const connection = new SMTPConnection(smtp.options);
  // Nothing reads this before the server has accepted DATA.
  const data = Readable.from(message, { objectMode: false });
  try {
    return await new Promise((resolve, reject) => {
      const send = () =>
        connection.send({ ...envelope, size: message.length }, data, (error, info) =>
          error || !info ? reject(error) : resolve(info),
        );
      timer = setTimeout(reject, DELIVERY_MS, new Error("no answer in time"));
      cancelled?.addEventListener("abort", () => reject(new Error("cancelled")));
      connection.on("error", reject).on("end", () => setImmediate(reject, new Error("connection closed")));
      connection.connect((error) => {
        if (error) reject(error);
        else if (!smtp.login || !connection.allowsAuth) send();
        else connection.login(smtp.login, (error) => (error ? reject(error) : send()));
      });
    });
  } catch (error) {
    throw explain(error as SMTPError, data.readableDidRead, smtp);
  } finally {
    clearTimeout(timer);
    connection.close();
  }
}

function explain(error: SMTPError, began: boolean, { login }: Smtp): Error {
  const words = login ? error.message.replaceAll(login.pass, "[hidden]") : error.message;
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
