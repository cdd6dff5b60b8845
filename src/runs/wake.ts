import type { Parked } from "../core/outages.js";
import { keys } from "../journal/kinds.js";
import { readRecords } from "../journal/records.js";
import { LEASE_MS } from "./drive.js";
import type { Engine } from "./engine.js";

const MOST_RUNS = 100_000;

/** Makes the runs that are parked for a reason that `fits` due now, for any server or worker. Returns their ids. */
export async function wakeParked(
  { store, holder }: Engine,
  fits: (why: Parked) => boolean,
): Promise<string[]> {
  const woken: string[] = [];
  for (const { id, wakeAt } of await store.listRuns({ status: "waiting", limit: MOST_RUNS })) {
    const summary = wakeAt ? (await readRecords(store, id, keys.summary)).get(keys.summary()) : undefined;
    // A run whose lease is taken is trying again already.
    const lease = summary?.parked?.some(fits) && (await store.claim(id, holder, LEASE_MS));
    if (!lease) continue;
    const waits = (await store.getRun(id))?.status === "waiting";
    await store.release(lease, waits ? { state: { wakeAt: Date.now() } } : {});
    if (waits) woken.push(id);
  }
  return woken;
}
