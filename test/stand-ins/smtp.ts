import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import PostalMime, { type Email } from "postal-mime";
import { SMTPServer } from "smtp-server";

/** A parsed message (`subject`, `text`, `html`, `attachments`, …) with the envelope it came in. */
export type Received = Email & { recipients: string[]; raw: string };

/** A reply code refuses the message. "drop" and "hang" keep it, and never say so. */
type Fault = number | "drop" | "hang";

const [USER, PASS] = ["cadre@example.com", "smtp-test-password"];
const refusal = (responseCode: number, message: string) =>
  Object.assign(new Error(message), { responseCode });

/** A real SMTP server on loopback that wants a login. The mailbox `unknown` is refused, and `busy` put off. */
export async function startSmtp({ onMessage = (_message: Received): unknown => undefined } = {}) {
  const messages: Received[] = [];
  const faults: Fault[] = [];
  /** The access tokens that it takes by XOAUTH2. */
  const tokens = new Set<string>();
  const sockets = new Set<Socket>();
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    authMethods: ["PLAIN", "LOGIN", "XOAUTH2"],
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password, accessToken }, _session, done) {
      if (username === USER && (password === PASS || tokens.has(accessToken))) done(null, { user: username });
      else done(refusal(535, "Authentication failed"));
    },
    onRcptTo({ address }, _session, done) {
      if (address.startsWith("busy@")) return done(refusal(450, "Try again later"));
      done(address.startsWith("unknown@") ? refusal(550, "No such mailbox") : undefined);
    },
    async onData(stream, session, done) {
      const raw = await buffer(stream);
      const fault = faults.shift();
      if (typeof fault === "number") return done(refusal(fault, "Message refused"));
      const recipients = session.envelope.rcptTo.map(({ address }) => address);
      const message = { ...(await PostalMime.parse(raw)), recipients, raw: raw.toString() };
      messages.push(message);
      // Awaited, so that a test can kill the sender between delivery and its confirmation.
      await onMessage(message);
      if (fault === "drop")
        [...sockets].find((socket) => socket.remotePort === session.remotePort)?.destroy();
      else if (!fault) done();
    },
  });
  // A client that is killed resets its connection, which is no fault of the server.
  server.on("error", () => {});
  const listener = server.listen(0, "127.0.0.1");
  listener.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  await once(listener, "listening");
  const SMTP_PORT = String((listener.address() as AddressInfo).port);
  return {
    messages,
    tokens,
    env: {
      SMTP_HOST: "127.0.0.1",
      SMTP_PORT,
      SMTP_USER: USER,
      SMTP_PASS: PASS,
      SMTP_FROM: `Cadre <${USER}>`,
    },
    failNext: (fault: Fault) => void faults.push(fault),
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
