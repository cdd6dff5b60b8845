import { CadreError } from "../core/errors.js";
import { type Dialect, query, type Work } from "./database.js";

const TIME = "DOUBLE PRECISION";

/** Entry N takes a store from format N to N + 1. Add to the end; never change one that has been released. */
const migrations: ((dialect: Dialect) => string[])[] = [
  ({ key, serial, clustered }) => [
    `CREATE TABLE cadre.runs (
      n ${serial}, id ${key} NOT NULL UNIQUE, status ${key} NOT NULL, graph ${key}, thread ${key},
      created_at ${TIME} NOT NULL, wake_at ${TIME}, finished_at ${TIME}, active_ms ${TIME} NOT NULL,
      epoch INTEGER NOT NULL DEFAULT 0, holder TEXT, lease_until ${TIME},
      decisions INTEGER NOT NULL DEFAULT 0, cancel_requested INTEGER NOT NULL DEFAULT 0,
      agent TEXT NOT NULL, copy ${key} NOT NULL, rerun_of TEXT, output TEXT,
      usage TEXT NOT NULL, error TEXT, job TEXT NOT NULL)`,
    "CREATE INDEX runs_by_age ON cadre.runs (created_at, n)",
    "CREATE INDEX runs_by_status ON cadre.runs (status, created_at, n)",
    "CREATE INDEX runs_by_wake ON cadre.runs (status, wake_at) WHERE wake_at IS NOT NULL",
    "CREATE INDEX runs_by_graph ON cadre.runs (graph, created_at, n) WHERE graph IS NOT NULL",
    "CREATE INDEX runs_by_graph_status ON cadre.runs (graph, status, created_at, n) WHERE graph IS NOT NULL",
    "CREATE INDEX runs_by_thread ON cadre.runs (thread, created_at, n) WHERE thread IS NOT NULL",
    "CREATE INDEX runs_by_thread_status ON cadre.runs (thread, status, created_at, n) WHERE thread IS NOT NULL",
    `CREATE TABLE cadre.copies (hash ${key} NOT NULL PRIMARY KEY, body TEXT NOT NULL)`,
    `CREATE TABLE cadre.events (
      run BIGINT NOT NULL, seq INTEGER NOT NULL, at ${TIME} NOT NULL, type TEXT NOT NULL,
      step TEXT NOT NULL, agent TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq)) ${clustered}`,
    `CREATE TABLE cadre.records (
      run BIGINT NOT NULL, key ${key} NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, key))`,
    `CREATE TABLE cadre.results (
      run BIGINT NOT NULL, id ${key} NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, id))`,
    `CREATE TABLE cadre.effects (
      n ${serial}, run BIGINT NOT NULL, id ${key} NOT NULL, body TEXT NOT NULL, UNIQUE (run, id))`,
    `CREATE TABLE cadre.pending (
      n ${serial}, run BIGINT NOT NULL, id ${key} NOT NULL UNIQUE, decided TEXT, body TEXT NOT NULL)`,
    "CREATE INDEX pending_by_run ON cadre.pending (run, n)",
    `CREATE TABLE cadre.once_keys (
      hash ${key} NOT NULL PRIMARY KEY, run_id ${key} NOT NULL, step TEXT NOT NULL,
      done INTEGER NOT NULL) ${clustered}`,
    "CREATE INDEX once_unfinished ON cadre.once_keys (run_id) WHERE done = 0",
    `CREATE TABLE cadre.documents (
      collection ${key} NOT NULL, key ${key} NOT NULL, body TEXT NOT NULL, PRIMARY KEY (collection, key))`,
  ],
  ({ key, serial, clustered }) => [
    `CREATE TABLE cadre.waits (
      n ${serial}, run BIGINT NOT NULL, id ${key} NOT NULL UNIQUE, address ${key} NOT NULL,
      due_at ${TIME} NOT NULL, ending TEXT, body TEXT NOT NULL)`,
    "CREATE INDEX waits_by_run ON cadre.waits (run, n)",
    "CREATE INDEX waits_standing ON cadre.waits (address) WHERE ending IS NULL",
    `CREATE TABLE cadre.signals (
      n ${serial}, address ${key} NOT NULL, id ${key} NOT NULL, at ${TIME} NOT NULL,
      runs TEXT, ending TEXT, UNIQUE (address, id))`,
    "CREATE INDEX threaded_runs_by_age ON cadre.runs (created_at, n) WHERE thread IS NOT NULL",
    `CREATE TABLE cadre.words (run BIGINT NOT NULL, word ${key} NOT NULL, PRIMARY KEY (run, word)) ${clustered}`,
    "CREATE INDEX words_by_word ON cadre.words (word, run)",
    `ALTER TABLE cadre.runs ADD COLUMN indexed_at ${TIME} NOT NULL DEFAULT -1`,
    "CREATE INDEX runs_to_index ON cadre.runs (n) WHERE indexed_at <> coalesce(finished_at, 0)",
    "CREATE INDEX reruns ON cadre.runs (rerun_of, created_at, n) WHERE rerun_of IS NOT NULL",
    "ALTER TABLE cadre.runs ADD COLUMN last_batch BIGINT NOT NULL DEFAULT 0",
  ],
];

/** The caller holds a lock that keeps other processes out, and a transaction. */
export function* migrate(dialect: Dialect, place: string): Work<void> {
  yield* query("CREATE TABLE IF NOT EXISTS cadre.format (version INTEGER NOT NULL PRIMARY KEY)");
  const [row] = yield* query<{ version: number | null }>("SELECT max(version) AS version FROM cadre.format");
  let version = row?.version ?? 0;
  if (version > migrations.length) {
    throw new CadreError(
      "store_failed",
      `The store at ${place} was written by a newer release of Cadre (format ${version}; ` +
        `this release reads up to ${migrations.length}). Upgrade Cadre to open it.`,
    );
  }
  for (const migration of migrations.slice(version)) {
    for (const sql of migration(dialect)) yield* query(sql);
    yield* query("INSERT INTO cadre.format (version) VALUES (?)", ++version);
  }
}
