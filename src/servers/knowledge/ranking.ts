import type { Db } from "./database.js";
import type { Passage } from "./passages.js";
import { queryTerms } from "./terms.js";

/** Passage ids with scores from 0 to 1. */
export type Scores = Map<number, number>;

export interface Hit extends Passage {
  file: string;
  score: number;
}

/** How many passages each kind of search puts forward. */
const CANDIDATES = 100;

/** BM25, as a share of what a passage of average length would score if it held each word of the query once. */
export function scoreByWords(db: Db, query: string): Scores {
  const terms = queryTerms(query);
  if (terms.length === 0) return new Map();
  const rows = db
    .prepare<[string, number], [number, number]>(
      "select rowid, -rank from terms where terms match ? order by rank limit ?",
    )
    .raw()
    .all(terms.join(" OR "), CANDIDATES);
  return rescale(rows, 0, totalRarity(db, terms));
}

/** The sum of the inverse document frequencies, as FTS5's bm25 works them out. */
function totalRarity(db: Db, terms: string[]): number {
  const all = db.prepare("select count(*) from passages").pluck().get() as number;
  const count = db.prepare("select count(*) from terms where terms match ?").pluck();
  return terms.reduce((sum, term) => {
    const holding = count.get(term) as number;
    return sum + Math.max(1e-6, Math.log((all - holding + 0.5) / (holding + 0.5)));
  }, 0);
}

/** Cosine similarity, by exact scan. Models use very different ranges, so the last candidate counts as zero. */
export function scoreByVector(db: Db, model: string, vector: Buffer): Scores {
  const rows = db
    .prepare<[Buffer, string, number], [number, number]>(
      `select p.id, 1 - vec_distance_cosine(v.vector, ?) as similarity
       from vectors v join passages p using (hash) where v.model = ? order by similarity desc limit ?`,
    )
    .raw()
    .all(vector, model, CANDIDATES);
  return rescale(rows, rows.at(-1)?.[1] ?? 0, 1);
}

/**
 * 1 is a perfect match, not merely the best one found. Otherwise a search that found nothing of worth, such as
 * a passage that shares only "my" with the question, would have as much say as one that found the answer.
 */
function rescale(bestFirst: [number, number][], floor: number, perfect: number): Scores {
  const span = Math.max(perfect, bestFirst[0]?.[1] ?? 0) - floor;
  return new Map(bestFirst.map(([id, score]) => [id, span > 0 ? (score - floor) / span : 1]));
}

export function relativeToBest(scores: Scores): Scores {
  return rescale([...scores], 0, Math.max(...scores.values()));
}

/** The mean of the scores. Unlike a fusion of ranks, it lets a clear winner of one search stay ahead. */
export function fuse(...lists: Scores[]): Scores {
  const fused: Scores = new Map();
  for (const list of lists) {
    for (const [id, score] of list) fused.set(id, (fused.get(id) ?? 0) + score / lists.length);
  }
  return fused;
}

export function bestPassages(db: Db, scores: Scores, limit: number): Hit[] {
  const read = db.prepare<[number], Omit<Hit, "score">>(
    "select file, place, heading, text from passages where id = ?",
  );
  return [...scores]
    .sort((a, b) => b[1] - a[1])
    .slice(0, limit)
    .flatMap(([id, score]) =>
      read.all(id).map((passage) => ({ ...passage, score: Number(score.toFixed(3)) })),
    );
}
