import type { PendingRow, Store } from "../core/store.js";
import { type Database, KEY_HAS_PREFIX, NO_LIMIT, query, type Value } from "./database.js";

const OF_RUN = "run = (SELECT n FROM cadre.runs WHERE id = ?)";
const PENDING = `SELECT p.id, r.id AS run_id, p.decided, p.body
  FROM cadre.pending AS p JOIN cadre.runs AS r ON r.n = p.run`;

interface StoredEvent {
  seq: number;
  at: number;
  type: string;
  step: string;
  agent: string;
}

interface StoredPending {
  id: string;
  run_id: string;
  decided: string | null;
  body: string;
}

const pendingFrom = ({ id, run_id, decided, body }: StoredPending): PendingRow => ({
  id,
  runId: run_id,
  ...JSON.parse(body),
  ...(decided !== null && { decided: JSON.parse(decided) }),
});

type History = Pick<Store, "events" | "records" | "result" | "effects" | "pending" | "findPending">;

/** Reads back what a run's batches wrote. */
export function history(db: Database): History {
  const select = <Row>(sql: string, ...values: Value[]) =>
    db.read(() => query<Row & { body: string }>(sql, ...values));

  return {
    async events(runId, afterSeq = 0, limit = NO_LIMIT) {
      const sql = `SELECT seq, at, type, step, agent, body FROM cadre.events
        WHERE ${OF_RUN} AND seq > CAST(? AS BIGINT) ORDER BY seq LIMIT ?`;
      const rows = await select<StoredEvent>(sql, runId, afterSeq, limit);
      return rows.map(({ at, body, ...row }) => ({
        runId,
        ...row,
        at: new Date(at).toISOString(),
        ...JSON.parse(body),
      }));
    },

    async records(runId, prefix = "") {
      const sql = `SELECT key, body FROM cadre.records WHERE ${OF_RUN} AND ${KEY_HAS_PREFIX} ORDER BY key`;
      const rows = await select<{ key: string }>(sql, runId, prefix, prefix);
      return new Map(rows.map(({ key, body }) => [key, JSON.parse(body)]));
    },

    async result(runId, id) {
      const [row] = await select(`SELECT body FROM cadre.results WHERE ${OF_RUN} AND id = ?`, runId, id);
      return row?.body;
    },

    async effects(runId) {
      const rows = await select<{ id: string }>(
        `SELECT id, body FROM cadre.effects WHERE ${OF_RUN} ORDER BY n`,
        runId,
      );
      return rows.map(({ id, body }) => ({ id, ...JSON.parse(body) }));
    },

    pending: async (runId) =>
      (await select<StoredPending>(`${PENDING} WHERE r.id = ? ORDER BY p.n`, runId)).map(pendingFrom),

    findPending: async (id) =>
      (await select<StoredPending>(`${PENDING} WHERE p.id = ?`, id)).map(pendingFrom)[0],
  };
}
