import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, until } from "./fleet.js";

/** Debian installs it outside an ordinary user's PATH. */
export const PGBOUNCER_ENV = { PATH: `${process.env.PATH}:/usr/sbin` };

/** A PgBouncer in session mode, on loopback, in front of the server in `database`. */
export async function startPgBouncer(database: string, poolSize = 20) {
  const target = new URL(database);
  const dir = mkdtempSync(join(tmpdir(), "cadre-pgbouncer-"));
  const port = await freePort();
  const [user, password] = [target.username, target.password].map(decodeURIComponent);
  const settings = [
    "[databases]",
    `* = host=${target.hostname} port=${target.port || 5432}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = trust",
    "auth_file = users.txt",
    "pool_mode = session",
    `default_pool_size = ${poolSize}`,
  ];
  writeFileSync(join(dir, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  writeFileSync(join(dir, "users.txt"), `"${user}" "${password}"\n`);
  chmodSync(dir, 0o755);
  // PgBouncer refuses to run as root.
  const uid = process.getuid?.() === 0 ? Number(execFileSync("id", ["-u", "nobody"])) : undefined;

  async function launch() {
    const child = spawn("pgbouncer", ["pgbouncer.ini"], { cwd: dir, uid, env: PGBOUNCER_ENV });
    const exited = once(child, "exit");
    let said = "";
    const hear = (text: Buffer) => (said += text);
    child.stderr.on("data", hear);
    await until("PgBouncer", () => said.includes("process up") || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`PgBouncer did not start. ${said}`);
    child.stderr.off("data", hear).resume();
    return async () => void (child.kill("SIGKILL") && (await exited));
  }

  let kill = await launch();
  return {
    /** The way through it to one of that server's databases. */
    through: (url: string) => Object.assign(new URL(url), { host: `127.0.0.1:${port}` }).href,
    kill: () => kill(),
    async start() {
      kill = await launch();
    },
    async remove() {
      await kill();
      rmSync(dir, { recursive: true });
    },
  };
}
