import type { Store } from "../core/store.js";
import { type Database, query, type Work } from "./database.js";

/** What people write to a run, from any process and without its lease. */
export function decisions(db: Database): Pick<Store, "requestCancel" | "decide"> {
  return {
    async requestCancel(runId) {
      const sql = `UPDATE cadre.runs SET cancel_requested = 1
        WHERE id = ? AND status IN ('queued', 'running', 'waiting')`;
      await db.write(() => query(sql, runId), { sync: true, alone: true });
    },

    decide(runId, items) {
      function* work(): Work<boolean> {
        const [run] = yield* query<{ n: number }>(
          `SELECT n FROM cadre.runs WHERE id = ? ${db.dialect.forUpdate}`,
          runId,
        );
        if (!run) return false;
        const undecided = yield* query<{ id: string }>(
          "SELECT id FROM cadre.pending WHERE run = ? AND decided IS NULL",
          run.n,
        );
        const open = new Set(undecided.map(({ id }) => id));
        if (!items.every(([id]) => open.has(id))) return false;
        for (const [id, decided] of items) {
          yield* query("UPDATE cadre.pending SET decided = ? WHERE id = ?", JSON.stringify(decided), id);
        }
        yield* query(
          `UPDATE cadre.runs SET decisions = decisions + 1,
           status = CASE status WHEN 'waiting' THEN 'queued' ELSE status END WHERE n = ?`,
          run.n,
        );
        return true;
      }
      return db.write(work, { sync: true });
    },
  };
}
