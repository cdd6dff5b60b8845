import { toMs } from "../core/duration.js";
import { CadreError } from "../core/errors.js";
import { type Pause, pauseAt } from "../core/pauses.js";
import type { RunRow, Store } from "../core/store.js";
import type { Timetable } from "./timetable.js";

/** The collection of documents that holds a log of slots for each schedule. */
export const SLOT_LOGS = "schedules";

const DEFAULT_CATCH_UP = "1h";
/** A slot that is noticed this soon is on time, whatever the policy for missed ones. */
const ON_TIME_MS = { most: 30_000, least: 2000 };
/** How many slots are made up after one stop, and how many may wait their turn. */
const MOST_SLOTS = 100;
const KEPT_SLOTS = 20;

export type Slot = {
  at: number;
  /** Of the slots that a pause held back, only the first is kept, so that they do not push the history out. */
  outcome: "started" | "queued" | "skipped" | "missed" | "paused";
  runId?: string;
  /** The run that it was skipped for, if that was waiting. */
  behind?: string;
  /** Decided, but its run or its notice may not be stored yet. */
  owed?: true;
};

/** What has been decided for a schedule. It changes only by `swap`, so each slot is decided once. */
export type SlotLog = {
  version: 1;
  /** Every slot up to this time is decided. */
  through: number;
  /** In the order in which they were decided. */
  slots: Slot[];
  lastRun?: string;
  /** The last stretch of time that passed with no server looking. A clock that jumped ahead leaves one too. */
  gap?: { from: number; to: number };
  /** The last stretch of missed slots, which outlasts them in `slots`. With `more`, not all were counted. */
  missed?: { count: number; from: number; to: number; more?: true };
  /** What `through` had come to when the clock went back, until it gets there again. */
  reached?: number;
};

export async function readSlotLog(store: Store, { key, graph }: Timetable): Promise<SlotLog | undefined> {
  const log = (await store.documents.get(SLOT_LOGS, key)) as SlotLog | undefined;
  if (!log || log.version === 1) return log;
  throw new CadreError("store_failed", `A later Cadre has run the schedule of ${graph}. Upgrade this one.`);
}

export const isOpen = (slot: Slot): boolean => slot.owed === true || slot.outcome === "queued";

/**
 * The log for a clock that has gone back. Nothing says whether it was wrong before or is wrong now, so the schedule
 * follows it: the slots ahead are open again, apart from those that were started or skipped.
 */
function rewound(log: SlotLog, now: number): SlotLog {
  // Servers that share a store differ by a little.
  if (log.through <= now + ON_TIME_MS.most) return log;
  const { gap, missed, ...rest } = log;
  const through = gap && gap.from <= now && now < gap.to ? gap.from : now - ON_TIME_MS.most;
  const stands = ({ at, outcome }: Slot) => at <= through || outcome === "started" || outcome === "skipped";
  return {
    ...rest,
    ...(missed && missed.to <= now && { missed }),
    through,
    reached: Math.max(log.through, log.reached ?? 0),
    slots: log.slots.filter(stands),
  };
}

/** The slots that have come since the log was written, each either missed or queued. */
function arrivals(timetable: Timetable, log: SlotLog, now: number, catchUpMs: number) {
  const { missed = "latest" } = timetable.schedule;
  const times = timetable.last(MOST_SLOTS, log.through, now);
  // After a very long stop, the record still says when it began.
  const all = [...new Set([...timetable.first(1, log.through, now), ...times])];
  const onTimeMs = Math.max(ON_TIME_MS.least, Math.min(ON_TIME_MS.most, catchUpMs));
  return all.map((at) => {
    const newest = at === times.at(-1);
    const onTime = newest && now - at <= onTimeMs;
    const chosen = missed === "all" ? times.includes(at) : missed === "latest" && newest;
    return { at, onTime, runs: onTime || (chosen && now - at <= catchUpMs) };
  });
}

/** The stretch of missed slots once `slots` are decided. Those that follow straight on the last stretch add to it. */
function missedIn(timetable: Timetable, last: SlotLog["missed"], slots: Slot[]): SlotLog["missed"] {
  const times = slots.flatMap(({ at, outcome }) => (outcome === "missed" && at > (last?.to ?? 0) ? at : []));
  const [from, second] = times;
  if (from === undefined) return last;
  const follows = (before: number, at: number) => timetable.first(1, before)[0] === at;
  const joined = last && follows(last.to, from) ? last : { count: 0, from };
  // Of a very long stop, `arrivals` keeps the first slot and the last ones.
  const more = second !== undefined && times.length >= MOST_SLOTS && !follows(from, second);
  return { ...joined, count: joined.count + times.length, to: Math.max(...times), ...(more && { more }) };
}

/** The log as it stands at `now`. `unfinished` is the schedule's last run, if it has not ended. */
export function advance(
  timetable: Timetable,
  stored: SlotLog,
  now: number,
  unfinished?: Pick<RunRow, "id" | "status">,
  pauses: Pause[] = [],
): SlotLog {
  const { reached = 0, ...log } = rewound(stored, now);
  const { overlap = "skip", catchUp = DEFAULT_CATCH_UP } = timetable.schedule;
  const catchUpMs = toMs(catchUp);
  const isPaused = (at: number) => pauseAt(pauses, at, timetable.timezone) !== undefined;
  const slots = log.slots.map((slot): Slot => {
    if (slot.outcome !== "queued") return slot;
    if (isPaused(now)) return { at: slot.at, outcome: "paused" };
    return overlap !== "queue" && now - slot.at > catchUpMs
      ? { at: slot.at, outcome: "missed", owed: true }
      : slot;
  });
  const queued = () => slots.filter(({ outcome }) => outcome === "queued");

  const arrived = arrivals(timetable, log, now, catchUpMs);
  const through = arrived.at(-1)?.at ?? log.through;
  // A clock that was behind for a while has come forward over slots that were dealt with the first time.
  const dealtWith = now >= reached ? reached : 0;
  const fresh = arrived.filter(
    ({ at, runs }) => (runs || at > dealtWith) && !log.slots.some((slot) => slot.at === at),
  );
  for (const { at, onTime, runs } of fresh) {
    if (isPaused(at) || (runs && isPaused(now))) {
      if (slots.at(-1)?.outcome !== "paused") slots.push({ at, outcome: "paused" });
    } else if (!runs || queued().length >= MOST_SLOTS) slots.push({ at, outcome: "missed", owed: true });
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
  const missed = missedIn(timetable, log.missed, decided);
  return {
    ...log,
    through,
    slots: decided,
    ...(missed && { missed }),
    ...(fresh.some(({ onTime }) => !onTime) && { gap: { from: log.through, to: through } }),
    ...(reached > through && { reached }),
    ...(started && { lastRun: timetable.runId(started.at) }),
  };
}

/** The log once all that it owed is stored, without its oldest slots. */
export function settled(log: SlotLog): SlotLog {
  const slots = log.slots.map(({ owed: _owed, ...slot }) => slot);
  return {
    ...log,
    slots: slots.filter((slot, index) => isOpen(slot) || index >= slots.length - KEPT_SLOTS),
  };
}
