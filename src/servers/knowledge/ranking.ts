import type { Db } from "./database.js";
import type { Passage } from "./passages.js";
import { anyWordOf } from "./terms.js";

/** Passage ids with scores from 0 to 1. */
export type Scores = Map<number, number>;

export interface Hit extends Passage {
  file: string;
  score: number;
}

/** How many passages each kind of search puts forward. */
const CANDIDATES = 100;

/** BM25, as a share of the best match's. */
export function scoreByWords(db: Db, query: string): Scores {
  const match = anyWordOf(query);
  if (!match) return new Map();
  const rows = db
    .prepare<[string, number], [number, number]>(
      "select rowid, -rank from terms where terms match ? order by rank limit ?",
    )
    .raw()
    .all(match, CANDIDATES);
  return rescale(rows, 0);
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
  return rescale(rows, rows.at(-1)?.[1] ?? 0);
}

function rescale(bestFirst: [number, number][], floor: number): Scores {
  const span = (bestFirst[0]?.[1] ?? 0) - floor;
  return new Map(bestFirst.map(([id, score]) => [id, span > 0 ? (score - floor) / span : 1]));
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
