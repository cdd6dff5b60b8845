import { clockAt } from "./clock.js";
import type { Store } from "./store.js";

const PAUSES = "pauses";
/** Earlier pauses are kept, since a server that was down during one must not catch its slots up. */
const KEPT_PAUSES = 10;

/** `until` is a time, or a day or a time of day in each schedule's own zone. Without it, the pause has no end. */
export type Pause = { from: number; until?: string };

export async function pausesOf({ documents }: Store, graph: string): Promise<Pause[]> {
  return ((await documents.get(PAUSES, graph))?.pauses ?? []) as Pause[];
}

export function hasCome(until: string, at: number, timezone: string): boolean {
  if (/T.*(Z|[+-]\d\d:\d\d)$/.test(until)) return at >= Date.parse(until);
  const { date, time } = clockAt(at, timezone);
  return `${date}T${time}:00` >= until;
}

/** The pause that covers a moment, if one does. */
export const pauseAt = (pauses: Pause[], at: number, timezone: string): Pause | undefined =>
  pauses.findLast(({ from, until }) => from <= at && (until === undefined || !hasCome(until, at, timezone)));

/** Ends the pause that is in force, and begins `next` if one is given. */
export async function setPause(
  store: Store,
  graph: string,
  timezones: string[],
  next?: Pick<Pause, "until">,
) {
  const now = Date.now();
  const ended = (await pausesOf(store, graph)).map((pause) =>
    timezones.some((zone) => pauseAt([pause], now, zone))
      ? { from: pause.from, until: new Date(now).toISOString() }
      : pause,
  );
  const pauses = [...ended, ...(next ? [{ from: now, ...next }] : [])].slice(-KEPT_PAUSES);
  await store.documents.put(PAUSES, graph, { version: 1, pauses });
}
