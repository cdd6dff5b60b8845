import type { RunStatus } from "../core/run.js";
import type { RunFilter, RunRow, Store } from "../core/store.js";
import { insertsOf, stateColumns } from "./batch.js";
import { changeRun, type Database, marks, query, type Value, type Work } from "./database.js";
import { leaseIsFree } from "./leases.js";
import { type Condition, wordConditions } from "./search.js";

interface StoredRun {
  id: string;
  status: RunStatus;
  agent: string;
  copy: string;
  rerun_of: string | null;
  created_at: number;
  wake_at: number | null;
  finished_at: number | null;
  active_ms: number;
  output: string | null;
  usage: string;
  error: string | null;
  job: string;
  decisions: number;
  cancel_requested: number;
  holder: string | null;
  last_holder: string | null;
  seq: number | null;
}

const runFrom = (row: StoredRun): RunRow => ({
  id: row.id,
  status: row.status,
  agent: row.agent,
  copy: row.copy,
  rerunOf: row.rerun_of,
  createdAt: row.created_at,
  wakeAt: row.wake_at,
  finishedAt: row.finished_at,
  activeMs: row.active_ms,
  output: row.output,
  usage: JSON.parse(row.usage),
  error: row.error === null ? null : JSON.parse(row.error),
  job: JSON.parse(row.job),
  decisions: row.decisions,
  cancelRequested: row.cancel_requested === 1,
  holder: row.holder,
  ...(row.holder === null && row.last_holder !== null && { abandonedBy: row.last_holder }),
  seq: row.seq ?? 0,
});

const HAS_UNDECIDED = "EXISTS (SELECT 1 FROM cadre.pending WHERE run = runs.n AND decided IS NULL)";

function conditions({ status, graph, thread, before, rerunOf, from, to }: RunFilter): Condition[] {
  const all: [string, Value | undefined][] = [
    ["status = ?", status],
    ["graph = ?", graph],
    ["thread = ?", thread],
    ["rerun_of = ?", rerunOf],
    ["created_at >= ?", from],
    ["created_at <= ?", to],
    ["(created_at, n) < (SELECT created_at, n FROM cadre.runs WHERE id = ?)", before],
  ];
  return all.filter((entry): entry is [string, Value] => entry[1] !== undefined);
}

const COPY_RESULT = `INSERT INTO cadre.results (run, id, body) SELECT CAST(? AS BIGINT), id, body FROM cadre.results
  WHERE run = (SELECT n FROM cadre.runs WHERE id = ?) AND id = ?`;

export function runCreation(db: Database): Pick<Store, "createRun" | "getCopy"> {
  return {
    async createRun(run, copy, seed = {}) {
      const { id, agent, rerunOf: rerun_of, createdAt: created_at } = run;
      const columns = { id, agent, copy: run.copy, rerun_of, created_at, ...stateColumns(run) };
      const values = Object.values(columns);
      const inserts = insertsOf(seed);
      return db.write(function* () {
        const made = yield* changeRun(
          `INSERT INTO cadre.runs (${Object.keys(columns)}) VALUES ${marks(values.length)}
           ON CONFLICT (id) DO NOTHING`,
          values,
          inserts,
        );
        if (made === undefined) return false;
        const known = yield* query(
          `SELECT 1 FROM cadre.copies WHERE hash = ? ${db.dialect.forShare}`,
          run.copy,
        );
        if (known.length === 0) {
          yield* query(
            "INSERT INTO cadre.copies (hash, body) VALUES (?, ?) ON CONFLICT DO NOTHING",
            run.copy,
            copy(),
          );
        }
        for (const result of seed.kept ?? []) yield* query(COPY_RESULT, made, rerun_of, result);
        return true;
      });
    },

    async getCopy(hash) {
      const [row] = await db.read(() =>
        query<{ body: string }>("SELECT body FROM cadre.copies WHERE hash = ?", hash),
      );
      return row?.body;
    },
  };
}

export function runLists(db: Database): Pick<Store, "getRun" | "listRuns" | "countRuns" | "dueRuns"> {
  const free = leaseIsFree(db.dialect);
  const columns = `id, status, agent, copy, rerun_of, created_at, wake_at, finished_at, active_ms, output, usage,
    error, job, decisions, cancel_requested, CASE WHEN ${free} THEN NULL ELSE holder END AS holder,
    holder AS last_holder,
    (SELECT seq FROM cadre.events WHERE run = runs.n ORDER BY seq DESC LIMIT 1) AS seq`;
  function* select(rest: string, ...values: Value[]): Work<RunRow[]> {
    return (yield* query<StoredRun>(`SELECT ${columns} FROM cadre.runs ${rest}`, ...values)).map(runFrom);
  }
  // One search for each status, so that each stops at the limit. `+ 0` keeps the waiting runs off the index
  // by age, where every one of them would be read to find the few that are due.
  const oldest = (where: string, order = "created_at") =>
    `SELECT * FROM (SELECT id, created_at, n FROM cadre.runs WHERE ${where} AND ${free}
     ORDER BY ${order}, n LIMIT ?) AS due`;
  const due = `${oldest("status = 'queued'")} UNION ALL ${oldest("status = 'running'")}
    UNION ALL ${oldest("status = 'waiting' AND wake_at <= ?", "created_at + 0")} ORDER BY created_at, n LIMIT ?`;

  return {
    getRun: async (id) => (await db.read(() => select("WHERE id = ?", id)))[0],

    async listRuns(filter = {}) {
      const given = [...conditions(filter), ...(await wordConditions(db, filter.q))];
      const tests = [...given.map(([sql]) => sql), ...(filter.undecided ? [HAS_UNDECIDED] : [])];
      const where = tests.length > 0 ? `WHERE ${tests.join(" AND ")}` : "";
      const values = [...given.flatMap(([, ...values]) => values), filter.limit ?? 50];
      return db.read(() => select(`${where} ORDER BY created_at DESC, n DESC LIMIT ?`, ...values));
    },

    async countRuns() {
      const sql = "SELECT status, count(*) AS count FROM cadre.runs GROUP BY status";
      const rows = await db.read(() => query<{ status: RunStatus; count: number }>(sql));
      return Object.fromEntries(rows.map(({ status, count }) => [status, count]));
    },

    async dueRuns(now, limit) {
      const rows = await db.read(() => query<{ id: string }>(due, limit, limit, now, limit, limit));
      return rows.map(({ id }) => id);
    },
  };
}
