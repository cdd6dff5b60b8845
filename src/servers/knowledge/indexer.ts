import { createHash } from "node:crypto";
import { basename, extname, join } from "node:path";
import type { Db } from "./database.js";
import { listDocuments, readDocument, type Skipped } from "./folder.js";
import { type Passage, withHeading } from "./passages.js";
import { words } from "./terms.js";

/** Long work reports each unit that it finishes, and stops between units once the signal fires. */
export interface Job {
  signal?: AbortSignal;
  progress?(activity: string, done: number, total: number): void;
}

export interface Indexed {
  documents: number;
  passages: number;
  /** Documents read in this call because they were new or changed. */
  read: number;
  removed: number;
  skipped: Skipped[];
}

/** Brings the full-text index in line with the folder. Each document commits alone, so a stop loses one at most. */
export async function indexDocuments(db: Db, dir: string, maxMb: number, job: Job): Promise<Indexed> {
  // Read before the folder is listed, so that a document another process has just added is never taken for gone.
  const known = new Map(db.prepare<[], [string, string]>("select file, stamp from documents").raw().all());
  const { stamps, skipped } = listDocuments(dir, maxMb);
  const changed = [...stamps].filter(([file, stamp]) => known.get(file) !== stamp);
  const gone = [...known.keys()].filter((file) => !stamps.has(file));

  const save = documentWriter(db);
  for (const [index, [file, stamp]] of changed.entries()) {
    job.signal?.throwIfAborted();
    const { passages, problem } = await readDocument(join(dir, file));
    save.immediate(file, stamp, passages, problem);
    job.progress?.("Indexing documents", index + 1, changed.length);
  }
  if (changed.length + gone.length > 0) forget(db, gone);

  const unreadable = db
    .prepare<[], Skipped>("select file, problem as reason from documents where problem is not null")
    .all();
  return {
    documents: stamps.size - unreadable.length,
    passages: db.prepare("select count(*) from passages").pluck().get() as number,
    read: changed.length,
    removed: gone.length,
    skipped: [...unreadable, ...skipped],
  };
}

export function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}

function documentWriter(db: Db) {
  const remove = db.prepare("delete from documents where file = ?");
  const addDocument = db.prepare("insert into documents values (?, ?, ?)");
  const addPassage = db.prepare("insert into passages values (null, :file, :place, :heading, :text, :hash)");
  const addTerms = db.prepare("insert into terms (rowid, words) values (?, ?)");
  return db.transaction((file: string, stamp: string, passages: Passage[], problem: string | null) => {
    remove.run(file);
    addDocument.run(file, stamp, problem);
    for (const passage of passages) {
      const content = withHeading(passage);
      const { lastInsertRowid } = addPassage.run({ ...passage, file, hash: hashOf(content) });
      addTerms.run(lastInsertRowid, words(`${basename(file, extname(file))} ${content}`).join(" "));
    }
  });
}

/** Runs after the new documents are in, so that a renamed one keeps its vectors and relations. */
function forget(db: Db, files: string[]): void {
  db.transaction(() => {
    db.prepare("delete from documents where file in (select value from json_each(?))").run(
      JSON.stringify(files),
    );
    db.exec(`delete from vectors where hash not in (select hash from passages);
             delete from extractions where hash not in (select hash from passages)`);
  }).immediate();
}
