import { setTimeout as sleep } from "node:timers/promises";
import { W1 } from "./contestants.js";
import { printTable, printTarget, times } from "./report.js";
import { type Contestant, onStage } from "./stage.js";
import { median, timeInTurns } from "./timing.js";

const LATENCY_MS = 200;
const AT_ONCE = 200;
const LOAD_ROUNDS = 3;

const { usual, planned, written, langchain, openai, durable, byHand } = W1;

/** Finds a contestant's figure in a list that is in the order of `field`. */
const finder =
  <T>(field: Contestant[], figures: T[]) =>
  (contestant: Contestant) =>
    figures[field.indexOf(contestant)] as T;

async function ownTimes(field: Contestant[]) {
  const of = finder(field, await onStage(field, (stages) => timeInTurns(stages, 10, 21)));
  printTable("Own time of a run, with a model that answers at once", [
    ["", "ms", "Processor ms"],
    ...field.map((contestant) => [contestant.name, of(contestant).ms, of(contestant).cpuMs]),
  ]);
  return (contestant: Contestant, other: Contestant) => of(contestant).ms / of(other).ms;
}

export async function own(): Promise<void> {
  const ratio = await ownTimes([usual, planned, langchain, openai, written, byHand]);
  const [live, fixed] = [ratio(usual, openai), ratio(written, byHand)];
  printTarget("Planned, at most 1.20× OpenAI Agents'", times(live), live <= 1.2);
  printTarget("Written, at most 1.30× LangGraph by hand", times(fixed), fixed <= 1.3);
}

/** The own time of the rivals that no target names. */
export async function others(): Promise<void> {
  await ownTimes([usual, ...durable]);
}

function underLoad(contestant: Contestant) {
  return onStage([contestant], async ([stage]) => {
    await stage?.time();
    return stage?.time({ atOnce: AT_ONCE, pace: () => sleep(LATENCY_MS) });
  });
}

export async function load(): Promise<void> {
  const field = [usual, langchain, openai, written, byHand];
  const rounds = field.map(() => ({ rates: [] as number[], peaks: [] as number[], costs: [] as number[] }));
  const roundsOf = finder(field, rounds);
  for (let round = 0; round < LOAD_ROUNDS; round++) {
    // Only the two that the target compares are run more than once.
    for (const contestant of round === 0 ? field : [usual, langchain]) {
      const {
        ms = Number.NaN,
        cpuMs = Number.NaN,
        peakMb = Number.NaN,
      } = (await underLoad(contestant)) ?? {};
      roundsOf(contestant).rates.push((1000 * AT_ONCE) / ms);
      roundsOf(contestant).peaks.push(peakMb);
      roundsOf(contestant).costs.push(cpuMs / AT_ONCE);
    }
  }
  const rate = (contestant: Contestant) => median(roundsOf(contestant).rates);
  const peak = (contestant: Contestant) => median(roundsOf(contestant).peaks);
  printTable(`${AT_ONCE} runs at once, at ${LATENCY_MS} ms a call`, [
    ["", "Runs a second", "Processor ms a run", "Peak MB"],
    ...field.map((each) => [each.name, rate(each), median(roundsOf(each).costs), peak(each)]),
  ]);
  const [speed, memory] = [rate(usual) / rate(langchain), peak(usual) / peak(langchain)];
  printTarget("At least 3.00× langchain's runs a second", times(speed), speed >= 3);
  printTarget("In at most 0.80× its memory", times(memory), memory <= 0.8);
}
