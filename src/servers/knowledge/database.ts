import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Connection, connect, isSqliteError } from "../sqlite.js";

export type Db = Connection;

/**
 * Entry n takes the index from version n to n + 1. Whatever a model was paid for is keyed by the hash of
 * the passage's text, so it survives a rename, or an edit elsewhere in the file.
 */
const MIGRATIONS = [
  `
  create table documents (file text primary key, stamp text not null, problem text);
  create table passages (
    id integer primary key,
    file text not null references documents on delete cascade,
    place text not null, heading text not null, text text not null, hash text not null
  );
  create index passages_by_file on passages (file);
  create index passages_by_hash on passages (hash);

  create virtual table terms using fts5 (
    words, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
  );
  create trigger forget_terms after delete on passages begin delete from terms where rowid = old.id; end;

  create table vectors (hash text not null, model text not null, vector blob not null, unique (hash, model));

  create table extractions (hash text primary key);
  create table entities (
    hash text not null references extractions on delete cascade,
    key text not null, name text not null, type text not null,
    primary key (hash, key)
  );
  create table relations (
    hash text not null references extractions on delete cascade,
    source text not null, relation text not null, target text not null,
    primary key (hash, source, relation, target)
  );
  create table summaries (community text primary key, title text not null, summary text not null);
  create table failures (task text primary key);
  `,
];

/** Several processes may hold the index open: every write is one short, immediate transaction. */
export function openDatabase(path: string): Db {
  mkdirSync(dirname(path), { recursive: true });
  const db = connect(path, { timeout: 30_000, allowExtension: true });
  try {
    db.transaction(() => migrate(db)).immediate();
    useWriteAheadLog(db);
    db.pragma("synchronous = normal");
    db.pragma("cache_size = -16000");
    return db;
  } catch (error) {
    db.close();
    throw new Error(
      `Cannot open the index ${path}: ${(error as Error).message}. Deleting it builds a new one from the documents.`,
      { cause: error },
    );
  }
}

function migrate(db: Db): void {
  const version = db.pragma("user_version", { simple: true }) as number;
  if (version > MIGRATIONS.length) throw new Error("a newer release of Cadre wrote it");
  for (const [index, sql] of MIGRATIONS.entries()) {
    if (index >= version) db.exec(`${sql}; pragma user_version = ${index + 1}`);
  }
}

function useWriteAheadLog(db: Db): void {
  try {
    db.pragma("journal_mode = wal");
  } catch (error) {
    // SQLite does not wait for this lock. The mode is kept in the file, so the other process's switch serves both.
    if (!isSqliteError(error, "busy")) throw error;
  }
}
