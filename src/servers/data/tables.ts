import type { Note, TableNote } from "./notes.js";
import { advice, type FileSettings } from "./settings.js";
import { openSheets } from "./sheets.js";
import type { Folder, Source } from "./sources.js";
import { readTable, type Table } from "./table.js";

/** A sheet that could not be read has no `table`, and its notes say why. */
interface Read {
  name: string;
  table?: Table;
  notes: TableNote[];
}

/** Every table of a file. It throws if the one that has the file's name cannot be read. */
export async function* readTables(
  folder: Folder,
  source: Source,
  settings: FileSettings,
): AsyncIterable<Read> {
  const sheets = await openSheets(folder, source, settings);
  const [main] = sheets;
  let mainColumns = "";
  for (const { table: name, sheet, settings: own, notes } of sheets) {
    const isMain = name === source.name;
    const place = sheet === main?.sheet ? source.file : `${source.file}, sheet ${sheet.name}`;
    const placed = (note: Note) => ({ ...note, table: name, text: `${place}: ${note.text}` });
    let table: Table;
    try {
      table = await readTable(sheet, own, folder.locale);
    } catch (error) {
      if (isMain) throw error;
      const text = `${place} was left out: ${(error as Error).message}`;
      yield { name, notes: [{ table: name, text }] };
      continue;
    }
    const all: TableNote[] = [...notes, ...table.notes].map(placed);
    const columns = table.columns.map((column) => column.name).join();
    if (isMain) mainColumns = columns;
    else if (columns === mainColumns && sheet !== main?.sheet && !sheet.hidden && !settings.sheet) {
      all.push({
        table: source.name,
        unless: name,
        doubt: "read",
        text: `${source.file}: the table ${source.name} holds the sheet ${main?.sheet.name} alone, though ${name} has the same columns. Query both, or ${advice(settings, `sheet: ${main?.sheet.name}`)}.`,
      });
    }
    yield { name, table, notes: all };
  }
}
