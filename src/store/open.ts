import { resolve, sep } from "node:path";
import { CadreError } from "../core/errors.js";
import { DEFAULT_DATABASE, isShared } from "../core/settings.js";
import type { Store } from "../core/store.js";
import { stateFolder } from "../servers/state-folder.js";
import type { Database } from "./database.js";
import { decisions } from "./decisions.js";
import { documents } from "./documents.js";
import { history } from "./history.js";
import { fencedWrites, leases } from "./leases.js";
import { onceKeys } from "./once.js";
import { probing } from "./probe.js";
import { pruning } from "./prune.js";
import { runCreation, runLists } from "./runs.js";
import { signals } from "./signals.js";
import { threads } from "./threads.js";

export interface StoreOptions {
  /** The organisation's folder. */
  dir: string;
  /** A postgres:// URL, a SQLite file's path from `dir`, or ":memory:". */
  database?: string;
}

/** Taken for a path, a mistyped address would start an empty store, in a folder named after its password. */
const LIKE_AN_ADDRESS = /:\/\/|:[^\\/].*@|@.*:\d|\b(password|host|dbname)=|^postgres(ql)?(:|\/\/)/i;

async function openFile(dir: string, database: string): Promise<Database> {
  const [{ openSqlite }, { sqliteFailure }] = await Promise.all([
    import("./sqlite.js"),
    import("./sqlite-faults.js"),
  ]);
  if (database === ":memory:") return openSqlite(database);
  const file = resolve(dir, database);
  const folder = resolve(dir, ".cadre");
  try {
    if (file.startsWith(folder + sep)) stateFolder(dir);
  } catch (error) {
    throw sqliteFailure(file, error);
  }
  return openSqlite(file);
}

/** Opens the store, making it or bringing it up to this release's format first. */
export async function openStore({ dir, database }: StoreOptions): Promise<Store> {
  const place = database?.trim() || DEFAULT_DATABASE;
  const shared = isShared(place);
  if (!shared && LIKE_AN_ADDRESS.test(place)) {
    throw new CadreError(
      "store_failed",
      "`database` must be a postgres:// URL or the path of a SQLite file. Look in CADRE_DATABASE_URL and cadre.yaml.",
    );
  }
  const db = await (shared ? (await import("./postgres.js")).openPostgres(place) : openFile(dir, place));
  return {
    shared,
    checkpointer: () => db.checkpointer(),
    documents: documents(db),
    signals: signals(db),
    ...runCreation(db),
    ...runLists(db),
    ...threads(db),
    ...leases(db),
    ...fencedWrites(db),
    ...decisions(db),
    ...history(db),
    ...onceKeys(db),
    ...pruning(db),
    ...probing(db),
    close: () => db.close(),
  };
}
