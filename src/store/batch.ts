import type { Batch, RunState } from "../core/store.js";
import { chunks, marks, query, type Value, type Work } from "./database.js";
import { onceHash } from "./once.js";

/** Saves round trips to PostgreSQL, and bounds how many statements are prepared. */
const ROWS_PER_INSERT = 16;

export function stateColumns(state: Partial<RunState>): Record<string, Value> {
  const columns = {
    status: state.status,
    usage: state.usage && JSON.stringify(state.usage),
    active_ms: state.activeMs,
    output: state.output,
    error: state.error && JSON.stringify(state.error),
    wake_at: state.wakeAt,
    finished_at: state.finishedAt,
    job: state.job && JSON.stringify(state.job),
    graph: state.job && (state.job.graph ?? null),
    thread: state.job && (state.job.thread ?? null),
  };
  return Object.fromEntries(
    Object.entries(columns).filter((entry): entry is [string, Value] => entry[1] !== undefined),
  );
}

/** Gives the work that adds rows to a table whose first column is the run's number. */
function inserter(into: string, width: number, onConflict: string) {
  const statements = Array.from(
    { length: ROWS_PER_INSERT + 1 },
    (_, count) => `INSERT INTO ${into} VALUES ${Array(count).fill(marks(width))} ON CONFLICT ${onConflict}`,
  );
  return function* (run: number, rows: Value[][]): Work<void> {
    for (const chunk of chunks(rows, ROWS_PER_INSERT)) {
      const values: Value[] = [];
      for (const row of chunk) values.push(run, ...row);
      yield* query(statements[chunk.length] as string, ...values);
    }
  };
}

const OVERWRITE = "DO UPDATE SET body = excluded.body";
const addEvents = inserter("cadre.events (run, seq, at, type, step, agent, body)", 7, "DO NOTHING");
const addRecords = inserter("cadre.records (run, key, body)", 3, `(run, key) ${OVERWRITE}`);
const addResults = inserter("cadre.results (run, id, body)", 3, "DO NOTHING");
const addEffects = inserter("cadre.effects (run, id, body)", 3, `(run, id) ${OVERWRITE}`);
const addPending = inserter("cadre.pending (run, id, decided, body)", 4, "DO NOTHING");

/** PostgreSQL refuses a statement that overwrites one row twice. The last value wins, in the first one's place. */
const lastOfEach = (rows: [string, string][]): Value[][] => [...new Map(rows)];

/** Turns a batch into rows now, since its owner may change it before it is written. Writing twice is harmless. */
export function batchWriter(runId: string, batch: Batch): (run: number) => Work<void> {
  const events = (batch.events ?? []).map(({ runId: _, seq, at, type, step, agent, ...body }) => {
    return [seq, Date.parse(at), type, step, agent, JSON.stringify(body)];
  });
  const records = lastOfEach((batch.records ?? []).map(([key, value]) => [key, JSON.stringify(value)]));
  const results = [...(batch.results ?? [])];
  const effects = lastOfEach((batch.effects ?? []).map(({ id, ...body }) => [id, JSON.stringify(body)]));
  const pending = (batch.pending ?? []).map(({ runId: _, id, decided, ...body }) => {
    return [id, decided ? JSON.stringify(decided) : null, JSON.stringify(body)];
  });
  const onceDone = (batch.onceDone ?? []).map(onceHash);
  const state = batch.state ? stateColumns(batch.state) : {};

  return function* (run) {
    yield* addEvents(run, events);
    yield* addRecords(run, records);
    yield* addResults(run, results);
    yield* addEffects(run, effects);
    yield* addPending(run, pending);
    for (const hash of onceDone) {
      yield* query(
        `INSERT INTO cadre.once_keys (hash, run_id, step, done) VALUES (?, ?, '', 1)
         ON CONFLICT (hash) DO UPDATE SET done = 1`,
        hash,
        runId,
      );
    }
    const changes = Object.keys(state).map((column) => `${column} = ?`);
    if (changes.length > 0) {
      yield* query(`UPDATE cadre.runs SET ${changes} WHERE n = ?`, ...Object.values(state), run);
    }
  };
}
