import { statSync } from "node:fs";
import { join } from "node:path";
import { columnNames, findHeader } from "./header.js";
import { signature, spelled } from "./query.js";
import { readSettings } from "./settings.js";
import { openSheets } from "./sheets.js";
import { DATABASE, type Folder, type Source, SPREADSHEET, sources } from "./sources.js";

const MAX_LENGTH = 1500;
// A workbook is parsed whole, so only a small one is worth opening at start-up.
const MAX_WORKBOOK_BYTES = 100_000;

/** The tables in `data/` with their columns, from headers alone, for whoever writes SQL without asking first. */
export async function outline(folder: Folder): Promise<string> {
  const { dir } = folder;
  let text = "";
  for (const source of [...sources(dir, SPREADSHEET), ...sources(dir, DATABASE)]) {
    const path = join(dir, source.file);
    // What is wrong with a file is reported when it is queried.
    const reading = DATABASE.test(path) ? databaseTables(source, path) : sheetTables(folder, source);
    const tables = await reading.catch(() => [spelled(source.name)]);
    for (const table of tables) {
      const entry = text.length + table.length > MAX_LENGTH ? table.split("(")[0] : table;
      if (text.length > MAX_LENGTH) return `${text} and more`;
      text += `${text && "; "}${entry}`;
    }
  }
  return text;
}

async function sheetTables(folder: Folder, source: Source): Promise<string[]> {
  const { name, file } = source;
  if (/\.xlsx$/i.test(file) && statSync(join(folder.dir, file)).size > MAX_WORKBOOK_BYTES)
    return [spelled(name)];
  const [main, ...others] = await openSheets(folder, source, await readSettings(folder.dir, file));
  const shown = others.filter(({ sheet }) => !sheet.hidden && sheet !== main?.sheet);
  const tables = (main ? [main, ...shown] : []).map(async ({ table, sheet, settings }) => {
    const header = await findHeader(sheet, settings);
    const columns = columnNames(header).filter((_, at) => header.cells[at] !== "");
    return signature(table, columns);
  });
  return (await Promise.allSettled(tables)).flatMap((table) =>
    table.status === "fulfilled" ? table.value : [],
  );
}

async function databaseTables({ name }: Source, path: string): Promise<string[]> {
  const { connect } = await import("../sqlite.js");
  const db = connect(path, { readOnly: true, timeout: 0 });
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
