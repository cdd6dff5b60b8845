import { join } from "node:path";
import Database from "better-sqlite3";
import { Cache } from "./cache.js";
import {
  type Answer,
  collect,
  numberPlaceholders,
  type Query,
  quoted,
  type Schema,
  signature,
  sqlName,
} from "./query.js";
import { DATABASE, type Folder, OTHER_SPREADSHEET, type Source, SPREADSHEET, sources } from "./sources.js";

interface Opened {
  db: Database.Database;
  /** The file behind each cached table and each attached database. */
  files: Map<string, string>;
  notes: string[];
  /** Why a file could not be used, by the name of its table. */
  faults: Map<string, string>;
}

const READ_ONLY = "The data is read-only. Send one SELECT statement.";

/** `onLoaded` is called between loading the files and running the query, which have separate time limits. */
export async function queryFolder(folder: Folder, query: Query, onLoaded: () => void): Promise<Answer> {
  const { sql, values } = numberPlaceholders(query);
  const words = `_${sqlName(sql)}_`;
  const { db, notes, faults } = await open(folder, ({ name }) => words.includes(`_${name}_`));
  onLoaded();
  try {
    const statement = db.prepare<[object], unknown[]>(sql);
    // A read-only connection still allows ATTACH and VACUUM INTO. Neither returns rows.
    if (!statement.reader) throw new Error(READ_ONLY);
    const bound = Object.fromEntries(values.map((value, index) => [index + 1, bindable(value)]));
    const names = statement.columns().map((column) => column.name);
    return { ...collect(names, statement.raw().safeIntegers().iterate(bound)), notes };
  } catch (error) {
    const { message, code } = error as Error & { code?: string };
    if (code === "SQLITE_READONLY") throw new Error(READ_ONLY);
    if (!/^no such (table|column)/.test(message)) throw error;
    const fault = faults.get(sqlName(message.replace("no such table:", "")));
    const { tables, notes } = await describeFolder(folder, fault ? () => false : undefined);
    const known = tables.map(({ name, columns }) =>
      signature(
        name,
        columns.map((column) => column.name),
      ),
    );
    throw new Error(
      fault ?? [`${message}. The tables are: ${known.join("; ") || "none"}.`, ...notes].join("\n"),
    );
  } finally {
    db.close();
  }
}

/** Whole numbers are bound as integers, or 7 would be compared with text as "7.0". */
function bindable(value: unknown): unknown {
  return typeof value === "boolean" || Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

export async function describeFolder(folder: Folder, wanted = (_: Source) => true): Promise<Schema> {
  const { db, files, notes, faults } = await open(folder, wanted);
  try {
    const listed = db
      .prepare<[], { schema: string; name: string }>(
        "select schema, name from pragma_table_list where type != 'shadow' and name not glob 'sqlite_*' and name != '_files' order by schema != 'main', 1, 2",
      )
      .all();
    const columns = db.prepare<[string, string], { name: string; type: string }>(
      "select name, type from pragma_table_info(?, ?)",
    );
    const count = (name: string) =>
      db
        .prepare<[], number>(`select count(*) from main.${quoted(name)}`)
        .pluck()
        .get();
    const tables = listed.map(({ schema, name }) => ({
      name: schema === "main" ? name : `${schema}.${name}`,
      file: files.get(schema === "main" ? name : `${schema}.`),
      rowCount: schema === "main" ? count(name) : undefined,
      columns: columns.all(name, schema),
    }));
    return { tables, notes: [...faults.values(), ...notes] };
  } finally {
    db.close();
  }
}

/** A read-only connection to everything in `data/`. Only the spreadsheets that are `wanted` are refreshed. */
async function open({ dir, locale }: Folder, wanted: (source: Source) => boolean): Promise<Opened> {
  const files = new Map<string, string>();
  const faults = new Map<string, string>();
  const notes: string[] = [];
  const fail = ({ name, file }: Source, error: unknown) =>
    faults.set(name, `${file} cannot be read: ${(error as Error).message}`);

  const spreadsheets = sources(dir, SPREADSHEET).filter((source, _, all) => {
    const twin = all.find((other) => other !== source && other.name === source.name);
    if (twin)
      fail(source, new Error(`${twin.file} would be the table ${source.name} too. Remove or rename one.`));
    return !twin;
  });
  for (const source of sources(dir, OTHER_SPREADSHEET)) {
    if (!spreadsheets.some(({ name }) => name === source.name) && !faults.has(source.name))
      fail(source, new Error("its format is not read. Save it as XLSX or CSV."));
  }
  const cache = new Cache(dir, locale);
  try {
    cache.keepOnly(spreadsheets);
    for (const source of spreadsheets.filter(wanted)) {
      try {
        const loaded = await cache.load(source);
        for (const table of loaded.tables) files.set(table, source.file);
        notes.push(...loaded.notes);
      } catch (error) {
        fail(source, error);
      }
    }
  } finally {
    cache.close();
  }

  // Attached databases take on the connection's read-only mode.
  const db = new Database(cache.path, { readonly: true });
  for (const source of sources(dir, DATABASE)) {
    try {
      db.prepare("attach ? as ?").run(join(dir, source.file), source.name);
      files.set(`${source.name}.`, source.file);
    } catch (error) {
      fail(source, error);
    }
  }
  db.pragma("query_only = on");
  return { db, files, notes, faults };
}
