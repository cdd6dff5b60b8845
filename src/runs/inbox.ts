import { CadreError } from "../core/errors.js";
import type { PendingState, WaitingItem } from "../core/run.js";
import { keys, type Summary } from "../journal/kinds.js";
import { type Engine, rowOf } from "./engine.js";
import { rowsOf } from "./links.js";
import { asShownHere, decisionOf, openItems, pendingOf } from "./view.js";

/** What waits for a person in all runs, oldest run first. */
export async function waitingItems(engine: Engine): Promise<WaitingItem[]> {
  const all: WaitingItem[] = [];
  for (const { row, items, record } of await engine.store.undecided(keys.summary())) {
    const { request, graph } = row.job;
    const run = { id: row.id, request, graph, createdAt: new Date(row.createdAt).toISOString() };
    for (const item of pendingOf(row, await asShownHere(engine, row, items), record as Summary | undefined))
      all.push({ ...item, run });
  }
  return all;
}

/** What has become of one call or question. A batch's id stands for its first call. */
export async function stateOf(engine: Engine, id: string): Promise<PendingState> {
  const stored = await engine.store.findPending(id.split("-")[0] ?? "");
  if (!stored) throw new CadreError("not_found", `There is no pending item "${id}".`);
  const { approvers, excluded, escalation } = stored;
  const address = { approvers, excluded, escalation };
  const [decision] = decisionOf(stored);
  if (decision) return { status: "decided", decision, ...address };
  const open = await openItems(engine, await rowOf(engine, stored.runId));
  return { status: open.flatMap(rowsOf).includes(stored.id) ? "open" : "closed", ...address };
}
