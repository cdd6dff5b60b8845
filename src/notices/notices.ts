import { changesOf, withoutArguments } from "../core/changes.js";
import { hashValue, type JsonObject, shorten } from "../core/json.js";
import { isEscalated, remindersDue } from "../core/people.js";
import type { Delivery, Pending } from "../core/run.js";
import type { RunRow } from "../core/store.js";
import { howToDecide } from "../core/wording.js";
import type { LinkTarget } from "../runs/credentials.js";
import type { Engine } from "../runs/engine.js";
import { openItems, show } from "../runs/view.js";
import type { Slot } from "../triggers/slots.js";
import type { Timetable } from "../triggers/timetable.js";

const MOST_LISTED = 10;
export const LINE_CHARS = 1000;

export type Notice = {
  /** Every process gives the same news the same key. The key of a run's notice starts with the run's id and a `/`. */
  key: string;
  occasion: Delivery["occasion"];
  graph?: string;
  /** One line, which holds only names. */
  subject: string;
  /** May hold what a model or a tool wrote. */
  lines: string[];
  /** The same news as data, for a program that receives the webhook. */
  facts: JsonObject;
  /** It is for this person alone, with a link to this item. */
  to?: LinkTarget;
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
function lineFor(item: Pending): string {
  const { id, kind, agent, tool, question, items } = item;
  if (kind === "question")
    return `${agent} asks: ${shorten(question ?? "", LINE_CHARS)} (${howToDecide(item, `answer ${id} TEXT`)})`;
  if (kind === "unknown_outcome")
    return `It is unknown whether ${tool} took effect (${howToDecide(item, `settle ${id}`)}).`;
  return `${agent} wants to call ${tool}${items ? ` ${items.length} times` : ""} (${howToDecide(item, `approve ${id}`)}).`;
}

/** The last lines of a run's notice: what it has changed, and where to read more. */
async function closingLines(engine: Engine, { id }: RunRow): Promise<string[]> {
  const changes = changesOf(withoutArguments(await show(engine, id)));
  return [...changes.split("\n").slice(0, MOST_LISTED), `For more: cadre show ${id}`];
}

async function waitingNotice(engine: Engine, row: RunRow): Promise<Notice | undefined> {
  const { store } = engine;
  const rows = await store.pending(row.id);
  const pending = (await openItems(engine, row, rows)).slice(0, MOST_LISTED);
  // A run that waits only for a timer needs nobody.
  if (pending.length === 0) return undefined;
  // An item that has approvers reminds them, and any other reminds the shared receivers.
  const rounds = pending.flatMap((item) => {
    const due = item.approvers ? 0 : remindersDue(item) + Number(isEscalated(item));
    return due > 0 ? `${item.id} ${due}` : [];
  });
  return {
    // The key comes from the newest item ever raised, so that deciding one of several does not announce the rest again.
    ...about(row, "waiting", rounds.length > 0 ? [rows.at(-1)?.id, rounds] : rows.at(-1)?.id),
    subject: `${titleOf(row)} is waiting for you`,
    lines: [...pending.map(lineFor), ...(await closingLines(engine, row))],
    facts: {
      runId: row.id,
      pending: pending.map(({ id, kind, step, tool }) => ({ id, kind, step, ...(tool && { tool }) })),
    },
  };
}

/** The news of a run that no process is carrying on, if there is any. */
export async function runNotice(engine: Engine, row: RunRow): Promise<Notice | undefined> {
  if (row.job.dryRun) return undefined;
  if (row.status === "waiting") return waitingNotice(engine, row);
  if (row.status !== "failed" || !row.error) return undefined;
  const { code, step } = row.error;
  const message = shorten(row.error.message, LINE_CHARS);
  return {
    ...about(row, "failed", row.finishedAt),
    subject: `${titleOf(row)} failed`,
    lines: [step ? `At the step ${step}: ${message}` : message, ...(await closingLines(engine, row))],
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
  const lines = [
    `It did not run ${when} (${timezone}).`,
    `To make it up: cadre schedules backfill "${graph}" --from ${local(first).slice(0, 10)}`,
  ];
  return [...heldUp, notice(first, times, lines)];
}
