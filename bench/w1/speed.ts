import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT, DURABLE, FLOOR, LANGCHAIN, OPENAI, PLANNED, RIVALS, WRITTEN } from "./contestants.js";
import { completionTokens } from "./counts.js";
import type { Pace } from "./model.js";
import { printTable, printTarget, times } from "./report.js";
import { type Contestant, onStage } from "./stage.js";
import { median, timeInTurns } from "./timing.js";

const LATENCY_MS = 200;
const TOKENS_A_SECOND = 60;
const AT_ONCE = 200;
const LOAD_ROUNDS = 3;
/** Keeps contestants that wait side by side from all wanting the processor at the same moment. */
const STAGGER_MS = 1000;

const typing: Pace = (reply, askedAt) =>
  sleep(askedAt + LATENCY_MS + (1000 * completionTokens(reply)) / TOKENS_A_SECOND - performance.now());

/** Finds a contestant's figure in a list that is in the order of `field`. */
const finder =
  <T>(field: Contestant[], figures: T[]) =>
  (contestant: Contestant) =>
    figures[field.indexOf(contestant)] as T;

export async function wall(): Promise<void> {
  const field = [PLANNED, DEFAULT, ...RIVALS, WRITTEN, FLOOR];
  const seconds = await onStage(field, async (stages) => {
    for (const stage of stages) await stage.time();
    return Promise.all(
      stages.map(async (stage, index) => {
        await sleep((stages.length - index) * STAGGER_MS);
        return (await stage.time({ pace: typing })).ms / 1000;
      }),
    );
  });
  const of = finder(field, seconds);
  printTable(`Wall time at ${LATENCY_MS} ms a call and ${TOKENS_A_SECOND} tokens a second`, [
    ["", "Seconds"],
    ...field.map((contestant) => [contestant.name, of(contestant)]),
  ]);
  const ratio = of(PLANNED) / Math.min(...RIVALS.map(of));
  printTarget("At most 0.20× the best rival's", times(ratio), ratio <= 0.2);
}

export async function own(): Promise<void> {
  const field = [PLANNED, DEFAULT, ...DURABLE, OPENAI, WRITTEN, FLOOR];
  const of = finder(field, await onStage(field, (stages) => timeInTurns(stages, 5, 21)));
  printTable("Own time of a run, with a model that answers at once", [
    ["", "ms", "Processor ms"],
    ...field.map((contestant) => [contestant.name, of(contestant).ms, of(contestant).cpuMs]),
  ]);
  const ratio = of(PLANNED).ms / of(LANGCHAIN).ms;
  printTarget("No more than langchain's", times(ratio), ratio <= 1);
}

function underLoad(contestant: Contestant) {
  return onStage([contestant], async ([stage]) => {
    await stage?.time();
    return stage?.time({ atOnce: AT_ONCE, pace: () => sleep(LATENCY_MS) });
  });
}

export async function load(): Promise<void> {
  const field = [PLANNED, DEFAULT, LANGCHAIN, OPENAI, WRITTEN, FLOOR];
  const rounds = field.map(() => ({ rates: [] as number[], peaks: [] as number[] }));
  const roundsOf = finder(field, rounds);
  for (let round = 0; round < LOAD_ROUNDS; round++) {
    // Only the two that the target compares are run more than once.
    for (const contestant of round === 0 ? field : [PLANNED, LANGCHAIN]) {
      const { ms = Number.NaN, peakMb = Number.NaN } = (await underLoad(contestant)) ?? {};
      roundsOf(contestant).rates.push((1000 * AT_ONCE) / ms);
      roundsOf(contestant).peaks.push(peakMb);
    }
  }
  const rate = (contestant: Contestant) => median(roundsOf(contestant).rates);
  const peak = (contestant: Contestant) => median(roundsOf(contestant).peaks);
  printTable(`${AT_ONCE} runs at once, at ${LATENCY_MS} ms a call`, [
    ["", "Runs a second", "Peak MB"],
    ...field.map((contestant) => [contestant.name, rate(contestant), peak(contestant)]),
  ]);
  const [speed, memory] = [rate(PLANNED) / rate(LANGCHAIN), peak(PLANNED) / peak(LANGCHAIN)];
  printTarget("At least 1.50× langchain's runs a second", times(speed), speed >= 1.5);
  printTarget("In no more memory", times(memory), memory <= 1);
}
