import { CadreError } from "../core/errors.js";
import type { Lease, Store } from "../core/store.js";
import { batchWriter } from "./batch.js";
import { type Database, type Dialect, query, type Work } from "./database.js";

export const leaseIsFree = ({ now }: Dialect): string => `(holder IS NULL OR lease_until <= ${now})`;

interface Signals {
  decisions: number;
  cancel_requested: number;
}

export function leases(db: Database): Pick<Store, "claim" | "renew"> {
  const { now } = db.dialect;
  const claim = `UPDATE cadre.runs SET epoch = epoch + 1, holder = ?, lease_until = ${now} + ?
    WHERE id = ? AND (${leaseIsFree(db.dialect)} OR holder = ?) RETURNING epoch`;
  const renew = `UPDATE cadre.runs SET lease_until = ${now} + ? WHERE id = ? AND epoch = ?
    RETURNING decisions, cancel_requested`;

  return {
    async claim(runId, holder, ttlMs, from) {
      const [row] = await db.write(() => query<{ epoch: number }>(claim, holder, ttlMs, runId, from ?? null));
      return row && { runId, epoch: row.epoch };
    },

    async renew({ runId, epoch }, ttlMs) {
      const [row] = await db.write(() => query<Signals>(renew, ttlMs, runId, epoch), { alone: true });
      return row && { decisions: row.decisions, cancelRequested: row.cancel_requested === 1 };
    },
  };
}

export function fencedWrites(db: Database): Pick<Store, "commit" | "release"> {
  const lock = `SELECT n, holder, decisions, cancel_requested FROM cadre.runs WHERE id = ? AND epoch = ?
    ${db.dialect.forUpdate}`;

  /** Holds the run's row, so that no later epoch can begin before this transaction ends. */
  function* fence({ runId, epoch }: Lease): Work<Signals & { n: number; holder: string | null }> {
    const [run] = yield* query<Signals & { n: number; holder: string | null }>(lock, runId, epoch);
    if (!run) throw new CadreError("lease_lost", `Another process has taken over run ${runId}.`);
    return run;
  }

  return {
    async commit(lease, batch) {
      const write = batchWriter(lease.runId, batch);
      function* work(): Work<void> {
        yield* write((yield* fence(lease)).n);
      }
      return db.write(work, { sync: batch.sync, repeatable: true });
    },

    async release(lease, batch, seen) {
      const write = batchWriter(lease.runId, batch);
      function* work(): Work<boolean> {
        const run = yield* fence(lease);
        // Released already: writing again would undo a decision that has queued the run since.
        if (run.holder === null) return true;
        if (seen !== undefined && (run.decisions > seen || run.cancel_requested === 1)) return false;
        yield* write(run.n);
        // A request to cancel is spent once the run has ended, or the run could never be resumed.
        yield* query(
          `UPDATE cadre.runs SET holder = NULL, lease_until = NULL, cancel_requested =
           CASE WHEN status IN ('queued', 'running', 'waiting') THEN cancel_requested ELSE 0 END WHERE n = ?`,
          run.n,
        );
        return true;
      }
      return db.write(work, { sync: batch.sync, repeatable: true });
    },
  };
}
