import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Sqlite from "better-sqlite3";
import { CadreError, isCadreError, messageOf } from "../core/errors.js";
import { guardCheckpointer } from "./checkpointer.js";
import type { Database, Dialect, Work, WriteOptions } from "./database.js";
import { migrate } from "./migrations.js";

const BUSY_TIMEOUT_MS = 10_000;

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

const isBusy = (error: unknown): boolean =>
  error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY");

function adviceFor(error: unknown): string {
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  if (isBusy(error)) return " Another process is holding it; try again.";
  if (/NOTADB|CORRUPT/.test(code)) return " Restore it from a backup, or move it away to start an empty one.";
  if (/FULL|ENOSPC/.test(code)) return " Free some disk space, then run `cadre prune`.";
  if (/CANTOPEN|READONLY|EACCES|EPERM|EROFS|ENOTDIR|EEXIST/.test(code)) {
    return " Check that its folder can be written to, or set `database` to another place.";
  }
  return "";
}

export function sqliteFailure(file: string, error: unknown): CadreError {
  if (isCadreError(error)) return error;
  const message = `Cannot use the store at ${file}: ${messageOf(error)}.${adviceFor(error)}`;
  return new CadreError("store_failed", message, { cause: error, transient: isBusy(error) });
}

/** Compiles each statement once, the checkpointer's too, which asks again on every call. */
function cacheStatements(connection: Sqlite.Database): void {
  const compile = connection.prepare.bind(connection);
  const cache = new Map<string, Sqlite.Statement>();
  connection.prepare = ((sql: string) => {
    let statement = cache.get(sql);
    if (!statement) {
      statement = compile(sql.replaceAll("cadre.", ""));
      cache.set(sql, statement);
    }
    return statement;
  }) as Sqlite.Database["prepare"];
}

/** SQLite does not wait for the lock that this needs when two processes make the file at once. */
async function useWriteAheadLog(connection: Sqlite.Database): Promise<void> {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      if (connection.pragma("page_count", { simple: true }) === 0)
        connection.pragma("auto_vacuum = INCREMENTAL");
      connection.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      await sleep(10);
    }
  }
}

interface Write {
  work: () => Work<unknown>;
  sync: boolean;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

class SqliteDatabase implements Database {
  readonly dialect = dialect;
  readonly checkpointer;
  readonly #connection: Sqlite.Database;
  readonly #transaction: (writes: Write[]) => unknown[];
  #queue: Write[] = [];

  constructor(connection: Sqlite.Database) {
    this.#connection = connection;
    this.#transaction = connection.transaction((writes: Write[]) =>
      writes.map(({ work }) => this.#run(work())),
    ).immediate;
    this.checkpointer = guardCheckpointer(new SqliteSaver(connection), (call) => this.#guard(call));
  }

  read<T>(work: () => Work<T>): Promise<T> {
    return this.#guard(() => this.#run(work()));
  }

  /** Writes made in one turn of the event loop share a transaction and an fsync. */
  write<T>(work: () => Work<T>, { sync = false }: WriteOptions = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ work, sync, resolve, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  reclaim(): Promise<void> {
    return this.#guard(() => {
      this.#connection.exec("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
    });
  }

  async close(): Promise<void> {
    this.#flush();
    this.#connection.close();
  }

  #flush(): void {
    const writes = this.#queue;
    this.#queue = [];
    if (writes.length > 0) this.#commit(writes);
  }

  #commit(writes: Write[]): void {
    try {
      const sync = writes.some((write) => write.sync);
      if (sync) this.#connection.exec("PRAGMA synchronous = FULL");
      try {
        for (const [index, value] of this.#transaction(writes).entries()) writes[index]?.resolve(value);
      } finally {
        if (sync) this.#connection.exec("PRAGMA synchronous = NORMAL");
      }
    } catch (error) {
      // One write's fault must not fail the others that happened to share its transaction.
      if (writes.length > 1 && !isBusy(error)) for (const write of writes) this.#commit([write]);
      else for (const write of writes) write.reject(sqliteFailure(this.#connection.name, error));
    }
  }

  #run<T>(work: Work<T>): T {
    let step = work.next();
    while (!step.done) {
      const statement = this.#connection.prepare(step.value.sql);
      if (!statement.reader) statement.run(step.value.values);
      step = work.next(statement.reader ? statement.all(step.value.values) : []);
    }
    return step.value;
  }

  async #guard<T>(call: () => T | Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw sqliteFailure(this.#connection.name, error);
    }
  }
}

export async function openSqlite(file: string): Promise<Database> {
  let connection: Sqlite.Database | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    connection = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
    cacheStatements(connection);
    await useWriteAheadLog(connection);
    connection.exec("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON");
    const database = new SqliteDatabase(connection);
    await database.write(() => migrate(dialect, file));
    // The checkpointer makes its tables on first use, and `prune` may come before any run.
    await database.checkpointer.getTuple({ configurable: { thread_id: "" } });
    return database;
  } catch (error) {
    connection?.close();
    throw sqliteFailure(file, error);
  }
}
