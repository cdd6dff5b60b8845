import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type DatabaseSyncOptions,
  type EnhancedMethods,
  enhance,
  type StatementSyncInstance,
} from "@photostructure/sqlite";

/** A prepared statement. A blob is read as a Uint8Array, and a row has no prototype. */
export interface Statement<Values extends unknown[] = unknown[], Row = unknown>
  extends Pick<StatementSyncInstance, "columns" | "setReadBigInts"> {
  run(...values: Values): ReturnType<StatementSyncInstance["run"]>;
  get(...values: Values): Row | undefined;
  all(...values: Values): Row[];
  iterate(...values: Values): IterableIterator<Row>;
  /** Each row becomes the value of its first column. */
  pluck(): this;
  /** Each row becomes a list of its values. */
  raw(): this;
}

/**
 * A connection with the API of `node:sqlite`, which Node 20 lacks. After `close`, the driver holds the main
 * database's file open until the connection's statements have been garbage collected.
 */
export interface Connection extends Omit<DatabaseSyncInstance, "prepare">, EnhancedMethods {
  /** Compiles the first statement in `sql`, and ignores any others. A placeholder with no value is NULL. */
  prepare<Values extends unknown[] = unknown[], Row = unknown>(sql: string): Statement<Values, Row>;
}

/** Opens a file, or ":memory:". It waits five seconds for a lock, unless `timeout` says otherwise. */
export function connect(path: string, options: DatabaseSyncOptions = {}): Connection {
  return enhance(new DatabaseSync(path, { timeout: 5000, ...options })) as Connection;
}

/** The driver leaves the result code off some errors, so they are told apart by SQLite's own messages. */
const FAULTS = {
  busy: /database is locked/,
  damaged: /file is not a database|database disk image is malformed|malformed database schema/,
  full: /database or disk is full/,
  disk: /disk I\/O error/,
  readOnly: /attempt to write a readonly database/,
  cannotOpen: /unable to open database/,
};

/** Whether SQLite raised the error, and for the given reason if one is named. */
export function isSqliteError(error: unknown, fault?: keyof typeof FAULTS): boolean {
  const raised = error instanceof Error && "code" in error && error.code === "ERR_SQLITE_ERROR";
  return raised && (!fault || FAULTS[fault].test(error.message));
}

/**
 * Makes a value from outside safe to bind. The driver cuts text at a NUL, so that becomes U+FFFD. It also takes
 * 1e-19 and -0.9999999999999999 for the integer 0, so those go as text, which a numeric column converts.
 */
export function bindable<Value>(value: Value): Value | string {
  if (typeof value === "string") return value.includes("\0") ? value.replaceAll("\0", "\ufffd") : value;
  if (typeof value !== "number" || Number.isInteger(value)) return value;
  return value - Math.floor(value) < Number.EPSILON ? String(value) : value;
}

/** A call into the driver costs more than a row does, so rows are inserted with about this many values at a time. */
const VALUES_PER_INSERT = 200;

/** Adds rows from outside to a table of `width` columns. `table` is its name as SQL takes it. */
export async function insertRows(
  db: Connection,
  table: string,
  width: number,
  rows: AsyncIterable<unknown[]> | Iterable<unknown[]>,
): Promise<void> {
  const marks = `(${Array(width).fill("?")})`;
  const insert = (count: number) => db.prepare(`insert into ${table} values ${Array(count).fill(marks)}`);
  const perInsert = Math.ceil(VALUES_PER_INSERT / width);
  const insertBatch = insert(perInsert);
  const values: unknown[] = [];
  for await (const row of rows) {
    for (const value of row) values.push(bindable(value));
    if (values.length === perInsert * width) insertBatch.run(...values.splice(0));
  }
  if (values.length > 0) insert(values.length / width).run(...values);
}
