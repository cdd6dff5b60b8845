// A slot is known to have run by its run. Once that is pruned, only the span in which it lay is remembered.
import type { Graph } from "../core/organisation.js";
import { isTrial } from "../core/run.js";
import type { Store } from "../core/store.js";

const PRUNED_SLOTS = "pruned-slots";

/** The times of the first and the last slot of a graph whose successes have been pruned. */
export const prunedSlots = async ({ documents }: Store, graph: string) =>
  (await documents.get(PRUNED_SLOTS, graph)) as { from: number; to: number } | undefined;

async function slotsRun(store: Store, graph: string): Promise<Map<string, number>> {
  const rows = await store.listRuns({ graph, status: "succeeded", limit: Number.MAX_SAFE_INTEGER });
  return new Map(
    rows.flatMap(({ id, job }) => (job.slot && !isTrial(job) ? [[id, Date.parse(job.slot.at)]] : [])),
  );
}

/** Prunes, and widens each graph's span by the slots that went. */
export async function notingSlots<T>(store: Store, graphs: Graph[], prune: () => Promise<T>): Promise<T> {
  const before = new Map<string, Map<string, number>>();
  for (const { name } of graphs) before.set(name, await slotsRun(store, name));
  const pruned = await prune();
  for (const [graph, slots] of before) {
    const left = await slotsRun(store, graph);
    const gone = [...slots].filter(([id]) => !left.has(id)).map(([, at]) => at);
    if (gone.length === 0) continue;
    const known = await prunedSlots(store, graph);
    const times = [...gone, ...(known ? [known.from, known.to] : [])].sort((a, b) => a - b);
    await store.documents.put(PRUNED_SLOTS, graph, {
      version: 1,
      from: times[0] ?? 0,
      to: times.at(-1) ?? 0,
    });
  }
  return pruned;
}
