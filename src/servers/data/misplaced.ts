// Says where to look, when a query sought a value in the wrong column or a column in the wrong table.
import type { Connection } from "../sqlite.js";
import { quoted, type Schema, spelled } from "./query.js";
import type { Usage } from "./sql.js";

const MOST_SOUGHT = 4;
const MOST_READ_ROWS = 100_000;

/** A line for each text that `tables` hold only in another column than the query tried. It shows none of their values. */
export function misplaced(db: Connection, tables: string[], usage: Usage): string[] {
  const columnsOf = db.prepare<[string], string>("select name from pragma_table_info(?, 'main')").pluck();
  const columns = tables.flatMap((table) => columnsOf.all(table).map((name) => ({ table, name })));
  const lines = usage
    .lookups()
    .slice(0, MOST_SOUGHT)
    .flatMap(({ column, operator, literal }) => {
      const holds = ({ table, name }: (typeof columns)[number]) =>
        db
          .prepare(
            `select 1 from (select ${quoted(name)} v from main.${quoted(table)} limit ?) where v ${operator} ?`,
          )
          .get(MOST_READ_ROWS, literal.slice(1, -1).replaceAll("''", "'")) !== undefined;
      const tried = columns.filter(({ name }) => name === column);
      const holder = tried.length > 0 && !tried.some(holds) && columns.find(holds);
      const match = (name: string) => `${spelled(name)} ${operator} ${literal}`;
      return holder
        ? `No ${column} is ${literal}. Write ${match(holder.name)} in place of ${match(column)}.`
        : [];
    });
  return [...new Set(lines)];
}

/** For SQLite's "no such column: a.b": the same column of each other table that the query names. */
export function otherTables(fault: string, tables: Schema["tables"], usage: Usage): string[] {
  const [, written, column] = /^no such column: (\S+\.(\S+))$/.exec(fault) ?? [];
  const holders = tables
    .filter(({ name, columns }) => usage.names(name) && columns.some(({ name }) => name === column))
    .map(({ name }) => `${name}.${column}`);
  return holders.length > 0 ? [`Write ${holders.join(" or ")} in place of ${written}.`] : [];
}
