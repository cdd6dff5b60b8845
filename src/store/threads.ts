import { shorten } from "../core/json.js";
import type { Job, RunStatus } from "../core/run.js";
import type { Store } from "../core/store.js";
import { type Database, query } from "./database.js";

const TITLE_CHARS = 200;

const LATEST_RUNS = `SELECT thread, id, status, created_at,
    (SELECT job FROM cadre.runs AS own WHERE own.thread = runs.thread ORDER BY created_at, n LIMIT 1) AS first_job
  FROM cadre.runs WHERE thread IS NOT NULL AND n = (
    SELECT n FROM cadre.runs AS own WHERE own.thread = runs.thread ORDER BY created_at DESC, n DESC LIMIT 1)`;
const BEFORE = "AND (created_at, n) < (SELECT created_at, n FROM cadre.runs WHERE id = ?)";

interface Row {
  thread: string;
  id: string;
  status: RunStatus;
  created_at: number;
  first_job: string;
}

export function threads(db: Database): Pick<Store, "listThreads"> {
  return {
    async listThreads({ before, limit = 50 } = {}) {
      const sql = `${LATEST_RUNS} ${before === undefined ? "" : BEFORE} ORDER BY created_at DESC, n DESC LIMIT ?`;
      const rows = await db.read(() => query<Row>(sql, ...(before === undefined ? [] : [before]), limit));
      return rows.map(({ thread, id, status, created_at, first_job }) => {
        const { request, graph, skill, startedBy }: Job = JSON.parse(first_job);
        return {
          id: thread,
          title: shorten(request ?? graph ?? skill ?? thread, TITLE_CHARS),
          ...(startedBy?.[0] && { startedBy: startedBy[0] }),
          latest: { id, status, createdAt: new Date(created_at).toISOString() },
        };
      });
    },
  };
}
