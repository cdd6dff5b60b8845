import { hashValue } from "../core/json.js";
import { type EventWait, KEPT_DAYS, type SignalReceipt, type Signals } from "../core/signals.js";
import { MAIL_REPLY } from "../core/waits-in.js";
import { type Database, query, type Work } from "./database.js";

const NEVER = Number.MAX_SAFE_INTEGER;
const oldestKept = () => Date.now() - KEPT_DAYS * 86_400_000;
const addressOf = ({ event, key }: Pick<EventWait, "event" | "key">) => hashValue([event, key], 32);

/**
 * What is kept of a signal that has ended a wait. Any signal is used up but a reply: its mail stays answered, so a
 * rerun, a retry or a later step must not hear silence.
 */
const leftOf = (event: string, ending: string) => (event === MAIL_REPLY ? ending : null);

/** A signal has an `ending` while it is kept, and a wait has none while it stands. */
export function signals(db: Database): Signals {
  const { lockName } = db.dialect;

  /** A signal and its wait that came at the same moment would otherwise each miss the other. */
  function* lock(address: string): Work<void> {
    if (lockName) yield* query(lockName, address);
  }

  return {
    send({ id, data, at, ...to }) {
      const address = addressOf(to);
      const hash = hashValue(id, 32);
      const ending = JSON.stringify({ data });
      function* work(): Work<SignalReceipt> {
        yield* lock(address);
        const [seen] = yield* query<{ runs: string | null }>(
          "SELECT runs FROM cadre.signals WHERE address = ? AND id = ?",
          address,
          hash,
        );
        if (seen) return { status: "duplicate", runs: JSON.parse(seen.runs ?? "[]") };
        const ended = yield* query<{ run: number }>(
          `UPDATE cadre.waits SET ending = ? WHERE address = ? AND ending IS NULL AND due_at >= ? AND EXISTS (
           SELECT 1 FROM cadre.runs WHERE n = waits.run AND status IN ('queued', 'running', 'waiting')) RETURNING run`,
          ending,
          address,
          at,
        );
        const runs: string[] = [];
        // In order, so that two signals for the same runs cannot each hold a row that the other needs.
        for (const run of new Set(ended.map(({ run }) => run).sort((a, b) => a - b))) {
          const woken = yield* query<{ id: string }>(
            `UPDATE cadre.runs SET decisions = decisions + 1,
             status = CASE status WHEN 'waiting' THEN 'queued' ELSE status END WHERE n = ? RETURNING id`,
            run,
          );
          runs.push(...woken.map((row) => row.id));
        }
        const kept = runs.length === 0;
        yield* query(
          "INSERT INTO cadre.signals (address, id, at, runs, ending) VALUES (?, ?, ?, ?, ?)",
          ...[
            address,
            hash,
            at,
            kept ? null : JSON.stringify(runs),
            kept ? ending : leftOf(to.event, ending),
          ],
        );
        return { status: kept ? "kept" : "delivered", runs };
      }
      return db.write(work, { sync: true });
    },

    async take(runId, { id, ...wait }, expire) {
      const address = addressOf(wait);
      const dueAt = wait.dueAt === undefined ? NEVER : Date.parse(wait.dueAt);
      function* work(): Work<string | undefined> {
        yield* lock(address);
        yield* query(
          `INSERT INTO cadre.waits (run, id, address, due_at, body)
           VALUES ((SELECT n FROM cadre.runs WHERE id = ?), ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
          ...[runId, id, address, dueAt, JSON.stringify(wait)],
        );
        const [own] = yield* query<{ ending: string | null }>(
          "SELECT ending FROM cadre.waits WHERE id = ?",
          id,
        );
        if (own?.ending) return own.ending;
        const [kept] = yield* query<{ n: number; ending: string }>(
          "SELECT n, ending FROM cadre.signals WHERE address = ? AND ending IS NOT NULL AND at BETWEEN ? AND ? ORDER BY n LIMIT 1",
          ...[address, oldestKept(), dueAt],
        );
        if (kept)
          yield* query(
            "UPDATE cadre.signals SET runs = ?, ending = ? WHERE n = ?",
            JSON.stringify([runId]),
            leftOf(wait.event, kept.ending),
            kept.n,
          );
        const ending = kept?.ending ?? (expire ? "{}" : undefined);
        if (ending) yield* query("UPDATE cadre.waits SET ending = ? WHERE id = ?", ending, id);
        return ending;
      }
      const ending = await db.write(work, { repeatable: true });
      return ending === undefined ? undefined : JSON.parse(ending);
    },

    async standing(runId) {
      const sql = `SELECT id, body FROM cadre.waits WHERE run = (SELECT n FROM cadre.runs WHERE id = ?)
        AND ending IS NULL AND NOT EXISTS (SELECT 1 FROM cadre.signals
          WHERE address = waits.address AND ending IS NOT NULL AND at BETWEEN ? AND waits.due_at) ORDER BY n`;
      const rows = await db.read(() => query<{ id: string; body: string }>(sql, runId, oldestKept()));
      return rows.map(({ id, body }) => ({ id, ...JSON.parse(body) }));
    },

    async forgetOld() {
      await db.write(() => query("DELETE FROM cadre.signals WHERE at < ?", oldestKept()), { alone: true });
    },
  };
}
