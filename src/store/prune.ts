import { isTrial } from "../core/run.js";
import type { Store } from "../core/store.js";
import {
  chunks,
  type Database,
  type Dialect,
  marks,
  NO_LIMIT,
  query,
  RUN_TABLES,
  type Work,
} from "./database.js";
import { leaseIsFree } from "./leases.js";

/** Transactions are kept small, so that runs in progress are not kept waiting. */
const RUNS_AT_ONCE = 50;
const ENDED_BEFORE = "status IN ('succeeded', 'failed', 'cancelled') AND finished_at < ?";

/** A run with an unfinished `once` claim is kept, since the key's next holder learns of earlier writes from it. */
const HOLDS_ONCE_KEY = `EXISTS (SELECT 1 FROM cadre.once_keys WHERE run_id = runs.id AND done = 0)
  AND (EXISTS (SELECT 1 FROM cadre.effects WHERE run = runs.n) OR EXISTS (
    SELECT 1 FROM cadre.records WHERE run = runs.n AND key LIKE '!once:%' AND body <> '[]'))`;

/** Each graph's last success, which `previous` reads. A plan or a rehearsal is none. */
function* lastSuccesses(): Work<string[]> {
  const succeeded = "FROM cadre.runs WHERE status = 'succeeded' AND graph";
  const last: string[] = [];
  for (const { graph } of yield* query<{ graph: string }>(`SELECT DISTINCT graph ${succeeded} IS NOT NULL`)) {
    for (let skipped = 0; ; skipped++) {
      const sql = `SELECT id, job ${succeeded} = ? ORDER BY created_at DESC, n DESC LIMIT 1 OFFSET ?`;
      const [row] = yield* query<{ id: string; job: string }>(sql, graph, skipped);
      if (row && isTrial(JSON.parse(row.job))) continue;
      if (row) last.push(row.id);
      break;
    }
  }
  return last;
}

/** Checks each run again as it deletes it, since one may have been resumed after it was chosen. */
function* deleteRuns(dialect: Dialect, chosen: number[], before: number): Work<number> {
  const gone = yield* query<{ n: number; id: string }>(
    `DELETE FROM cadre.runs WHERE n IN ${marks(chosen.length)} AND ${ENDED_BEFORE} AND ${leaseIsFree(dialect)}
     AND NOT (${HOLDS_ONCE_KEY}) RETURNING n, id`,
    ...chosen,
    before,
  );
  if (gone.length === 0) return 0;
  const list = marks(gone.length);
  for (const table of RUN_TABLES) {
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
    async prune({ before, keep, spare = [] }) {
      const sql = `SELECT n, id FROM cadre.runs WHERE ${ENDED_BEFORE} ORDER BY created_at DESC, n DESC LIMIT ? OFFSET ?`;
      const ended = await db.read(() => query<{ n: number; id: string }>(sql, before, NO_LIMIT, keep));
      const spared = new Set([...spare, ...(await db.read(lastSuccesses))]);
      const old = ended.filter(({ id }) => !spared.has(id));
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
