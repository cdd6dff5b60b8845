import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { ImapFlow } from "imapflow";
import MailComposer from "nodemailer/lib/mail-composer";
import { vi } from "vitest";

const DOVECOT = "/usr/sbin/dovecot";
export const hasDovecot = existsSync(DOVECOT);

const [USER, PASS] = ["cadre@example.com", "imap-test-password"];

function settings(dir: string): string {
  const root = process.getuid() === 0;
  const me = userInfo().username;
  const [login, inner, owner] = root ? ["dovenull", "dovecot", "nobody"] : [me, me, me];
  const groupOf = (user: string) => execFileSync("id", ["-gn", user], { encoding: "utf8" }).trim();
  return `
base_dir = ${dir}/run
state_dir = ${dir}/state
log_path = ${dir}/log
protocols = imap
ssl = no
disable_plaintext_auth = no
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
first_valid_uid = 1
default_login_user = ${login}
default_internal_user = ${inner}
default_internal_group = ${groupOf(inner)}
mail_location = maildir:${dir}/mail/box
passdb {
  driver = static
  args = password=${PASS}
}
userdb {
  driver = static
  args = uid=${owner} gid=${groupOf(owner)} home=${dir}/mail
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 0
  }
  unix_listener ${dir}/imap {
    mode = 0666
  }
}
`;
}

/**
 * Debian's Dovecot, with one mailbox. It cannot choose a free port, so it listens on a socket file behind a relay.
 * It takes its password as an XOAUTH2 token too.
 */
export async function startImap() {
  const dir = mkdtempSync(join(tmpdir(), "cadre-imap-"));
  mkdirSync(join(dir, "mail"));
  chmodSync(dir, 0o755);
  chmodSync(join(dir, "mail"), 0o777);
  writeFileSync(join(dir, "conf"), settings(dir));
  const dovecot = spawn(DOVECOT, ["-F", "-c", join(dir, "conf")], { stdio: ["ignore", "ignore", "inherit"] });
  const gone = once(dovecot, "exit");
  const sockets = new Set<Socket>();
  const relay = createServer((near) => {
    const far = connect(join(dir, "imap"));
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => [near.destroy(), far.end(), sockets.delete(socket)]);
    }
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const { port } = relay.address() as AddressInfo;

  async function session<T>(work: (client: ImapFlow) => Promise<T>): Promise<T> {
    const client = new ImapFlow({
      host: "127.0.0.1",
      port,
      secure: false,
      auth: { user: USER, pass: PASS },
      logger: false,
    });
    await client.on("error", () => {}).connect();
    return work(client).finally(() => client.close());
  }
  await vi.waitFor(() => session(async () => {}), { timeout: 30_000, interval: 200 });
  const cut = () => sockets.forEach((socket) => void socket.destroy());

  return {
    env: {
      IMAP_HOST: "127.0.0.1",
      IMAP_PORT: `${port}`,
      IMAP_USER: USER,
      IMAP_PASS: PASS,
      IMAP_INTERVAL: "0.5s",
    },
    session,
    /** Puts a mail in the mailbox. It is given in nodemailer's fields, or as it came over the wire. */
    async deliver(mail: object | string, { folder = "INBOX", at = undefined as Date } = {}) {
      const raw =
        typeof mail === "string" ? mail : await new MailComposer({ to: USER, ...mail }).compile().build();
      await session((client) => client.append(folder, raw, [], at));
    },
    /** Breaks every connection. */
    cut,
    async close() {
      cut();
      relay.close();
      dovecot.kill();
      await gone;
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
