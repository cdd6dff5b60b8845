import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bindable, type Connection, connect, isSqliteError } from "../sqlite.js";
import { Cache } from "./cache.js";
import { misplaced, otherTables } from "./misplaced.js";
import { sortNotes, type TableNote } from "./notes.js";
import {
  type Answer,
  collect,
  MAX_VALUES,
  numberPlaceholders,
  type Query,
  quoted,
  type Sample,
  type Schema,
  sample,
  signature,
  sqlName,
} from "./query.js";
import { DATABASE, type Folder, OTHER_SPREADSHEET, type Source, SPREADSHEET, sources } from "./sources.js";
import { type NumberColumn, Usage } from "./sql.js";

interface Opened {
  db: Connection;
  /** The file behind each cached table and each attached database. */
  files: Map<string, string>;
  notes: TableNote[];
  /** The spreadsheets' columns that hold numbers. */
  numbers: NumberColumn[];
  /** Why a file could not be used, by the name of its table. */
  faults: Map<string, string>;
}

const SAMPLED_ROWS = 100_000;
const READ_ONLY = "The data is read-only. Send one SELECT statement.";
const REMAINDER =
  "A column of whole numbers was divided by a whole number, so the remainder was dropped. Add .0 to the divisor to keep it, as in minutes / 60.0, or write cast(a / b as integer) to drop it without this warning.";

/** `onLoaded` is called between loading the files and running the query, which have separate time limits. */
export async function queryFolder(folder: Folder, query: Query, onLoaded: () => void): Promise<Answer> {
  const { sql, values } = numberPlaceholders(query);
  const words = `_${sqlName(sql)}_`;
  const { db, files, notes, numbers, faults } = await open(folder, ({ name }) => words.includes(`_${name}_`));
  onLoaded();
  try {
    const written = db.prepare(sql);
    checkWhole(sql, values.length > 0);
    const names = written.columns().map((column) => column.name);
    // A read-only connection still allows ATTACH and VACUUM INTO. Neither returns rows.
    if (names.length === 0) throw new Error(READ_ONLY);
    const bound = Object.fromEntries(values.map((value, index) => [index + 1, parameter(value)]));
    const usage = new Usage(sql);
    const sheets = [...files.keys()].filter((table) => usage.names(table));
    const run = (text: string) => {
      const statement = db.prepare<[object], unknown[]>(text);
      statement.setReadBigInts(true);
      return collect(names, statement.raw().iterate(bound));
    };
    const { meant, exact } = sheets.length > 0 ? usage.divided(numbers) : { meant: sql, exact: sql };
    const answer = run(meant);
    const said = sortNotes(notes, usage);
    const dropped = exact !== meant && !isDeepStrictEqual(run(exact).rows, answer.rows) ? [REMAINDER] : [];
    // A count or a sum over no rows is still one row.
    const isEmpty = answer.rows.length <= 1 && !answer.rows.flatMap(Object.values).some(Boolean);
    return {
      ...answer,
      notes: [...dropped, ...said.notes],
      warnings: [...dropped, ...said.warnings],
      ...(isEmpty && { hints: misplaced(db, sheets, usage) }),
    };
  } catch (error) {
    const { message } = error as Error;
    if (isSqliteError(error, "readOnly")) throw new Error(READ_ONLY);
    if (!/^no such (table|column)/.test(message)) throw error;
    const fault = faults.get(sqlName(message.replace("no such table:", "")));
    const { tables, notes } = await describeFolder(folder, { wanted: () => !fault });
    const known = tables.map(({ name, columns }) =>
      signature(
        name,
        columns.map((column) => column.name),
      ),
    );
    const advice = otherTables(message, tables, new Usage(sql));
    throw new Error(
      fault ?? [`${message}. The tables are: ${known.join("; ") || "none"}.`, ...notes, ...advice].join("\n"),
    );
  } finally {
    db.close();
  }
}

/** The driver would run only the first of several statements, and take a placeholder with no value for NULL. */
function checkWhole(sql: string, hasValues: boolean): void {
  const code = sql.replace(/'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[\s\S]*?(\*\/|$)/g, " ");
  if (!/^\s*[^\s;][^;]*(;[\s;]*)?$/.test(code)) throw new Error(READ_ONLY);
  if (!hasValues && /\?|(?<![\p{L}\p{N}_])[:@$]/u.test(code))
    throw new Error("The query has a placeholder, but params holds no value for it.");
}

/** Whole numbers are bound as integers, or 7 would be compared with text as "7.0". */
function parameter(value: unknown): unknown {
  return typeof value === "boolean" || Number.isSafeInteger(value)
    ? BigInt(value as number)
    : bindable(value);
}

/** With `samples`, each column shows a few of its values. */
export async function describeFolder(
  folder: Folder,
  { wanted = (_: Source): boolean => true, samples = false },
): Promise<Schema> {
  const { db, files, notes, faults } = await open(folder, wanted);
  try {
    const listed = db
      .prepare<[], { schema: string; name: string; type: string }>(
        "select schema, name, type from pragma_table_list where type != 'shadow' and name not glob 'sqlite_*' and name != '_files' order by schema != 'main', 1, 2",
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
    const tables = listed.map(({ schema, name, type }) => ({
      name: schema === "main" ? name : `${schema}.${name}`,
      file: files.get(schema === "main" ? name : `${schema}.`),
      rowCount: schema === "main" ? count(name) : undefined,
      columns: columns.all(name, schema).map((column) => ({
        ...column,
        ...(samples && type === "table" && sampleOf(db, `${quoted(schema)}.${quoted(name)}`, column.name)),
      })),
    }));
    return { tables, notes: [...faults.values(), ...sortNotes(notes).notes] };
  } finally {
    db.close();
  }
}

function sampleOf(db: Connection, table: string, column: string): Sample {
  const statement = db.prepare(
    `select distinct v collate nocase from (select ${quoted(column)} v from ${table} limit ${SAMPLED_ROWS}) where v is not null limit ${MAX_VALUES + 1}`,
  );
  statement.setReadBigInts(true);
  const beyond = db.prepare(`select 1 from ${table} limit 1 offset ${SAMPLED_ROWS}`).get();
  return sample(statement.pluck().all(), !beyond);
}

/** A read-only connection to everything in `data/`. Only the spreadsheets that are `wanted` are refreshed. */
async function open(folder: Folder, wanted: (source: Source) => boolean): Promise<Opened> {
  const { dir } = folder;
  const files = new Map<string, string>();
  const faults = new Map<string, string>();
  const notes: TableNote[] = [];
  const numbers: NumberColumn[] = [];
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
  const cache = new Cache(folder);
  try {
    cache.keepOnly(spreadsheets);
    for (const source of spreadsheets.filter(wanted)) {
      try {
        const loaded = await cache.load(source);
        for (const table of loaded.tables) files.set(table, source.file);
        notes.push(...loaded.notes);
        numbers.push(...loaded.numbers);
      } catch (error) {
        fail(source, error);
      }
    }
  } finally {
    cache.close();
  }

  // Attached databases take on the connection's read-only mode.
  const db = connect(cache.path, { readOnly: true });
  for (const source of sources(dir, DATABASE)) {
    try {
      db.prepare("attach ? as ?").run(join(dir, source.file), source.name);
      files.set(`${source.name}.`, source.file);
    } catch (error) {
      fail(source, error);
    }
  }
  db.pragma("query_only = on");
  return { db, files, notes, numbers, faults };
}
