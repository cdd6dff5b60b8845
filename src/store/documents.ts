import { isDeepStrictEqual } from "node:util";
import type { Documents } from "../core/store.js";
import { type Database, KEY_HAS_PREFIX, NO_LIMIT, query, type Work } from "./database.js";

const ONE = "cadre.documents WHERE collection = ? AND key = ?";
const INSERT =
  "INSERT INTO cadre.documents (collection, key, body) VALUES (?, ?, ?) ON CONFLICT (collection, key)";
const PUT = `${INSERT} DO UPDATE SET body = excluded.body`;

export function documents(db: Database): Documents {
  return {
    async get(collection, key) {
      const [row] = await db.read(() => query<{ body: string }>(`SELECT body FROM ${ONE}`, collection, key));
      return row && JSON.parse(row.body);
    },

    async list(collection, { prefix = "", reverse = false, limit = NO_LIMIT } = {}) {
      const sql = `SELECT key, body FROM cadre.documents WHERE collection = ? AND ${KEY_HAS_PREFIX}
        ORDER BY key ${reverse ? "DESC" : "ASC"} LIMIT ?`;
      const rows = await db.read(() =>
        query<{ key: string; body: string }>(sql, collection, prefix, prefix, limit),
      );
      return rows.map(({ key, body }) => [key, JSON.parse(body)]);
    },

    async put(collection, key, value) {
      const body = JSON.stringify(value);
      await db.write(() => query(PUT, collection, key, body), { alone: true });
    },

    async swap(collection, key, expected, value) {
      const body = JSON.stringify(value);
      // Compared as it would be stored, where a field that is undefined is no field.
      const wanted = expected && JSON.parse(JSON.stringify(expected));
      return db.write(function* (): Work<boolean> {
        if (!wanted)
          return (yield* query(`${INSERT} DO NOTHING RETURNING 1`, collection, key, body)).length > 0;
        const [row] = yield* query<{ body: string }>(
          `SELECT body FROM ${ONE} ${db.dialect.forUpdate}`,
          collection,
          key,
        );
        if (!row || !isDeepStrictEqual(JSON.parse(row.body), wanted)) return false;
        yield* query(PUT, collection, key, body);
        return true;
      });
    },

    async delete(collection, key) {
      return (await db.write(() => query(`DELETE FROM ${ONE} RETURNING 1`, collection, key))).length > 0;
    },
  };
}
