import { SMALL_ARGUMENTS } from "../core/abridge.js";
import type { RunStatus } from "../core/run.js";
import type { EffectRow, PendingRow, Store, Undecided } from "../core/store.js";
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

type History = Pick<
  Store,
  "events" | "records" | "result" | "effects" | "pending" | "findPending" | "undecided"
>;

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

    async effects(runId, lighten = (large) => large) {
      const rows = await select<{ id: string }>(
        `SELECT id, CASE WHEN octet_length(body) <= ${SMALL_ARGUMENTS} THEN body ELSE '' END AS body
          FROM cadre.effects WHERE ${OF_RUN} ORDER BY n`,
        runId,
      );
      const effects: EffectRow[] = [];
      for (const { id, body } of rows) {
        const [large] = body
          ? []
          : await select(`SELECT body FROM cadre.effects WHERE ${OF_RUN} AND id = ?`, runId, id);
        if (body) effects.push({ id, ...JSON.parse(body) });
        else if (large) effects.push(lighten({ id, ...JSON.parse(large.body) }));
      }
      return effects;
    },

    pending: async (runId) =>
      (await select<StoredPending>(`${PENDING} WHERE r.id = ? ORDER BY p.n`, runId)).map(pendingFrom),

    findPending: async (id) =>
      (await select<StoredPending>(`${PENDING} WHERE p.id = ?`, id)).map(pendingFrom)[0],

    async undecided(key) {
      const open = "r.status IN ('queued', 'running', 'waiting')";
      const [runs, rows] = await Promise.all([
        select<{ id: string; status: RunStatus; created_at: number; job: string }>(
          `SELECT r.id, r.status, r.created_at, r.job,
             coalesce((SELECT body FROM cadre.records WHERE run = r.n AND key = ?), 'null') AS body
           FROM cadre.runs AS r
           WHERE ${open} AND EXISTS (SELECT 1 FROM cadre.pending WHERE run = r.n AND decided IS NULL)
           ORDER BY r.created_at, r.n`,
          key,
        ),
        select<StoredPending>(`${PENDING} WHERE ${open} AND p.decided IS NULL ORDER BY r.n + 0, p.n`),
      ]);
      const byId = new Map<string, Undecided>();
      for (const { id, status, created_at: createdAt, job, body } of runs)
        byId.set(id, {
          row: { id, status, createdAt, job: JSON.parse(job) },
          record: JSON.parse(body) ?? undefined,
          items: [],
        });
      for (const row of rows) byId.get(row.run_id)?.items.push(pendingFrom(row));
      return [...byId.values()];
    },
  };
}
