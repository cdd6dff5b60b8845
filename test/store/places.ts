import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { describe } from "vitest";
import { connect } from "../../src/servers/sqlite.js";

export const postgresUrl = process.env.CADRE_TEST_POSTGRES;

/** An empty place for a store, with a way to look into it from outside. */
export async function makePlace(kind: "sqlite" | "postgres") {
  const dir = mkdtempSync(join(tmpdir(), "cadre-store-"));
  if (kind === "sqlite") {
    const file = join(dir, "store.db");
    return {
      options: { dir, database: "store.db" },
      async sql(text: string): Promise<any[]> {
        const db = connect(file);
        const plain = text.replaceAll("cadre.", "");
        try {
          if (/^(SELECT|EXPLAIN)/.test(plain)) return db.prepare(plain).all();
          db.exec(plain);
          return [];
        } finally {
          db.close();
        }
      },
      bytes: async () =>
        statSync(file).size + (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0),
      remove: async () => rmSync(dir, { recursive: true }),
    };
  }
  const name = `cadre_store_${randomUUID().replaceAll("-", "")}`;
  // A collation that is not bytewise, as most servers have.
  await onPostgres(
    postgresUrl!,
    `CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'en'`,
  );
  const url = new URL(postgresUrl!);
  url.pathname = name;
  const sql = (text: string) => onPostgres(url.href, text);
  return {
    options: { dir, database: url.href },
    sql,
    async bytes() {
      const [{ size }] = await sql(
        "SELECT sum(pg_total_relation_size(relid)) AS size FROM pg_stat_user_tables",
      );
      return Number(size);
    },
    async remove() {
      rmSync(dir, { recursive: true });
      await onPostgres(postgresUrl!, `DROP DATABASE ${name} WITH (FORCE)`);
    },
  };
}

export type Place = Awaited<ReturnType<typeof makePlace>>;

async function onPostgres(url: string, text: string): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

export function onPostgresOnly(title: string, suite: () => void) {
  describe.skipIf(!postgresUrl)(
    `${title} on PostgreSQL${postgresUrl ? "" : " (set CADRE_TEST_POSTGRES)"}`,
    suite,
  );
}

export function onBothStores(title: string, suite: (kind: "sqlite" | "postgres") => void) {
  describe(`${title} on SQLite`, () => suite("sqlite"));
  onPostgresOnly(title, () => suite("postgres"));
}
