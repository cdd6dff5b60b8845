import { existsSync, readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { sqlName } from "./query.js";

export interface Folder {
  dir: string;
  locale?: string | undefined;
}

/** A file in `data/`, and the name of its table or database. */
export interface Source {
  name: string;
  file: string;
}

export const SPREADSHEET = /\.(csv|tsv|xlsx)$/i;
export const OTHER_SPREADSHEET = /\.(xls|xlsm|xlsb|ods|numbers|et)$/i;
export const DATABASE = /\.(db|sqlite3?)$/i;

export function sources(dir: string, kind: RegExp): Source[] {
  const folder = join(dir, "data");
  // Names that start with a dot or a tilde are the lock files of office programs.
  return (existsSync(folder) ? readdirSync(folder).sort() : [])
    .filter((file) => kind.test(file) && !/^[.~]/.test(file))
    .map((file) => {
      const name = sqlName(parse(file).name) || "unnamed";
      // SQLite keeps these two database names for itself.
      return {
        name: kind === DATABASE ? name.replace(/^(main|temp)$/, "$1_db") : name,
        file: `data/${file}`,
      };
    });
}
