import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Connection, connect, insertRows, isSqliteError } from "../sqlite.js";
import { stateFolder } from "../state-folder.js";
import type { TableNote } from "./notes.js";
import { quoted } from "./query.js";
import { type FileSettings, readSettings } from "./settings.js";
import type { Folder, Source } from "./sources.js";
import type { NumberColumn } from "./sql.js";
import type { Table } from "./table.js";

export interface Loaded {
  tables: string[];
  notes: TableNote[];
  numbers: NumberColumn[];
}

/** Raise it when a file would be read differently, so that cached tables are built again. */
const FORMAT = 4;

/** The CSV and XLSX files as SQLite tables, shared by every process that serves the folder. */
export class Cache {
  readonly path: string;
  readonly #folder: Folder;
  readonly #db: Connection;

  constructor(folder: Folder) {
    this.path = join(stateFolder(folder.dir), "data-cache.sqlite");
    this.#folder = folder;
    try {
      this.#db = open(this.path);
    } catch (error) {
      if (!isSqliteError(error, "damaged")) throw error;
      rmSync(this.path);
      this.#db = open(this.path);
    }
  }

  /** Brings a file's tables up to date. One that cannot be read throws, and leaves no stale table. */
  async load(source: Source): Promise<Loaded> {
    try {
      return await this.#refresh(source, await readSettings(this.#folder.dir, source.file));
    } catch (error) {
      if (this.#db.isTransaction) this.#db.exec("rollback");
      this.#forget(source.file);
      throw error;
    }
  }

  async #refresh(source: Source, settings: FileSettings): Promise<Loaded> {
    const { file } = source;
    const { size, mtimeMs, ctimeMs } = statSync(join(this.#folder.dir, file));
    const stamp = JSON.stringify([FORMAT, this.#folder.locale, settings, size, mtimeMs, ctimeMs]);
    const cached = this.#entry(file);
    if (cached?.stamp === stamp) return cached;
    this.#db.exec("begin immediate");
    // Another process may have loaded it while this one waited for the lock.
    const current = this.#entry(file);
    const loaded = current?.stamp === stamp ? current : await this.#build(source, settings);
    this.#db.prepare("replace into _files values (?, ?)").run(file, JSON.stringify({ ...loaded, stamp }));
    this.#db.exec("commit");
    return loaded;
  }

  /** Drops the tables of every other file. */
  keepOnly(sources: Source[]): void {
    for (const file of this.#db.prepare<[], string>("select file from _files").pluck().all()) {
      if (!sources.some((source) => source.file === file)) this.#forget(file);
    }
  }

  close(): void {
    this.#db.close();
  }

  #entry(file: string): (Loaded & { stamp: string }) | undefined {
    const entry = this.#db
      .prepare<[string], string>("select entry from _files where file = ?")
      .pluck()
      .get(file);
    return entry ? JSON.parse(entry) : undefined;
  }

  #forget(file: string): void {
    const forget = this.#db.transaction(() => {
      for (const table of this.#entry(file)?.tables ?? [])
        this.#db.exec(`drop table if exists ${quoted(table)}`);
      this.#db.prepare("delete from _files where file = ?").run(file);
    });
    forget.immediate();
  }

  async #build(source: Source, settings: FileSettings): Promise<Loaded> {
    const { readTables } = await import("./tables.js");
    this.#forget(source.file);
    const loaded: Loaded = { tables: [], notes: [], numbers: [] };
    for await (const { name, table, notes } of readTables(this.#folder, source, settings)) {
      loaded.notes.push(...notes);
      if (!table) continue;
      await this.#store(name, table);
      loaded.tables.push(name);
      for (const column of table.columns)
        if (/INTEGER|REAL/.test(column.type)) loaded.numbers.push({ name: column.name, whole: column.whole });
    }
    return loaded;
  }

  async #store(name: string, table: Table): Promise<void> {
    // As in a spreadsheet, "Overdue" equals "overdue".
    const columns = table.columns.map((column) => `${quoted(column.name)} ${column.type} collate nocase`);
    this.#db.exec(`create table ${quoted(name)} (${columns.join(", ")})`);
    await insertRows(this.#db, quoted(name), columns.length, table.rows());
  }
}

function open(path: string): Connection {
  const db = connect(path, { timeout: 300_000 });
  // Switching to WAL does not wait for a lock, so processes that start together try again.
  for (let attempt = 1; ; attempt++) {
    try {
      db.pragma("journal_mode = wal");
      db.exec("create table if not exists _files (file text primary key, entry text)");
      return db;
    } catch (error) {
      if (attempt === 100 || !isSqliteError(error, "busy")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}
