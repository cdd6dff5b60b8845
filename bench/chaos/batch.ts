import { EventEmitter } from "node:events";
import { join } from "node:path";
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
  /** The chance that a model call gets 429 or 500. */
  modelFaults: number;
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
): Promise<Violation[]> {
  const { seed, serverDeaths, modelFaults } = faults;
  writeCompany(dir, trials, [join(programs, "server.mjs"), String(seed), String(serverDeaths)]);
  const model = await startModel(seed, trials, modelFaults);
  const sabotage = saboteur(trials, faults, tally);
  const raised = new EventEmitter().setMaxListeners(0);
  const crew = new Crew({
    script: join(programs, "worker.mjs"),
    dir,
    env: model.env,
    onEvent(event, worker) {
      silence.refresh();
      sabotage(event, worker);
      if (event.type === "pending.raised") raised.emit(event.runId);
    },
  });
  let hung = false;
  const silence = setTimeout(() => {
    hung = true;
    crew.disband();
    for (const worker of crew.everyone) worker.kill();
  }, SILENCE_MS);

  async function play(trial: Trial): Promise<Omit<Evidence, "ledger" | "asked" | "frozen"> | Violation> {
    try {
      const verdicts = await conduct({ dir, crew, temper: faults, raised, tally }, trial);
      const run = await crew.insist(0, "show", trial.key);
      return { trial, verdicts, run, events: await crew.insist(0, "events", trial.key) };
    } catch (error) {
      return {
        check: hung ? "run stuck" : "crash or unexpected error",
        trial: trial.number,
        detail: `${error}`,
      };
    }
  }

  const played = await Promise.all(trials.map(play));
  clearTimeout(silence);
  crew.disband();
  const left = await survivors(dir, EXIT_PATIENCE_MS);
  for (const pid of left) process.kill(pid, "SIGKILL");
  await Promise.all([model.close(), ...crew.everyone.map(({ ended }) => ended)]);

  const ledger = readLedger(dir);
  for (const entry of ledger) {
    if (entry.type === "died") tally.add(`server deaths ${entry.when} a write`);
    if (entry.type === "wrote") tally.add("writes in the server's log");
  }
  const frozen = crew.everyone.filter(({ wasFrozen }) => wasFrozen).map(({ name }) => name);
  const violations = played.flatMap((outcome) => {
    tally.add("trials");
    if ("check" in outcome) return outcome;
    const evidence = { ...outcome, ledger, frozen, asked: model.asked.get(outcome.trial.key) ?? [] };
    countTrial(tally, evidence);
    return judge(evidence);
  });
  const trial = trials[0]?.number ?? 0;
  return [
    ...violations,
    ...left.map((pid): Violation => ({ check: "process left behind", trial, detail: `pid ${pid}` })),
    ...crew.everyone.flatMap(({ crash }): Violation[] =>
      crash ? [{ check: "crash or unexpected error", trial, detail: crash }] : [],
    ),
  ];
}
