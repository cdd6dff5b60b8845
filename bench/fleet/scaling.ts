import { until } from "./fleet.js";
import type { Postgres } from "./postgres.js";
import { onStage, type Verdict } from "./stage.js";

const MODEL_MS = 2000;
/** Low enough that four workers and PostgreSQL leave two cores idle in part, so that the model is the bottleneck. */
const CONCURRENCY = 4;
const ROUNDS = 6;
const TARGET = 3.4;

/** Runs a second, from the first submission to the last finish, after one round that warms the workers up. */
function rate(postgres: Postgres, workers: number): Promise<number> {
  return onStage(postgres, { modelMs: MODEL_MS }, async ({ cadre, addWorker }) => {
    await Promise.all(Array.from({ length: workers }, () => addWorker("--concurrency", `${CONCURRENCY}`)));

    async function timed(count: number): Promise<number> {
      const started = Date.now();
      for (let n = 0; n < count; n++) await cadre.submit({ graph: "think", inputs: { n: `${n}` } });
      const finished = async () => {
        const runs = await cadre.runs({ limit: count });
        const failed = runs.find(({ error }) => error);
        if (failed) throw new Error(`A run failed: ${failed.error?.message}`);
        return runs.every(({ status }) => status === "succeeded") && runs;
      };
      const runs = await until("the runs to finish", finished, { ms: 180_000, everyMs: 1000 });
      return Math.max(...runs.map(({ finishedAt }) => Date.parse(finishedAt as string))) - started;
    }

    await timed(workers * CONCURRENCY);
    const count = workers * CONCURRENCY * ROUNDS;
    return (1000 * count) / (await timed(count));
  });
}

export async function scaling(postgres: Postgres): Promise<Verdict> {
  const [one, four] = [await rate(postgres, 1), await rate(postgres, 4)];
  return {
    met: four / one >= TARGET,
    lines: [
      `Two model calls of ${MODEL_MS / 1000} s and a tool call a run, ${CONCURRENCY} runs at once on each worker`,
      `The model allows ${CONCURRENCY / ((2 * MODEL_MS) / 1000)} runs/s for each worker`,
      `1 worker: ${one.toFixed(2)} runs/s; 4 workers: ${four.toFixed(2)} runs/s; ${(four / one).toFixed(2)} times`,
    ],
  };
}
