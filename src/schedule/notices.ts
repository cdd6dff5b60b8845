import { hashValue, type JsonObject, shorten } from "../core/json.js";
import type { Delivery, Pending } from "../core/run.js";
import type { RunRow } from "../core/store.js";
import type { Engine } from "../runs/engine.js";
import { SUMMARY, type Summary } from "../runs/summary.js";
import { pendingOf } from "../runs/view.js";
import type { Slot } from "./ledger.js";
import type { Timetable } from "./timetable.js";

const MOST_LISTED = 10;
const LINE_CHARS = 1000;

export type Notice = {
  /** The same in every process that finds the same news. A run's starts with its id and a `/`. */
  key: string;
  occasion: Delivery["occasion"];
  graph?: string;
  /** One line, which holds only names. */
  subject: string;
  /** May hold what a model or a tool wrote. */
  lines: string[];
  /** For programs. */
  facts: JsonObject;
};

const titleOf = ({ id, job }: RunRow) =>
  job.graph === undefined ? `The run ${id}` : `The graph ${job.graph}`;

function about(row: RunRow, occasion: Notice["occasion"], mark: unknown) {
  return {
    key: `${row.id}/${hashValue([occasion, row.createdAt, mark], 12)}`,
    occasion,
    graph: row.job.graph,
  };
}

/** Arguments are left out: they are the user's data, and a notice goes to a less guarded place. */
function lineFor({ id, kind, agent, tool, question, items }: Pending): string {
  if (kind === "question")
    return `${agent} asks: ${shorten(question ?? "", LINE_CHARS)} (cadre answer ${id} TEXT)`;
  if (kind === "unknown_outcome") return `It is unknown whether ${tool} took effect (cadre settle ${id}).`;
  return `${agent} wants to call ${tool}${items ? ` ${items.length} times` : ""} (cadre approve ${id}).`;
}

async function waitingNotice({ store }: Engine, row: RunRow): Promise<Notice | undefined> {
  const [rows, records] = await Promise.all([store.pending(row.id), store.records(row.id, SUMMARY)]);
  const pending = pendingOf(row, rows, records.get(SUMMARY) as Summary | undefined).slice(0, MOST_LISTED);
  // A run that waits only for a timer needs nobody.
  if (pending.length === 0) return undefined;
  return {
    // By the newest item ever raised, so that deciding one of several does not announce the rest again.
    ...about(row, "waiting", rows.at(-1)?.id),
    subject: `${titleOf(row)} is waiting for you`,
    lines: [...pending.map(lineFor), `For more: cadre show ${row.id}`],
    facts: {
      runId: row.id,
      pending: pending.map(({ id, kind, step, tool }) => ({ id, kind, step, ...(tool && { tool }) })),
    },
  };
}

/** The news of a run that no process is carrying on, if there is any. */
export async function runNotice(engine: Engine, row: RunRow): Promise<Notice | undefined> {
  if (row.status === "waiting") return waitingNotice(engine, row);
  if (row.status !== "failed" || !row.error) return undefined;
  const { code, step } = row.error;
  const message = shorten(row.error.message, LINE_CHARS);
  return {
    ...about(row, "failed", row.finishedAt),
    subject: `${titleOf(row)} failed`,
    lines: [step ? `At the step ${step}: ${message}` : message, `For more: cadre show ${row.id}`],
    facts: { runId: row.id, error: { code, message, ...(step && { step }) } },
  };
}

/** One notice for all the slots missed together, and one for each waiting run that holds the schedule up. */
export function missedNotices({ key, graph, timezone }: Timetable, slots: Slot[]): Notice[] {
  const local = (at: number) => new Date(at).toLocaleString("sv-SE", { timeZone: timezone });
  const notice = (mark: string | number, times: number[], lines: string[]): Notice => ({
    key: `missed ${key}/${mark}`,
    occasion: "missed",
    graph,
    subject: `The graph ${graph} missed its time`,
    lines,
    facts: { slots: times.map((at) => new Date(at).toISOString()), timezone },
  });
  const heldUp = slots.flatMap(({ at, behind }) =>
    behind === undefined
      ? []
      : notice(
          behind,
          [at],
          [
            `It did not run at ${local(at)} (${timezone}), and will not while its last run is waiting.`,
            `For more: cadre show ${behind}`,
          ],
        ),
  );
  const times = slots.filter(({ outcome }) => outcome === "missed").map(({ at }) => at);
  const [first, last] = [times[0], times.at(-1)];
  if (first === undefined || last === undefined) return heldUp;
  const when = first === last ? `at ${local(first)}` : `from ${local(first)} to ${local(last)}`;
  const lines = [`It did not run ${when} (${timezone}).`, `To run it now: cadre run --graph "${graph}"`];
  return [...heldUp, notice(first, times, lines)];
}
