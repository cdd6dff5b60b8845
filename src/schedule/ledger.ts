import { toMs } from "../core/duration.js";
import { CadreError } from "../core/errors.js";
import type { RunRow, Store } from "../core/store.js";
import type { Timetable } from "./timetable.js";

/** The collection of documents that holds a ledger for each schedule. */
export const LEDGERS = "schedules";

const DEFAULT_CATCH_UP = "1h";
/** A slot that is noticed this soon is on time, whatever the policy for missed ones. */
const ON_TIME_MS = { most: 30_000, least: 2000 };
/** How many slots are made up after one stop, and how many may wait their turn. */
const MOST_SLOTS = 100;
const KEPT_SLOTS = 20;

export type Slot = {
  at: number;
  outcome: "started" | "queued" | "skipped" | "missed";
  runId?: string;
  /** The run that it was skipped for, if that was waiting. */
  behind?: string;
  /** Decided, but its run or its notice may not be stored yet. */
  owed?: true;
};

/** What has been decided for a schedule. It changes only by `swap`, so each slot is decided once. */
export type Ledger = {
  version: 1;
  /** Every slot up to this time is decided. */
  through: number;
  /** Oldest first. */
  slots: Slot[];
  lastRun?: string;
};

export async function readLedger(store: Store, { key, graph }: Timetable): Promise<Ledger | undefined> {
  const ledger = (await store.documents.get(LEDGERS, key)) as Ledger | undefined;
  if (!ledger || ledger.version === 1) return ledger;
  throw new CadreError("store_failed", `A later Cadre has run the schedule of ${graph}. Upgrade this one.`);
}

export const isOpen = (slot: Slot): boolean => slot.owed === true || slot.outcome === "queued";

/** The slots that have come since the ledger was written, each either missed or queued. */
function arrivals(timetable: Timetable, ledger: Ledger, now: number, catchUpMs: number) {
  const { missed = "latest" } = timetable.schedule;
  const times = timetable.last(MOST_SLOTS, ledger.through, now);
  // After a very long stop, the record still says when it began.
  const all = [...new Set([...timetable.first(1, ledger.through, now), ...times])];
  const onTimeMs = Math.max(ON_TIME_MS.least, Math.min(ON_TIME_MS.most, catchUpMs));
  return all.map((at) => {
    const newest = at === times.at(-1);
    const onTime = newest && now - at <= onTimeMs;
    const chosen = missed === "all" ? times.includes(at) : missed === "latest" && newest;
    return { at, onTime, runs: onTime || (chosen && now - at <= catchUpMs) };
  });
}

/** The ledger as it stands at `now`. `unfinished` is the schedule's last run, if it has not ended. */
export function advance(
  timetable: Timetable,
  ledger: Ledger,
  now: number,
  unfinished?: Pick<RunRow, "id" | "status">,
): Ledger {
  const { overlap = "skip", catchUp = DEFAULT_CATCH_UP } = timetable.schedule;
  const catchUpMs = toMs(catchUp);
  const slots: Slot[] = ledger.slots.map((slot) =>
    slot.outcome === "queued" && overlap !== "queue" && now - slot.at > catchUpMs
      ? { at: slot.at, outcome: "missed", owed: true }
      : slot,
  );
  const queued = () => slots.filter(({ outcome }) => outcome === "queued");

  for (const { at, onTime, runs } of arrivals(timetable, ledger, now, catchUpMs)) {
    if (!runs || queued().length >= MOST_SLOTS) slots.push({ at, outcome: "missed", owed: true });
    else if (!onTime || overlap !== "skip" || !unfinished) slots.push({ at, outcome: "queued" });
    else if (unfinished.status !== "waiting") slots.push({ at, outcome: "skipped" });
    else slots.push({ at, outcome: "skipped", behind: unfinished.id, owed: true });
  }

  const starting = overlap === "allow" ? queued() : queued().slice(0, unfinished ? 0 : 1);
  const decided = slots.map(
    (slot): Slot =>
      starting.includes(slot)
        ? { at: slot.at, outcome: "started", runId: timetable.runId(slot.at), owed: true }
        : slot,
  );
  const started = starting.at(-1);
  return {
    ...ledger,
    through: Math.max(ledger.through, slots.at(-1)?.at ?? 0),
    slots: decided,
    ...(started && { lastRun: timetable.runId(started.at) }),
  };
}

/** The ledger once all that it owed is stored, without its oldest slots. */
export function settled(ledger: Ledger): Ledger {
  const slots = ledger.slots.map(({ owed: _owed, ...slot }) => slot);
  return {
    ...ledger,
    slots: slots.filter((slot, index) => isOpen(slot) || index >= slots.length - KEPT_SLOTS),
  };
}
