import { type EventEmitter, once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pending, Run } from "../../src/index.js";
import { type Crew, survivors } from "./crew.js";
import { type Dice, dice } from "./dice.js";
import { outageFile, readLedger } from "./ledger.js";
import type { Asking } from "./model.js";
import { type Evidence, outageIn } from "./oracle.js";
import { consider, type Temper, type Verdict } from "./person.js";
import { type Trial, tasksOf } from "./plans.js";
import type { Tally } from "./tally.js";

/** A run that has been resumed this often without ending is stuck. */
const MOST_ROUNDS = 100;
const ORPHAN_PATIENCE_MS = 30_000;

export interface Stage {
  dir: string;
  crew: Crew;
  temper: Temper;
  /** The chance that a trial meets an outage. */
  outages: number;
  asked: Map<string, Asking[]>;
  /** Emits a run's id when it raises a pending item. */
  raised: EventEmitter;
  tally: Tally;
}

/** The log tells the truth about a lost call only once no server can still be about to take it. */
async function letCallsLand({ dir, crew }: Stage): Promise<void> {
  await Promise.all(crew.everyone.map((worker) => worker.ask("flush")));
  const dead = new Set(crew.everyone.filter(({ alive }) => !alive).map(({ pid }) => pid));
  const orphans = readLedger(dir).flatMap((entry) =>
    entry.type === "started" && dead.has(entry.parent) ? entry.pid : [],
  );
  await survivors(dir, ORPHAN_PATIENCE_MS, orphans);
}

/** Plays the person who resumes one run and decides for it, until it ends or is stuck. */
async function attend(stage: Stage, id: string, random: Dice): Promise<Verdict[]> {
  const { dir, crew, temper, raised, tally } = stage;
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

  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { status, pending, wakeAt } = await resume();
    if (status === "queued" || status === "running") continue;
    if (pending.length > 0) await decide(pending);
    else if (wakeAt) await sleep(Math.max(0, Date.parse(wakeAt) - Date.now()));
    else break;
  }
  return verdicts;
}

/**
 * Starts a trial's run and sees it to its end. An outage lasts until then, and is followed by a rerun.
 * Returns what is known of each run as it ended.
 */
export async function conduct(stage: Stage, trial: Trial): Promise<Omit<Evidence, "frozen">[]> {
  const { dir, crew, temper, outages } = stage;
  const random = dice(temper.seed, "conduct", trial.number);
  const fate = dice(temper.seed, "outage", trial.number);
  const task = fate.pick(tasksOf(trial));
  const targets = [task.key, ...task.writes].filter((key) => key.startsWith(trial.key));
  const outage = outageFile(dir, fate.pick(targets));
  if (fate.chance(outages)) writeFileSync(outage, "");

  async function follow(id: string, earlier: Verdict[]) {
    const verdicts = await attend(stage, id, random);
    const [run, events] = [await crew.insist(0, "show", id), await crew.insist(0, "events", id)];
    const asked = [...(stage.asked.get(trial.key) ?? [])];
    return { trial, run, events, verdicts, earlier, asked, ledger: readLedger(dir) };
  }

  const id = trial.key;
  await crew.insist(
    random.between(0, 1),
    "submit",
    trial.written ? { id, graph: id } : { id, request: `do ${id}` },
  );
  const first = await follow(id, []);
  rmSync(outage, { force: true });
  const wanted = outageIn(first) !== undefined || fate.chance(temper.reruns);
  if (!wanted || !["succeeded", "failed"].includes(first.run.status)) return [first];
  const from =
    first.run.status === "succeeded" && fate.chance(0.5) ? fate.pick(trial.branches).id : undefined;
  await crew.insist(random.between(0, 1), "rerun", id, { id: `${id}-again`, from });
  return [first, await follow(`${id}-again`, first.verdicts)];
}
