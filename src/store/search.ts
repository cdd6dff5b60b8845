/*
 * Finding runs by their words. The index is brought up to date by the search itself, so a run pays nothing for it,
 * and the runs of an earlier release are found too.
 */
import type { Job } from "../core/run.js";
import { chunks, type Database, marks, query, type Value, type Work } from "./database.js";

/** How much is indexed of each of a run's request, inputs, answer and error. */
const INDEXED_CHARS = 4000;
const WORD_CHARS = 40;
const RUNS_AT_ONCE = 100;
const ROWS_PER_INSERT = 50;
/** The runs of a word that is rarer than this are looked up. For commoner words, the newest runs soon fill a page. */
const RARE = 500;

/** `indexed_at` is the run's `finished_at` as it was when its words were read, and -1 before that. */
const STALE = "indexed_at <> coalesce(finished_at, 0)";
const STARTS_WITH = "word >= ? AND word < (? || '\u{10ffff}')";

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu;

/** Without case or accents. In a script that has no spaces, each character begins a word of two. */
function wordsIn(text: string): Set<string> {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const spaced = plain.replace(UNSPACED, (run) =>
    [...run].map((character, at, all) => ` ${character}${all[at + 1] ?? ""} `).join(""),
  );
  return new Set(spaced.match(/[\p{L}\p{N}]+/gu)?.map((word) => [...word].slice(0, WORD_CHARS).join("")));
}

interface Stale {
  n: number;
  id: string;
  job: string;
  error: string | null;
  answer: string | null;
  finished_at: number | null;
}

/** JSON, or its beginning, without the escapes that would stick to a word. */
const unescaped = (json: string) => json.replace(/\\(u[\da-f]{4}|.)/g, " ");

function textOf({ id, job, error, answer }: Stale): string {
  const { request = "", graph = "", inputs = {}, attachments = [] } = JSON.parse(job) as Job;
  const parts: string[] = [
    [id, graph, ...attachments.map(({ name }) => name)].join(" "),
    request,
    unescaped(JSON.stringify(inputs)),
    unescaped(answer?.replace(/^\{"output":/, "") ?? ""),
    error ? JSON.parse(error).message : "",
  ];
  return parts.map((part) => part.slice(0, INDEXED_CHARS)).join(" ");
}

function* indexSome(forUpdate: string): Work<void> {
  const runs = yield* query<Stale>(
    `SELECT n, id, job, error, finished_at,
       (SELECT substr(body, 1, ${INDEXED_CHARS}) FROM cadre.results WHERE run = runs.n AND id = runs.output) AS answer
     FROM cadre.runs WHERE ${STALE} ORDER BY n LIMIT ${RUNS_AT_ONCE} ${forUpdate}`,
  );
  for (const run of runs) {
    yield* query("DELETE FROM cadre.words WHERE run = ?", run.n);
    for (const words of chunks([...wordsIn(textOf(run))], ROWS_PER_INSERT)) {
      const sql = `INSERT INTO cadre.words (run, word) VALUES ${words.map(() => marks(2))}`;
      yield* query(sql, ...words.flatMap((word) => [run.n, word]));
    }
    yield* query("UPDATE cadre.runs SET indexed_at = ? WHERE n = ?", run.finished_at ?? 0, run.n);
  }
}

export type Condition = [sql: string, ...values: Value[]];

/** Conditions on `runs` that hold if each of these words begins one of a run's. */
export async function wordConditions(db: Database, text = ""): Promise<Condition[]> {
  if (!text.trim()) return [];
  const words = [...wordsIn(text)];
  if (words.length === 0) return [["1 = 0"]];
  const anyStale = () => query(`SELECT 1 FROM cadre.runs WHERE ${STALE} ORDER BY n LIMIT 1`);
  while ((await db.read(anyStale)).length > 0) await db.write(() => indexSome(db.dialect.forUpdate));

  const rarest = await db.read(function* (): Work<string | undefined> {
    const sql = `SELECT count(*) AS count FROM (SELECT 1 FROM cadre.words WHERE ${STARTS_WITH} LIMIT ?) AS found`;
    let [best, fewest]: [string | undefined, number] = [undefined, RARE];
    for (const word of words) {
      const [{ count = 0 } = {}] = yield* query<{ count: number }>(sql, word, word, fewest);
      if (count < fewest) [best, fewest] = [word, count];
    }
    return best;
  });
  return words.map((word) => [
    word === rarest
      ? `n IN (SELECT run FROM cadre.words WHERE ${STARTS_WITH})`
      : `(SELECT 1 FROM cadre.words WHERE run = runs.n AND ${STARTS_WITH} LIMIT 1) = 1`,
    word,
    word,
  ]);
}
