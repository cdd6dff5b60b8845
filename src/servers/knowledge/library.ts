import { join } from "node:path";
import pLimit from "p-limit";
import type { Workspace } from "../server.js";
import { stateFolder } from "../state-folder.js";
import { type Db, openDatabase } from "./database.js";
import { type Embedder, loadEmbedder } from "./embedders.js";
import { type Indexed, indexDocuments, type Job } from "./indexer.js";
import { bestPassages, fuse, type Hit, type Scores, scoreByVector, scoreByWords } from "./ranking.js";
import { readSettings, type Settings } from "./settings.js";
import { embedPassages, toBlob } from "./vectors.js";

export const MODES = ["fused", "full-text", "vector"] as const;
export type Mode = (typeof MODES)[number];

export interface Found {
  mode: Mode;
  /** Why the search was full-text when more was asked for. */
  notice?: string;
  passages: Hit[];
}

/** One workspace's documents and their index. */
export class Library {
  readonly db: Db;
  readonly home: string;
  readonly settings: Settings;
  readonly #dir: string;
  /** Parallel calls take turns, so that the first does the work and the others find it done. */
  readonly #inTurn = pLimit(1);
  #embedder: Embedder | undefined;

  constructor({ dir, env }: Workspace) {
    this.#dir = dir;
    this.settings = readSettings(env);
    this.home = join(stateFolder(dir), "knowledge");
    this.db = openDatabase(join(this.home, "index.db"));
  }

  /** Brings the passages and the full-text index up to date. */
  index(job: Job = {}): Promise<Indexed> {
    return this.#inTurn(() => indexDocuments(this.db, this.#dir, this.settings.maxDocumentMb, job));
  }

  /**
   * Searches what `index` stored, after embedding any passage that needs it. `rerank` may change the scores
   * before the best are taken. When vectors cannot be had, the search is full-text and says why.
   */
  async search(
    { query, mode = "fused", limit = 5 }: { query: string; mode?: Mode; limit?: number },
    job: Job = {},
    rerank = (scores: Scores) => scores,
  ): Promise<Found> {
    let byVector: (() => Scores) | undefined;
    let notice: string | undefined;
    try {
      if (mode !== "full-text") byVector = await this.#prepareVectors(query, mode === "fused", job);
    } catch (error) {
      job.signal?.throwIfAborted();
      notice = `Full-text search only: ${(error as Error).message}`;
    }
    // One transaction, so that another process's indexing cannot change an id between scoring and reading.
    const passages = this.db.transaction(() => {
      const lists = byVector ? [byVector()] : [];
      if (!byVector || mode === "fused") lists.push(scoreByWords(this.db, query));
      return bestPassages(this.db, rerank(fuse(...lists)), limit);
    })();
    return { mode: byVector ? mode : "full-text", notice, passages };
  }

  async #prepareVectors(query: string, fusing: boolean, job: Job): Promise<() => Scores> {
    const embedder = await this.#inTurn(async () => {
      this.#embedder ??= await this.#loadEmbedder();
      await embedPassages(this.db, this.#embedder, job);
      return this.#embedder;
    });
    if (fusing && embedder.reads?.(query) === false)
      throw new Error(
        "the embedding model cannot read this language. Set KNOWLEDGE_EMBEDDINGS to a multilingual one.",
      );
    const vector = toBlob((await embedder.embed([query]))[0]);
    // An endpoint may serve another model under the same name, and then the stored vectors are of no use.
    const stale = this.db.prepare("select 1 from vectors where model = ? and length(vector) != ?");
    if (stale.get(embedder.id, vector.length)) {
      this.db.prepare("delete from vectors where model = ?").run(embedder.id);
      throw new Error(
        "the embedding model's vectors changed size; the next search embeds the passages again.",
      );
    }
    return () => scoreByVector(this.db, embedder.id, vector);
  }

  async #loadEmbedder(): Promise<Embedder> {
    const { embeddings } = this.settings;
    if (!embeddings)
      throw new Error("no embedding model is set. Set KNOWLEDGE_EMBEDDINGS to search by meaning too.");
    this.db.enableLoadExtension(true);
    (await import("sqlite-vec")).load(this.db);
    return loadEmbedder(embeddings, join(this.home, "models"));
  }
}
