import type { EventWait, StoredWait, WaitEnding } from "../core/signals.js";
import type { ContextWith } from "./context.js";
import type { Inbox } from "./inbox.js";
import { pendingId } from "./wait.js";

type Context = ContextWith<"id" | "store" | "inbox" | "writer" | "redact">;

/** Every waiting step looks again when a run wakes, so the waits that still stand are read once for them all. */
const standing = new WeakMap<Inbox, { news: number; ids: Promise<Set<string>> }>();

function standingIds({ run: { id, store, inbox } }: Context): Promise<Set<string>> {
  const known = standing.get(inbox);
  if (known?.news === inbox.news) return known.ids;
  const ids = store.signals.standing(id).then((waits) => new Set(waits.map((wait) => wait.id)));
  standing.set(inbox, { news: inbox.news, ids });
  return ids;
}

/**
 * Listens for an event, and resolves to the wait's ending if it has one. Otherwise suspend the step: a signal wakes
 * the run as a decision does. With `expire`, a wait that has had no signal ends without one.
 */
export async function listenFor(
  ctx: Context,
  wait: Omit<EventWait, "step">,
  expire: boolean,
): Promise<WaitEnding | undefined> {
  const { run, scope, step } = ctx;
  const id = pendingId(run.id, "event", scope, wait.key);
  if (!expire && (await standingIds(ctx)).has(id)) return undefined;
  const stored: StoredWait = { id, step, ...run.redact(wait) };
  // The wait takes a signal for good, so all that led to it must be stored first.
  await run.writer.flush();
  const ending = await run.store.signals.take(run.id, stored, expire);
  if (ending) run.writer.wake(step);
  return ending;
}
