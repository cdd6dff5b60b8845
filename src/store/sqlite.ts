import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { type Connection, connect, type Statement } from "../servers/sqlite.js";
import { guardCheckpointer } from "./checkpointer.js";
import {
  type Database,
  type Dialect,
  type Insert,
  marks,
  type Value,
  type Work,
  type WriteOptions,
} from "./database.js";
import { migrate } from "./migrations.js";
import {
  BUSY_TIMEOUT_MS,
  isBusy,
  lockPauseMs,
  patiently,
  refuseEmptied,
  requireFile,
  sqliteFailure,
} from "./sqlite-faults.js";

const MEMORY = ":memory:";
/** The driver stops the whole process while it waits for a lock, so any longer wait is on a timer. */
const BLOCKING_MS = 2;

const dialect: Dialect = {
  now: "round(unixepoch('subsec') * 1000)",
  key: "TEXT",
  serial: "INTEGER PRIMARY KEY",
  clustered: "WITHOUT ROWID",
  // BEGIN IMMEDIATE has locked the whole file already.
  forUpdate: "",
  forShare: "",
  checkpointTables: ["checkpoints", "writes"],
};

const ADDRESS =
  "thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL";

/** The tables of LangGraph's own SqliteSaver. */
const CHECKPOINT_TABLES = `
  CREATE TABLE IF NOT EXISTS cadre.checkpoints (
    ${ADDRESS}, parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id));
  CREATE TABLE IF NOT EXISTS cadre.writes (
    ${ADDRESS}, task_id TEXT NOT NULL, idx INTEGER NOT NULL, channel TEXT NOT NULL, type TEXT, value BLOB,
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx))`;

/** Compiles each statement once. To make an index, SQLite wants the schema on its name, and not on the table's. */
function cacheStatements(connection: Connection): void {
  const compile = connection.prepare.bind(connection);
  const cache = new Map<string, Statement>();
  connection.prepare = ((sql: string) => {
    let statement = cache.get(sql);
    if (!statement) {
      statement = compile(sql.replace(/^(CREATE .*INDEX .*?)(\w+) ON cadre\./, "$1cadre.$2 ON "));
      cache.set(sql, statement);
    }
    return statement;
  }) as Connection["prepare"];
}

/**
 * The store's file is attached to an empty database, and not opened as the main one, because detaching is the
 * only way to make the driver let go of a file at once.
 */
function attach(file: string): Connection {
  const connection = connect(MEMORY, { timeout: BLOCKING_MS });
  cacheStatements(connection);
  connection.prepare("ATTACH ? AS cadre").run(file);
  return connection;
}

function configure(connection: Connection): void {
  if (connection.pragma("cadre.page_count", { simple: true }) === 0)
    connection.pragma("cadre.auto_vacuum = INCREMENTAL");
  connection.pragma("cadre.journal_mode = WAL");
  connection.exec(
    "PRAGMA cadre.synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA cadre.cache_size = -16000",
  );
  connection.exec(CHECKPOINT_TABLES);
}

function detach(connection: Connection): void {
  if (!connection.isOpen) return;
  connection.exec("DETACH cadre");
  connection.close();
}

interface Write {
  work: () => Work<unknown>;
  sync: boolean;
  /** It waits for a lock until then. */
  deadline: number;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

class SqliteDatabase implements Database {
  readonly dialect = dialect;
  readonly #file: string;
  readonly #connection: Connection;
  readonly #transaction: (writes: Write[]) => unknown[];
  #queue: Write[] = [];
  #flushing: Promise<void> | undefined;

  constructor(file: string, connection: Connection) {
    this.#file = file;
    this.#connection = connection;
    this.#transaction = connection.transaction((writes: Write[]) =>
      writes.map(({ work }) => this.#run(work())),
    ).immediate;
  }

  /** It loads LangChain, which a command that only looks at runs does without. */
  async checkpointer() {
    const { SqliteSaver } = await import("./sqlite-saver.js");
    return guardCheckpointer(new SqliteSaver(this.#connection), (call) => this.#guard(call));
  }

  read<T>(work: () => Work<T>): Promise<T> {
    return this.#guard(() => this.#run(work()));
  }

  /** Writes made in one turn of the event loop share a transaction and an fsync. */
  write<T>(work: () => Work<T>, { sync = false }: WriteOptions = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ work, sync, deadline: performance.now() + BUSY_TIMEOUT_MS, resolve, reject });
      this.#flushing ??= this.#flush();
    });
  }

  reclaim(): Promise<void> {
    return this.#guard(() => {
      this.#connection.exec("PRAGMA cadre.incremental_vacuum; PRAGMA cadre.wal_checkpoint(TRUNCATE)");
    });
  }

  async close(): Promise<void> {
    await this.#flushing;
    detach(this.#connection);
  }

  async #flush(): Promise<void> {
    await nextTick();
    for (let refusals = 0; ; refusals++) {
      this.#queue = this.#commit(this.#queue);
      if (this.#queue.length === 0) break;
      await sleep(lockPauseMs(refusals));
    }
    this.#flushing = undefined;
  }

  /** Returns the writes that go on waiting for another process's lock. */
  #commit(writes: Write[]): Write[] {
    try {
      const sync = writes.some((write) => write.sync);
      if (sync && this.#file !== MEMORY) requireFile(this.#file);
      if (sync) this.#connection.exec("PRAGMA cadre.synchronous = FULL");
      try {
        for (const [index, value] of this.#transaction(writes).entries()) writes[index]?.resolve(value);
      } finally {
        if (sync) this.#connection.exec("PRAGMA cadre.synchronous = NORMAL");
      }
      return [];
    } catch (error) {
      // One write's fault must not fail the others that happened to share its transaction.
      if (writes.length > 1 && !isBusy(error)) return writes.flatMap((write) => this.#commit([write]));
      return writes.filter(({ deadline, reject }) => {
        const waits = isBusy(error) && performance.now() < deadline;
        if (!waits) reject(sqliteFailure(this.#file, error));
        return waits;
      });
    }
  }

  #run<T>(work: Work<T>): T {
    let step = work.next();
    while (!step.done) {
      const { sql, values, inserts = [] } = step.value;
      const rows = this.#connection.prepare<Value[], Record<string, Value>>(sql).all(...values);
      for (const insert of inserts) if (rows[0]) this.#insert(insert, rows[0]);
      step = work.next(rows);
    }
    return step.value;
  }

  #insert([{ name, owner, columns, onConflict }, rows]: Insert, run: Record<string, Value>): void {
    const names = [owner, ...Object.keys(columns)];
    const statement = this.#connection.prepare(
      `INSERT INTO cadre.${name} (${names}) VALUES ${marks(names.length)} ON CONFLICT ${onConflict}`,
    );
    for (const row of rows) statement.run(run[owner], ...row);
  }

  async #guard<T>(call: () => T | Promise<T>): Promise<T> {
    try {
      return await patiently(call);
    } catch (error) {
      throw sqliteFailure(this.#file, error);
    }
  }
}

export async function openSqlite(file: string): Promise<Database> {
  let connection: Connection | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    await refuseEmptied(file);
    const attached = await patiently(() => attach(file));
    connection = attached;
    const database = await patiently(() => {
      configure(attached);
      return new SqliteDatabase(file, attached);
    });
    await database.write(() => migrate(dialect, file));
    return database;
  } catch (error) {
    if (connection) detach(connection);
    throw sqliteFailure(file, error);
  }
}
