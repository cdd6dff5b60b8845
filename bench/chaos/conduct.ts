import { type EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pending, Run } from "../../src/index.js";
import { type Crew, survivors } from "./crew.js";
import { dice } from "./dice.js";
import { readLedger } from "./ledger.js";
import { consider, type Temper, type Verdict } from "./person.js";
import type { Trial } from "./plans.js";
import type { Tally } from "./tally.js";

/** A run that has been resumed this often without ending is stuck. */
const MOST_ROUNDS = 100;
const ORPHAN_PATIENCE_MS = 30_000;

export interface Stage {
  dir: string;
  crew: Crew;
  temper: Temper;
  /** Emits a run's id when it raises a pending item. */
  raised: EventEmitter;
  tally: Tally;
}

/** The log tells the truth about a lost call only once no server can still be about to take it. */
async function letCallsLand({ dir, crew }: Stage): Promise<void> {
  await Promise.all(crew.everyone.filter(({ wasFrozen }) => wasFrozen).map((worker) => worker.ask("flush")));
  const dead = new Set(crew.everyone.filter(({ alive }) => !alive).map(({ pid }) => pid));
  const orphans = readLedger(dir).flatMap((entry) =>
    entry.type === "started" && dead.has(entry.parent) ? entry.pid : [],
  );
  await survivors(dir, ORPHAN_PATIENCE_MS, orphans);
}

/** Plays the person who starts one run, resumes it and decides for it, until it ends or is stuck. */
export async function conduct(stage: Stage, trial: Trial): Promise<Verdict[]> {
  const { dir, crew, temper, raised, tally } = stage;
  const id = trial.key;
  const random = dice(temper.seed, "conduct", trial.number);
  const seat = () => random.between(0, 1);
  const hasty = random.chance(0.4);
  const verdicts: Verdict[] = [];

  async function decide(items: Pending[]): Promise<void> {
    if (items.some(({ kind }) => kind === "unknown_outcome")) await letCallsLand(stage);
    for (const item of items) {
      const choice = consider(item, readLedger(dir), temper);
      verdicts.push(...choice.verdicts);
      await crew
        .at(seat())
        .ask("decide", choice.id, choice.decision)
        .catch((error) => {
          // A batch may grow, and a run may end, between the look and the decision.
          if (error.code !== "conflict") throw error;
          verdicts.length -= choice.verdicts.length;
        });
    }
  }

  async function resume(): Promise<Run> {
    const seats = random.chance(0.6) ? [0, 1] : [seat()];
    if (seats.length > 1) tally.add("resumes by two processes at once");
    const over = Promise.all(seats.map((each) => crew.at(each).ask("resume", id))).then(() => undefined);
    over.catch(() => {});
    while (hasty && (await Promise.race([over, once(raised, id)]))) {
      const { pending } = await crew.insist(seat(), "show", id);
      await decide(pending.filter(({ kind }) => kind === "approval"));
    }
    raised.removeAllListeners(id);
    await over;
    return crew.insist(seat(), "show", id);
  }

  await crew.insist(seat(), "submit", trial.written ? { id, graph: id } : { id, request: `do ${id}` });
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { status, pending, wakeAt } = await resume();
    if (status === "queued" || status === "running") continue;
    if (pending.length > 0) await decide(pending);
    else if (wakeAt) await sleep(Math.max(0, Date.parse(wakeAt) - Date.now()));
    else break;
  }
  return verdicts;
}
