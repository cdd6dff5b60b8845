import { CadreError } from "../../core/errors.js";
import { hasEnded } from "../../core/run.js";
import type { OnceClaim } from "../../core/store.js";
import { Halt, isWaiting } from "../../journal/halt.js";
import { type ActiveRun, isWithin, type Prior, priorOf, priorsUnder } from "../../journal/place.js";
import type { Desk, Ending } from "../brief.js";

const SHORTEST_WAIT_MS = 5000;

/** A step of this run that has worked under a key. It has an `ending` only if it succeeded. */
interface Try {
  scope: string;
  waiting?: boolean;
  /** It stopped because another step was waiting under the key. */
  behind?: boolean;
  ending?: Ending;
}

/** Within one run, the steps that share a key take turns. */
const turns = new WeakMap<ActiveRun, Map<string, Promise<unknown>>>();

/** What a step that held the key, and did not succeed, may have done. Undefined while its run could still go on. */
async function leftBy({ run }: Desk, claim: OnceClaim): Promise<Prior[] | undefined> {
  const holder = await run.store.getRun(claim.runId);
  if (holder && !hasEnded(holder.status)) return undefined;
  const effects = await run.store.effects(claim.runId);
  return effects
    .filter((effect) => effect.status !== "failed" && isWithin(effect.step, claim.step))
    .map((effect) => ({ ...priorOf(effect), runId: claim.runId, pinned: true }));
}

async function claim(desk: Desk, key: string): Promise<Prior[] | "done"> {
  const { run, step } = desk;
  const mine = { runId: run.id, step };
  const inherited = `!once:${key}`;
  for (let held = await run.store.claimOnce(key, mine); ; ) {
    if (held.done) return "done";
    if (held.runId === run.id) return run.records.get<Prior[]>(inherited) ?? [];
    const left = await leftBy(desk, held);
    // Another run is on it. The wait grows with this run's age, so that a long one costs few tries.
    if (!left)
      throw run.inbox.waitUntil(Date.now() + Math.max(SHORTEST_WAIT_MS, (Date.now() - run.createdAt) / 2));
    const before = (await run.store.records(held.runId, inherited)).get(inherited) as Prior[] | undefined;
    // Recorded first: once the claim is ours, nothing else leads to those effects.
    run.records.put(inherited, [...(before ?? []), ...left]);
    await run.writer.flush();
    held = await run.store.claimOnce(key, mine, held);
  }
}

async function underKey(
  desk: Desk,
  key: string,
  work: (desk: Desk) => Promise<Ending>,
): Promise<Ending | "skipped"> {
  const { run, scope } = desk;
  const tries = run.records.get<Try[]>(`!tries:${key}`) ?? [];
  const own = tries.find((tried) => tried.scope === scope)?.ending;
  if (own) return own;
  const others = tries.filter((tried) => tried.scope !== scope);
  if (others.some((tried) => tried.ending)) return "skipped";
  const note = (state: Partial<Try>) => run.records.put(`!tries:${key}`, [...others, { scope, ...state }]);
  if (others.some((tried) => tried.waiting)) {
    note({ behind: true });
    throw new Halt("waiting");
  }
  const inherited = await claim(desk, key);
  if (inherited === "done") return "skipped";
  const earlier = others.flatMap((tried) => priorsUnder(desk, tried.scope, true));
  note({});
  let waits = false;
  try {
    const prior = [...desk.prior, ...inherited, ...earlier.map((made) => ({ ...made, pinned: true }))];
    const ending = await work({ ...desk, prior });
    if (ending.error) return ending;
    note({ ending });
    run.writer.draft.onceDone.push(key);
    return ending;
  } catch (error) {
    waits = isWaiting(error);
    if (waits) note({ waiting: true });
    throw error;
  } finally {
    if (!waits && others.some((tried) => tried.behind)) run.inbox.stir();
  }
}

/** Does the work unless a step has succeeded under `key`, in this run or any other. */
export function once(
  desk: Desk,
  key: string,
  work: (desk: Desk) => Promise<Ending>,
): Promise<Ending | "skipped"> {
  if (!key.trim() || key.length > 500)
    throw new CadreError("bad_reference", "A `once` key needs 1 to 500 characters.");
  const queue = turns.get(desk.run) ?? new Map<string, Promise<unknown>>();
  turns.set(desk.run, queue);
  const turn = (queue.get(key) ?? Promise.resolve()).then(() => underKey(desk, key, work));
  queue.set(
    key,
    turn.catch(() => {}),
  );
  return turn;
}
