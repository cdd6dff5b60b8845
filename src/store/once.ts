import { createHash } from "node:crypto";
import type { Store } from "../core/store.js";
import { type Database, query } from "./database.js";

/** A key is made from a user's data, so it can be longer than PostgreSQL will index. */
export const onceHash = (key: string): string =>
  createHash("sha256").update(key, "utf16le").digest("base64url");

export function onceKeys(db: Database): Pick<Store, "claimOnce" | "isOnceDone"> {
  return {
    isOnceDone: async (key) =>
      (await db.read(() => query("SELECT 1 FROM cadre.once_keys WHERE hash = ? AND done = 1", onceHash(key))))
        .length > 0,

    claimOnce: (key, { runId, step }, from) =>
      db.write(
        function* () {
          const hash = onceHash(key);
          yield* query(
            `INSERT INTO cadre.once_keys AS held (hash, run_id, step, done) VALUES (?, ?, ?, 0)
             ON CONFLICT (hash) DO UPDATE SET run_id = excluded.run_id, step = excluded.step
             WHERE held.done = 0 AND held.run_id = ? AND held.step = ?`,
            hash,
            runId,
            step,
            from?.runId ?? null,
            from?.step ?? null,
          );
          const [held] = yield* query<{ run_id: string; step: string; done: number }>(
            "SELECT run_id, step, done FROM cadre.once_keys WHERE hash = ?",
            hash,
          );
          if (!held) throw new Error("a `once` key was deleted as it was claimed");
          return { runId: held.run_id, step: held.step, done: held.done === 1 };
        },
        { repeatable: true },
      ),
  };
}
