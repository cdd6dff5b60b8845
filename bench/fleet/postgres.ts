import { execFile, execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./fleet.js";

const said = (command: string, ...args: string[]) => execFileSync(command, args, { encoding: "utf8" }).trim();

/** A PostgreSQL of the benchmark's own, on loopback, with the default settings. */
export async function startPostgres() {
  const programs = process.env.PG_BIN ?? said("pg_config", "--bindir");
  const dir = mkdtempSync(join(tmpdir(), "cadre-postgres-"));
  // PostgreSQL refuses to run as root.
  const owner =
    process.getuid?.() === 0
      ? { uid: Number(said("id", "-u", "postgres")), gid: Number(said("id", "-g", "postgres")) }
      : undefined;
  if (owner) chownSync(dir, owner.uid, owner.gid);
  const port = await freePort();
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(programs, program), args, { cwd: dir, ...owner });
  const control = (...args: string[]) => run("pg_ctl", "-D", "data", "-l", "log", "-w", ...args);
  const start = () => control("-o", `-h 127.0.0.1 -p ${port} -k ''`, "start");
  await run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync");
  await start();
  let made = 0;
  return {
    start,
    /** `immediate` is a crash: the next start recovers from the log. */
    stop: (mode: "fast" | "immediate") => control("-m", mode, "stop"),
    async newDatabase(): Promise<string> {
      const name = `bench_${++made}`;
      await run("createdb", "-h", "127.0.0.1", "-p", `${port}`, "-U", "postgres", name);
      return `postgres://postgres@127.0.0.1:${port}/${name}`;
    },
    async remove() {
      await control("-m", "immediate", "stop").catch(() => {});
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
