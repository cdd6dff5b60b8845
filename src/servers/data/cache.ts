import { mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { quoted, sqlName } from "./query.js";
import { readingsOf } from "./readings.js";
import type { Source } from "./sources.js";
import type { Table } from "./table.js";

export interface Loaded {
  tables: string[];
  notes: string[];
}

/** Raise it when a file would be read differently, so that cached tables are built again. */
const FORMAT = 2;

/** The CSV and XLSX files as SQLite tables, shared by every process that serves the folder. */
export class Cache {
  readonly path: string;
  readonly #dir: string;
  readonly #locale: string | undefined;
  readonly #db: Database.Database;

  constructor(dir: string, locale: string | undefined) {
    this.path = join(dir, ".cadre", "data-cache.sqlite");
    this.#dir = dir;
    this.#locale = locale;
    mkdirSync(dirname(this.path), { recursive: true });
    try {
      this.#db = open(this.path);
    } catch (error) {
      if (!(error instanceof Database.SqliteError && /NOTADB|CORRUPT/.test(error.code))) throw error;
      rmSync(this.path);
      this.#db = open(this.path);
    }
  }

  /** Brings a file's tables up to date. One that cannot be read throws, and leaves no stale table. */
  async load({ name, file }: Source): Promise<Loaded> {
    const path = join(this.#dir, file);
    const { size, mtimeMs, ctimeMs } = statSync(path);
    const stamp = JSON.stringify([FORMAT, this.#locale, size, mtimeMs, ctimeMs]);
    const cached = this.#entry(file);
    if (cached?.stamp === stamp) return cached;
    this.#db.exec("begin immediate");
    try {
      // Another process may have loaded it while this one waited for the lock.
      const current = this.#entry(file);
      const loaded = current?.stamp === stamp ? current : await this.#build(name, file);
      this.#db.prepare("replace into _files values (?, ?)").run(file, JSON.stringify({ ...loaded, stamp }));
      this.#db.exec("commit");
      return loaded;
    } catch (error) {
      if (this.#db.inTransaction) this.#db.exec("rollback");
      this.#forget(file);
      throw error;
    }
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

  async #build(name: string, file: string): Promise<Loaded> {
    const [{ openSheets }, { readTable }] = await Promise.all([import("./sheets.js"), import("./table.js")]);
    const locale = this.#locale ? readingsOf(this.#locale) : [];
    this.#forget(file);
    const loaded: Loaded = { tables: [], notes: [] };
    for (const [index, sheet] of (await openSheets(join(this.#dir, file), this.#locale)).entries()) {
      const tableName = index === 0 ? name : `${name}_${sqlName(sheet.name)}`;
      const place = index === 0 ? file : `${file}, sheet ${sheet.name}`;
      try {
        const table = await readTable(sheet, locale);
        await this.#store(tableName, table);
        loaded.tables.push(tableName);
        loaded.notes.push(...table.notes.map((note) => `${place}: ${note}`));
      } catch (error) {
        if (index === 0 || error instanceof Database.SqliteError) throw error;
        loaded.notes.push(`${place} was left out: ${(error as Error).message}`);
      }
    }
    return loaded;
  }

  async #store(name: string, table: Table): Promise<void> {
    // As in a spreadsheet, "Overdue" equals "overdue".
    const columns = table.columns.map((column) => `${quoted(column.name)} ${column.type} collate nocase`);
    this.#db.exec(`create table ${quoted(name)} (${columns.join(", ")})`);
    const insert = this.#db.prepare(
      `insert into ${quoted(name)} values (${columns.map(() => "?").join(", ")})`,
    );
    for await (const row of table.rows()) insert.run(row);
  }
}

function open(path: string): Database.Database {
  const db = new Database(path, { timeout: 300_000 });
  // Switching to WAL does not wait for a lock, so processes that start together try again.
  for (let attempt = 1; ; attempt++) {
    try {
      db.pragma("journal_mode = wal");
      return db.exec("create table if not exists _files (file text primary key, entry text)");
    } catch (error) {
      if (attempt === 100 || (error as { code?: string }).code !== "SQLITE_BUSY") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
  }
}
