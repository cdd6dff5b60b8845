import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unescape as decode } from "node:querystring";
import { z } from "zod";
import { parsed } from "../core/calls.js";
import { durationSchema, toMs } from "../core/duration.js";
import { runFolder } from "../journal/versions.js";
import type { Engine } from "./engine.js";
import { SEARCHED_RUNS, stillRead } from "./previous.js";
import { notingSlots } from "./pruned-slots.js";

/** The collection that marks the runs which a host's signal cancelled. A mark is pruned with its run. */
export const ABORTED = "host-aborted";

const policySchema = z.object({ olderThan: durationSchema.default("30d"), keep: z.int().min(0).default(0) });

/** Deletes old runs and their own folders. Reports and other files in the workspace are the user's, and stay. */
export async function prune(
  { store, company }: Engine,
  policy: { olderThan?: string; keep?: number },
): Promise<number> {
  const { olderThan, keep } = parsed(policySchema, policy);
  const graphs = Object.values(company.setup.organisation.graphs);
  const spare: string[] = [];
  for (const graph of graphs) {
    const successes = await store.listRuns({ graph: graph.name, status: "succeeded", limit: SEARCHED_RUNS });
    spare.push(...(await stillRead(store, successes, graph)));
  }
  const folders = dirname(runFolder(company.setup.settings.dir, "run"));
  const isStored = async (name: string) => (await store.getRun(decode(name))) !== undefined;
  // A folder whose run this store never had may be another store's. In a fleet, another machine has pruned that run.
  const ours: string[] = [];
  for (const name of await readdir(folders).catch(() => []))
    if (store.shared || name.startsWith("_") || (await isStored(name))) ours.push(name);
  const pruned = await notingSlots(store, graphs, () =>
    store.prune({ before: Date.now() - toMs(olderThan) + 1, keep, spare }),
  );
  for (const [id] of await store.documents.list(ABORTED)) {
    if (!(await store.getRun(id))) await store.documents.delete(ABORTED, id);
  }
  for (const name of ours) {
    if (!(await isStored(name))) await rm(join(folders, name), { recursive: true, force: true });
  }
  return pruned;
}
