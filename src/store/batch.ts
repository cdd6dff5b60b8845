import type { Batch, RunState } from "../core/store.js";
import type { Insert, Table, Value } from "./database.js";
import { onceHash } from "./once.js";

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

const OVERWRITE = "DO UPDATE SET body = excluded.body";
const table = (name: string, columns: Table["columns"], onConflict = "DO NOTHING"): Table => ({
  name,
  owner: "run",
  columns,
  onConflict,
});

const EVENTS = table("events", {
  seq: "integer",
  at: "double precision",
  type: "text",
  step: "text",
  agent: "text",
  body: "text",
});
const RECORDS = table("records", { key: "text", body: "text" }, `(run, key) ${OVERWRITE}`);
const RESULTS = table("results", { id: "text", body: "text" });
const EFFECTS = table("effects", { id: "text", body: "text" }, `(run, id) ${OVERWRITE}`);
const PENDING = table("pending", { id: "text", decided: "text", body: "text" });
const ONCE_KEYS: Table = {
  ...table("once_keys", { hash: "text", step: "text", done: "integer" }, "(hash) DO UPDATE SET done = 1"),
  owner: "run_id",
};

/** PostgreSQL refuses a statement that overwrites one row twice. The last value wins, in the first one's place. */
const lastOfEach = (entries: [string, unknown][]): Value[][] =>
  [...new Map(entries)].map(([key, value]) => [key, JSON.stringify(value)]);

/** Turns a batch into rows now, since its owner may change it before it is written. Writing twice is harmless. */
export function insertsOf({
  events = [],
  records = [],
  results = [],
  effects = [],
  pending = [],
  onceDone = [],
}: Batch): Insert[] {
  return [
    [
      EVENTS,
      events.map(({ runId: _, seq, at, type, step, agent, ...body }) => [
        seq,
        Date.parse(at),
        type,
        step,
        agent,
        JSON.stringify(body),
      ]),
    ],
    [RECORDS, lastOfEach(records)],
    [RESULTS, [...results]],
    [EFFECTS, lastOfEach(effects.map(({ id, ...body }) => [id, body]))],
    [
      PENDING,
      pending.map(({ runId: _, id, decided, ...body }) => [
        id,
        decided ? JSON.stringify(decided) : null,
        JSON.stringify(body),
      ]),
    ],
    [ONCE_KEYS, [...new Set(onceDone)].map((key) => [onceHash(key), "", 1])],
  ];
}
