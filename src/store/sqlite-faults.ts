import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { isSqliteError } from "../servers/sqlite.js";
import { DiskFault } from "./probe.js";

export const BUSY_TIMEOUT_MS = 10_000;
/** The most by which the two times of a file that was only created can differ. */
const CLOCK_TICK_MS = 5;

export const isBusy = (error: unknown): boolean => isSqliteError(error, "busy");

const codeOf = (error: unknown) => (error instanceof Error && "code" in error ? String(error.code) : "");

function adviceFor(error: unknown): string {
  if (isBusy(error)) return " Another process is holding it; try again.";
  if (isSqliteError(error, "damaged"))
    return " Restore it from a backup, or move it away to start an empty one.";
  const refused = isSqliteError(error, "cannotOpen") || isSqliteError(error, "readOnly");
  if (refused || /EACCES|EPERM|EROFS|ENOTDIR|EEXIST/.test(codeOf(error))) {
    return " Check that its folder can be written to, or set `database` to another place.";
  }
  return "";
}

export function sqliteFailure(file: string, error: unknown): CadreError {
  if (isCadreError(error)) return error;
  const said = `Cannot use the store at ${file}: ${messageOf(error)}.`;
  if (isSqliteError(error, "full") || codeOf(error) === "ENOSPC")
    return new DiskFault(`${said} Free some disk space, then run \`cadre prune\`.`);
  if (isSqliteError(error, "disk")) return new DiskFault(`${said} Check the disk, and any quota on it.`);
  return new CadreError("store_failed", said + adviceFor(error), { cause: error, transient: isBusy(error) });
}

/** How long to pause after a lock has been refused this many times in a row. */
export const lockPauseMs = (refusals: number): number => Math.min(2 ** refusals, 100);

/** Waits for another process's lock on a timer, since the driver's own wait would stop this whole process. */
export async function patiently<T>(call: () => T | Promise<T>): Promise<T> {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (let refusals = 0; ; refusals++) {
    try {
      return await call();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      await sleep(lockPauseMs(refusals));
    }
  }
}

/** SQLite takes an empty file for a new database. One that has been written to before has lost its content. */
export async function refuseEmptied(file: string): Promise<void> {
  const isEmptied = () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.size === 0 && stats.mtimeMs - stats.birthtimeMs > CLOCK_TICK_MS;
  };
  // The first write to a new file sets its time a moment before its size.
  if (!isEmptied() || !(await sleep(100).then(isEmptied))) return;
  throw new CadreError(
    "store_failed",
    `The store at ${file} has been cut to zero bytes. Restore it from a backup. ` +
      "Or delete it to start an empty one, which will not know what `once` steps have done.",
  );
}

/** SQLite goes on writing to a file that was emptied or deleted under it, and all that it writes is lost. */
export function requireFile(file: string): void {
  if (statSync(file, { throwIfNoEntry: false })?.size) return;
  throw new DiskFault(
    `The store at ${file} was emptied or deleted while in use. Stop Cadre, and restore it from a backup.`,
  );
}
