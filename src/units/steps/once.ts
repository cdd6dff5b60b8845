import { CadreError } from "../../core/errors.js";
import { hasEnded } from "../../core/run.js";
import { underOnceKey, writesOfRun } from "../../effects/ledger.js";
import type { ContextWith } from "../../journal/context.js";
import { isWaiting } from "../../journal/halt.js";
import { keys, type OnceTry } from "../../journal/kinds.js";
import { readRecords } from "../../journal/records.js";
import { suspend } from "../../journal/wait.js";
import type { StepResult, UnitContext } from "../brief.js";

const SHORTEST_WAIT_MS = 5000;

/** Within one run, the steps that share a key take turns. */
const turns = new WeakMap<UnitContext["run"], Map<string, Promise<unknown>>>();

/**
 * Makes the key this run's, and returns false if a step has already succeeded under it. A key is taken over
 * from a run that has ended, along with the writes that it made under the key.
 */
async function claim(
  ctx: ContextWith<"id" | "job" | "createdAt" | "store" | "records" | "writer" | "inbox">,
  key: string,
): Promise<boolean> {
  const { store, id, createdAt, records, writer } = ctx.run;
  if (ctx.run.job.dryRun) return !(await store.isOnceDone(key));
  const mine = { runId: id, step: ctx.step };
  await writer.flush();
  let held = await store.claimOnce(key, mine);
  while (!held.done && held.runId !== id) {
    const holder = await store.getRun(held.runId);
    // The wait for another run grows with this run's age, so that a long wait costs few tries.
    if (holder && !hasEnded(holder.status))
      throw suspend(ctx, { until: Date.now() + Math.max(SHORTEST_WAIT_MS, (Date.now() - createdAt) / 2) });
    const before = (await readRecords(store, held.runId, keys.onceWrites)).get(keys.onceWrites(key)) ?? [];
    // The writes are recorded first, since nothing else leads to them once the claim is ours.
    records.put(keys.onceWrites(key), [...before, ...(await writesOfRun(store, held.runId, held.step))]);
    await writer.flush();
    held = await store.claimOnce(key, mine, held);
  }
  return !held.done;
}

async function underKey(
  ctx: UnitContext,
  key: string,
  work: (ctx: UnitContext) => Promise<StepResult>,
): Promise<StepResult | "skipped"> {
  const { run, scope } = ctx;
  const tries = run.records.get(keys.onceTries(key)) ?? [];
  const own = tries.find((tried) => tried.scope === scope)?.ending;
  if (own) return own;
  const others = tries.filter((tried) => tried.scope !== scope);
  if (others.some((tried) => tried.ending)) return "skipped";
  const note = (state: Partial<OnceTry>) =>
    run.records.put(keys.onceTries(key), [...others, { scope, ...state }]);
  if (others.some((tried) => tried.waiting)) {
    note({ behind: true });
    throw suspend(ctx, {});
  }
  if (!(await claim(ctx, key))) return "skipped";
  note({});
  let waits = false;
  try {
    const failed = others.map((tried) => tried.scope);
    const ending = await work(underOnceKey(ctx, key, failed));
    if (ending.error) return ending;
    note({ ending });
    if (!run.job.dryRun) run.writer.draft.onceDone.push(key);
    return ending;
  } catch (error) {
    waits = isWaiting(error);
    if (waits) note({ waiting: true });
    throw error;
  } finally {
    if (!waits && others.some((tried) => tried.behind)) run.inbox.wakeAll();
  }
}

/** Does the work unless a step has succeeded under `key`, in this run or any other. */
export function once(
  ctx: UnitContext,
  key: string,
  work: (ctx: UnitContext) => Promise<StepResult>,
): Promise<StepResult | "skipped"> {
  if (!key.trim() || key.length > 500)
    throw new CadreError("bad_reference", "A `once` key needs 1 to 500 characters.");
  const queue = turns.get(ctx.run) ?? new Map<string, Promise<unknown>>();
  turns.set(ctx.run, queue);
  const turn = (queue.get(key) ?? Promise.resolve()).then(() => underKey(ctx, key, work));
  queue.set(
    key,
    turn.catch(() => {}),
  );
  return turn;
}
