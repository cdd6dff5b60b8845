import { CadreError } from "../core/errors.js";
import type { Store } from "../core/store.js";
import { type Database, query } from "./database.js";

/** Longer than a lease, after which a run that could not write tries again. */
const REMEMBERED_MS = 6000;

const TOUCH = `INSERT INTO cadre.documents (collection, key, body) VALUES ('store', 'probe', ?)
  ON CONFLICT (collection, key) DO UPDATE SET body = excluded.body`;

/** The disk under the store is full, or refuses writes. Work goes on once somebody has put that right. */
export class DiskFault extends CadreError {
  constructor(message: string) {
    super("store_failed", message, { transient: true });
  }
}

/**
 * Gives a database its probe. A nearly full disk may take the probe's few bytes and refuse a run's, so the
 * probe also fails for a while after any write has met a fault of the disk.
 */
export function probing(db: Database): Pick<Store, "probe"> {
  const write = db.write.bind(db);
  let last: { fault: DiskFault; at: number } | undefined;
  db.write = (work, options) =>
    write(work, options).catch((error) => {
      if (error instanceof DiskFault) last = { fault: error, at: performance.now() };
      throw error;
    });
  return {
    async probe() {
      if (last && performance.now() - last.at < REMEMBERED_MS) throw last.fault;
      await write(() => query(TOUCH, JSON.stringify({ at: Date.now() })), { sync: true, alone: true });
    },
  };
}
