import { setImmediate } from "node:timers/promises";
import type { Db } from "./database.js";
import type { Embedder } from "./embedders.js";
import type { Job } from "./indexer.js";
import { withHeading } from "./passages.js";

const BATCH = 40;

/** Embeds the passages that have no vector from this model. Each batch is kept as it arrives. */
export async function embedPassages(db: Db, embedder: Embedder, job: Job): Promise<void> {
  const pending = db
    .prepare<[string], string>(
      `select distinct hash from passages p
       where not exists (select 1 from vectors v where v.hash = p.hash and v.model = ?)`,
    )
    .pluck()
    .all(embedder.id);
  const read = db.prepare<[string, string], { hash: string; heading: string; text: string }>(
    `select hash, heading, text from passages p where hash in (select value from json_each(?))
     and not exists (select 1 from vectors v where v.hash = p.hash and v.model = ?) group by hash`,
  );
  const insert = db.prepare("insert or ignore into vectors values (?, ?, ?)");
  for (let start = 0; start < pending.length; start += BATCH) {
    // A local model never yields on its own, and a cancellation has to be heard.
    await setImmediate();
    job.signal?.throwIfAborted();
    const batch = read.all(JSON.stringify(pending.slice(start, start + BATCH)), embedder.id);
    const vectors = await embedder.embed(batch.map(withHeading));
    db.transaction(() => {
      for (const [index, { hash }] of batch.entries()) insert.run(hash, embedder.id, toBlob(vectors[index]));
    }).immediate();
    job.progress?.("Embedding passages", Math.min(start + BATCH, pending.length), pending.length);
  }
}

export function toBlob(vector: number[] | undefined): Buffer {
  if (!Array.isArray(vector) || !vector.some(Boolean) || !vector.every(Number.isFinite)) {
    throw new Error("the embedding model's reply holds no vector");
  }
  return Buffer.from(Float32Array.from(vector).buffer);
}
