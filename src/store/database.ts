import type { BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";

export type Value = string | number | null;

/** A table that holds rows of runs. */
export interface Table {
  name: string;
  /** The column that says whose a row is. */
  owner: "run" | "run_id";
  /** The other columns, each with the type in which its values are sent to PostgreSQL. */
  columns: Record<string, "text" | "integer" | "double precision">;
  onConflict: string;
}

export type Insert = [table: Table, rows: Value[][]];

export interface Statement {
  sql: string;
  values: Value[];
  /** Added at one stroke with the statement, for the run that it returns. If it returns none, nothing is added. */
  inserts?: Insert[];
}

/**
 * Work that yields statements and is handed their rows. SQLite runs it without awaiting and PostgreSQL
 * awaits each statement, so a transaction is written once for both. It may be run more than once.
 */
export type Work<T> = Generator<Statement, T, unknown[]>;

/** The SQL that differs between the two databases. */
export interface Dialect {
  /** The database's clock, in milliseconds since 1970. */
  now: string;
  /** A text column that is compared bytewise. */
  key: string;
  /** A primary key that counts up. */
  serial: string;
  /** Ends a table of small rows that are read only through the primary key. */
  clustered: string;
  /** Ends a SELECT whose rows nobody else may change until the transaction ends. */
  forUpdate: string;
  /** Ends a SELECT whose rows nobody else may delete until the transaction ends. */
  forShare: string;
  /** Waits for, and then keeps out, transactions that read the copies `forShare`. */
  lockCopies?: string;
  /** Takes a name, and keeps out other transactions that take the same one. SQLite has one writer anyway. */
  lockName?: string;
  checkpointTables: string[];
}

export interface WriteOptions {
  /** On disk before it resolves. */
  sync?: boolean;
  /** Doing it twice is the same as doing it once, so it is sent again if the reply to COMMIT is lost. */
  repeatable?: boolean;
  /** It is repeatable and only one of its statements writes, so it needs no BEGIN and COMMIT around it. */
  alone?: boolean;
}

/** Statements name their tables `cadre.x` and their values `?`. */
export interface Database {
  readonly dialect: Dialect;
  checkpointer(): Promise<BaseCheckpointSaver>;
  read<T>(work: () => Work<T>): Promise<T>;
  /** One transaction. */
  write<T>(work: () => Work<T>, options?: WriteOptions): Promise<T>;
  /** Frees the space that deleted rows took. */
  reclaim(): Promise<void>;
  close(): Promise<void>;
}

// PostgreSQL refuses NUL, UTF-8 has no lone surrogates, and U+10FFFF is kept back to end a prefix's range.
// Each is written as the neighbour below or above it and then its number, which keeps order and prefixes.
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape
const UNSAFE = /[\0\x01\ud7ff-\udfff\u{10fffe}\u{10ffff}]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the marks of an escape
const ESCAPED = /[\x01\ud7ff\u{10fffe}]([0-9a-f]{6})/gu;

function escapeCharacter(character: string): string {
  const point = character.codePointAt(0) ?? 0;
  const mark = point <= 1 ? "\x01" : point <= 0xdfff ? "\ud7ff" : "\u{10fffe}";
  return mark + point.toString(16).padStart(6, "0");
}

const stored = (value: Value): Value =>
  typeof value === "string" ? value.replace(UNSAFE, escapeCharacter) : value;

const restored = (text: string): string =>
  text.replace(ESCAPED, (_, point: string) => String.fromCodePoint(Number.parseInt(point, 16)));

export function* query<Row = never>(sql: string, ...values: Value[]): Work<Row[]> {
  const rows = (yield { sql, values: values.map(stored) }) as Record<string, Value>[];
  for (const row of rows) {
    for (const column in row) {
      const value = row[column];
      if (typeof value === "string") row[column] = restored(value);
    }
  }
  return rows as Row[];
}

/** Runs a statement that changes one row of `runs`, and adds rows for that run. Gives its number, if there was one. */
export function* changeRun(sql: string, values: Value[], inserts: Insert[]): Work<number | undefined> {
  const [changed] = (yield {
    sql: `${sql} RETURNING n AS run, id AS run_id`,
    values: values.map(stored),
    inserts: inserts
      .filter(([, rows]) => rows.length > 0)
      .map(([table, rows]) => [table, rows.map((row) => row.map(stored))]),
  }) as { run: number }[];
  return changed?.run;
}

/** Takes the prefix twice. Unlike LIKE, it uses the index and gives no character a meaning. */
export const KEY_HAS_PREFIX = "key >= ? AND key < (? || '\u{10ffff}')";

/** The tables whose rows name their run by its number. */
export const RUN_TABLES = ["events", "records", "results", "effects", "pending", "waits", "words"];

export const NO_LIMIT = Number.MAX_SAFE_INTEGER;

export const marks = (count: number): string => `(${"?, ".repeat(count - 1)}?)`;

export function* chunks<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
