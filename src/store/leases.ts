import { CadreError } from "../core/errors.js";
import type { Batch, Lease, Store } from "../core/store.js";
import { insertsOf, stateColumns } from "./batch.js";
import { changeRun, type Database, type Dialect, query, type Value, type Work } from "./database.js";

/** A lease that ends further ahead than this was taken while the clock was wrong. */
const LONGEST_LEASE_MS = 3_600_000;

export const leaseIsFree = ({ now }: Dialect): string =>
  `(holder IS NULL OR lease_until <= ${now} OR lease_until > ${now} + ${LONGEST_LEASE_MS})`;

interface Signals {
  decisions: number;
  cancel_requested: number;
}

export function leases(db: Database): Pick<Store, "claim" | "renew"> {
  const { now } = db.dialect;
  const claim = `UPDATE cadre.runs SET epoch = epoch + 1, last_batch = 0, holder = ?, lease_until = ${now} + ?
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

/** A piece of SQL, with its values. */
type Clause = [sql: string, ...values: Value[]];

const lost = ({ runId }: Lease) =>
  new CadreError("lease_lost", `Another process has taken over run ${runId}.`);

/** Numbers this process's batches. One that was sent again after a lost connection may still arrive, and late. */
let batches = 0;

/**
 * Writes a batch if the lease's epoch is still the run's and no later batch has been written, and says whether it did.
 * It is one statement, which holds the run's row, so no later epoch can begin in the middle of it.
 */
function fenced({ runId, epoch }: Lease, batch: Batch, set: Clause[] = [], where: Clause[] = []) {
  const number = ++batches;
  const state = Object.entries({ ...stateColumns(batch.state ?? {}), last_batch: number });
  const changes = [...state.map(([column, value]): Clause => [`${column} = ?`, value]), ...set];
  const tests: Clause[] = [["id = ? AND epoch = ? AND last_batch <= ?", runId, epoch, number], ...where];
  const sql = `UPDATE cadre.runs SET ${changes.map(([part]) => part)} WHERE ${tests.map(([part]) => part).join(" AND ")}`;
  const values = [...changes, ...tests].flatMap(([, ...given]) => given);
  const inserts = insertsOf(batch);
  return function* (): Work<boolean> {
    return (yield* changeRun(sql, values, inserts)) !== undefined;
  };
}

// A request to cancel is spent once the run has ended, or the run could never be resumed.
const GIVE_UP = `holder = NULL, lease_until = NULL, cancel_requested =
  CASE WHEN coalesce(?, status) IN ('queued', 'running', 'waiting') THEN cancel_requested ELSE 0 END`;

export function fencedWrites(db: Database): Pick<Store, "commit" | "release"> {
  return {
    async commit(lease, batch) {
      const write = fenced(lease, batch);
      if (!(await db.write(write, { sync: batch.sync, alone: true }))) throw lost(lease);
    },

    async release(lease, batch, seen) {
      // Writing again after a release would undo a decision that has queued the run since.
      const where: Clause[] = [["holder IS NOT NULL"]];
      if (seen !== undefined) where.push(["decisions <= ? AND cancel_requested = 0", seen]);
      const write = fenced(lease, batch, [[GIVE_UP, batch.state?.status ?? null]], where);
      function* work(): Work<boolean> {
        if (yield* write()) return true;
        const sql = "SELECT holder FROM cadre.runs WHERE id = ? AND epoch = ?";
        const [run] = yield* query<{ holder: string | null }>(sql, lease.runId, lease.epoch);
        if (!run) throw lost(lease);
        return run.holder === null;
      }
      return db.write(work, { sync: batch.sync, alone: true });
    },
  };
}
