import { statSync } from "node:fs";
import { join } from "node:path";
import { signature, spelled, sqlName } from "./query.js";
import { openSheets } from "./sheets.js";
import { DATABASE, type Folder, type Source, SPREADSHEET, sources } from "./sources.js";
import { columnNames, findHeader } from "./table.js";

const MAX_LENGTH = 1500;
// A workbook is parsed whole, so only a small one is worth opening at start-up.
const MAX_WORKBOOK_BYTES = 100_000;

/** The tables in `data/` with their columns, from headers alone, for whoever writes SQL without asking first. */
export async function outline({ dir, locale }: Folder): Promise<string> {
  let text = "";
  for (const source of [...sources(dir, SPREADSHEET), ...sources(dir, DATABASE)]) {
    const path = join(dir, source.file);
    // What is wrong with a file is reported when it is queried.
    const reading = DATABASE.test(path) ? databaseTables(source, path) : sheetTables(source, path, locale);
    const tables = await reading.catch(() => [spelled(source.name)]);
    for (const table of tables) {
      const entry = text.length + table.length > MAX_LENGTH ? table.split("(")[0] : table;
      if (text.length > MAX_LENGTH) return `${text} and more`;
      text += `${text && "; "}${entry}`;
    }
  }
  return text;
}

async function sheetTables({ name }: Source, path: string, locale: string | undefined): Promise<string[]> {
  if (/\.xlsx$/i.test(path) && statSync(path).size > MAX_WORKBOOK_BYTES) return [spelled(name)];
  const tables = (await openSheets(path, locale)).map(async (sheet, index) => {
    const header = await findHeader(sheet);
    const columns = columnNames(header).filter((_, at) => header.cells[at] !== "");
    return signature(index === 0 ? name : `${name}_${sqlName(sheet.name)}`, columns);
  });
  return (await Promise.allSettled(tables)).flatMap((table) =>
    table.status === "fulfilled" ? table.value : [],
  );
}

async function databaseTables({ name }: Source, path: string): Promise<string[]> {
  const { default: Database } = await import("better-sqlite3");
  const db = new Database(path, { readonly: true, timeout: 0 });
  try {
    const tables = db.prepare<[], string>(
      "select name from pragma_table_list where type != 'shadow' and name not glob 'sqlite_*' order by 1",
    );
    const columns = db.prepare<[string], string>("select name from pragma_table_info(?)").pluck();
    return tables
      .pluck()
      .all()
      .map((table) => signature(`${name}.${table}`, columns.all(table)));
  } finally {
    db.close();
  }
}
