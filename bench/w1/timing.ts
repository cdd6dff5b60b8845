import type { Timing } from "./child.js";
import type { Stage } from "./stage.js";

export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;

/** Each stage's median time. They take turns, so that a busy moment on the machine falls on all alike. */
export async function timeInTurns(stages: Stage[], warmUps: number, runs: number) {
  const timings = stages.map((): Timing[] => []);
  for (let round = -warmUps; round < runs; round++) {
    for (const [index, stage] of stages.entries()) {
      const timing = await stage.time();
      if (round >= 0) timings[index]?.push(timing);
    }
  }
  return timings.map((all) => ({
    ms: median(all.map(({ ms }) => ms)),
    cpuMs: median(all.map(({ cpuMs }) => cpuMs)),
  }));
}
