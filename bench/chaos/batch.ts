import { EventEmitter } from "node:events";
import { join } from "node:path";
import type { Duration } from "../../src/core/duration.js";
import type { RunEvent } from "../../src/index.js";
import { writeCompany } from "./company.js";
import { conduct } from "./conduct.js";
import { Crew, survivors, type Worker } from "./crew.js";
import { dice } from "./dice.js";
import { readLedger } from "./ledger.js";
import { startModel } from "./model.js";
import { type Evidence, judge, type Violation } from "./oracle.js";
import type { Temper } from "./person.js";
import { type Trial, tasksOf } from "./plans.js";
import { countTrial, type Tally } from "./tally.js";

export interface Faults extends Temper {
  /** In each batch. Fewer land if its runs end early. */
  kills: number;
  /** The chance that one of a batch's processes is stopped for longer than its leases last. */
  freezes: number;
  /** The chance that the server dies at a write. */
  serverDeaths: number;
  /** The chance that a write is never answered. */
  timeouts: number;
  /** The chance that one of a trial's tasks or writes is refused for as long as its first run lasts. */
  outages: number;
  /** The chance that a model call gets 429 or 500. */
  modelFaults: number;
}

export interface Scene {
  crew: Crew;
  model: Awaited<ReturnType<typeof startModel>>;
}

/** Where a batch's trials run, when each starts, and what is done to their processes. */
export interface Course {
  env?: Record<string, string>;
  serves?: boolean;
  /** For how long a run waits for a model or server that is down. */
  outageWait: Duration;
  /** Plays the trial when its time has come, or leaves it out. */
  admit?<T>(trial: Trial, play: () => Promise<T>): Promise<T | undefined>;
  hear(event: RunEvent, worker: Worker): void;
  /** Goes on beside the trials. */
  direct?(scene: Scene): Promise<void>;
}

/** About how many events a task gives, to spread the kills over a batch. */
const EVENTS_PER_TASK = 22;
const SILENCE_MS = 120_000;
const EXIT_PATIENCE_MS = 20_000;

/** Kills or freezes the process that reports the n-th event of a batch, for random n. */
function saboteur(trials: readonly Trial[], faults: Faults, tally: Tally) {
  const random = dice(faults.seed, "kills", trials[0]?.number);
  const events = trials.flatMap(tasksOf).length * EVENTS_PER_TASK;
  const kills = new Set(Array.from({ length: faults.kills }, () => random.between(1, events)));
  const freeze = random.chance(faults.freezes) && random.between(1, events / 2);
  const heard = new Map<string, number>();
  let count = 0;
  return (event: RunEvent, worker: Worker) => {
    // A process that follows a run reports its events too, but later than the one that drives it.
    if (event.seq <= (heard.get(event.runId) ?? 0)) return;
    heard.set(event.runId, event.seq);
    if (kills.has(++count) && worker.kill()) tally.add("kill -9");
    if (count !== freeze) return;
    tally.add("freezes past the lease");
    void worker.freeze();
  };
}

/** Runs trials side by side in `dir`, on one store, one log and two processes, and judges them. */
export async function runBatch(
  { dir, programs }: { dir: string; programs: string },
  trials: readonly Trial[],
  faults: Faults,
  tally: Tally,
  // A trial's outage lasts until its run has ended, and is there to cause a rerun.
  course: Course = { outageWait: 0, hear: saboteur(trials, faults, tally) },
): Promise<Violation[]> {
  const { seed, serverDeaths, timeouts, modelFaults, outages } = faults;
  writeCompany(
    dir,
    trials,
    [join(programs, "server.mjs"), ...[seed, serverDeaths, timeouts].map(String)],
    course.outageWait,
  );
  const model = await startModel(dir, seed, trials, modelFaults);
  const raised = new EventEmitter().setMaxListeners(0);
  const crew = new Crew({
    script: join(programs, "worker.mjs"),
    dir,
    env: { ...model.env, ...course.env },
    serves: course.serves,
    onEvent(event, worker) {
      silence.refresh();
      course.hear(event, worker);
      if (event.type === "pending.raised") raised.emit(event.runId);
    },
  });
  let hung = false;
  const silence = setTimeout(() => {
    hung = true;
    crew.disband();
    for (const worker of crew.everyone) worker.kill();
  }, SILENCE_MS);

  const trial = trials[0]?.number ?? 0;
  const faultOf = (error: unknown, trial: number): Violation => ({
    check: hung ? "run stuck" : "crash or unexpected error",
    trial,
    detail: `${error}`,
  });
  const directing = course.direct?.({ crew, model }).catch((error) => faultOf(error, trial));

  async function play(trial: Trial): Promise<Omit<Evidence, "frozen">[] | Violation> {
    try {
      return await conduct({ dir, crew, temper: faults, outages, asked: model.asked, raised, tally }, trial);
    } catch (error) {
      return faultOf(error, trial.number);
    }
  }

  const outcomes = trials.map((trial) =>
    course.admit ? course.admit(trial, () => play(trial)) : play(trial),
  );
  const [played, broken] = await Promise.all([Promise.all(outcomes), directing]);
  clearTimeout(silence);
  crew.disband();
  const left = await survivors(dir, EXIT_PATIENCE_MS);
  for (const pid of left) process.kill(pid, "SIGKILL");
  await Promise.all([model.close(), ...crew.everyone.map(({ ended }) => ended)]);

  const ledger = readLedger(dir);
  for (const entry of ledger) {
    if (entry.type === "died") tally.add(`server deaths ${entry.when} a write`);
    if (entry.type === "timed out") tally.add(`time-outs ${entry.when} a write`);
    if (entry.type === "wrote") tally.add("writes in the server's log");
  }
  const frozen = crew.everyone.filter(({ wasFrozen }) => wasFrozen).map(({ name }) => name);
  const violations = played.flatMap((outcome) => {
    if (!outcome) return [];
    tally.add("trials");
    if ("check" in outcome) return outcome;
    // A write that lands late must still be seen, so the last run is judged on the whole log.
    const runs = outcome.map((each) => ({ ...each, frozen, ...(each === outcome.at(-1) && { ledger }) }));
    countTrial(tally, runs);
    return runs.flatMap(judge);
  });
  return [
    ...(broken ? [broken] : []),
    ...violations,
    ...left.map((pid): Violation => ({ check: "process left behind", trial, detail: `pid ${pid}` })),
    ...crew.everyone.flatMap(({ crash }): Violation[] =>
      crash ? [{ check: "crash or unexpected error", trial, detail: crash }] : [],
    ),
  ];
}
