import type { Store } from "../core/store.js";
import { chunks, type Database, type Dialect, marks, NO_LIMIT, query, type Work } from "./database.js";
import { leaseIsFree } from "./leases.js";

/** Small transactions, so that runs in progress are not kept waiting. */
const RUNS_AT_ONCE = 50;
const ENDED_BEFORE = "status IN ('succeeded', 'failed', 'cancelled') AND finished_at < ?";

/** Its effects, or those that it took over with the key, are what stops the next holder from repeating them. */
const HOLDS_ONCE_KEY = `EXISTS (SELECT 1 FROM cadre.once_keys WHERE run_id = runs.id AND done = 0)
  AND (EXISTS (SELECT 1 FROM cadre.effects WHERE run = runs.n) OR EXISTS (
    SELECT 1 FROM cadre.records WHERE run = runs.n AND key LIKE '!once:%' AND body <> '[]'))`;

const IS_LAST_SUCCESS = `graph IS NOT NULL AND status = 'succeeded' AND n = (
  SELECT n FROM cadre.runs AS other WHERE other.graph = runs.graph AND other.status = 'succeeded'
  ORDER BY created_at DESC, n DESC LIMIT 1)`;

/** Checks each run again as it deletes it, since one may have been resumed after it was chosen. */
function* deleteRuns(dialect: Dialect, chosen: number[], before: number): Work<number> {
  const gone = yield* query<{ n: number; id: string }>(
    `DELETE FROM cadre.runs WHERE n IN ${marks(chosen.length)} AND ${ENDED_BEFORE} AND ${leaseIsFree(dialect)}
     AND NOT (${HOLDS_ONCE_KEY}) AND NOT (${IS_LAST_SUCCESS}) RETURNING n, id`,
    ...chosen,
    before,
  );
  if (gone.length === 0) return 0;
  const list = marks(gone.length);
  for (const table of ["events", "records", "results", "effects", "pending"]) {
    yield* query(`DELETE FROM cadre.${table} WHERE run IN ${list}`, ...gone.map(({ n }) => n));
  }
  for (const table of dialect.checkpointTables) {
    yield* query(`DELETE FROM cadre.${table} WHERE thread_id IN ${list}`, ...gone.map(({ id }) => id));
  }
  return gone.length;
}

function* deleteUnusedCopies({ lockCopies }: Dialect): Work<void> {
  if (lockCopies) yield* query(lockCopies);
  yield* query("DELETE FROM cadre.copies WHERE hash NOT IN (SELECT DISTINCT copy FROM cadre.runs)");
}

export function pruning(db: Database): Pick<Store, "prune"> {
  return {
    async prune({ before, keep }) {
      const sql = `SELECT n FROM cadre.runs WHERE ${ENDED_BEFORE} ORDER BY created_at DESC, n DESC LIMIT ? OFFSET ?`;
      const old = await db.read(() => query<{ n: number }>(sql, before, NO_LIMIT, keep));
      let count = 0;
      for (const chunk of chunks(old, RUNS_AT_ONCE)) {
        const numbers = chunk.map(({ n }) => n);
        count += await db.write(() => deleteRuns(db.dialect, numbers, before));
      }
      await db.write(() => deleteUnusedCopies(db.dialect), { repeatable: true });
      await db.reclaim();
      return count;
    },
  };
}
