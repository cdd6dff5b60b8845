// 8 runs of 10 prompts at an endpoint that takes 5 calls a second, and names no wait: npx tsx bench/outages/pace.ts
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunSummary } from "../../src/index.js";
import { LIMITERS } from "../../test/stand-ins/limiters.js";
import { refusal, startModelServer } from "../../test/stand-ins/model.js";
import { serve } from "./stage.js";

const [RUNS, PROMPTS, RATE] = [8, 10, 5];

async function measure(takes: (now: number) => boolean, concurrency: number) {
  const taken: number[] = [];
  let began: number | undefined;
  const model = await startModelServer(() => {
    began ??= Date.now();
    if (!takes(Date.now() - began)) return refusal(429, "Too many requests.");
    taken.push(Date.now());
    return "Hello.";
  });
  const forEach = Array.from({ length: PROMPTS }, (_, index) => index);
  const server = await serve(
    {
      "agents/clerk.md": "---\ndescription: Greets.\n---\n",
      "graphs/greet.yaml": { steps: { say: { forEach, concurrency, prompt: "Greet ${{ item }}." } } },
    },
    model.env,
  );
  try {
    await Promise.all(Array.from({ length: RUNS }, () => server.api("runs", { graph: "greet" })));
    let runs: RunSummary[];
    do {
      await sleep(1000);
      runs = await server.api("runs");
    } while (runs.some(({ finishedAt }) => !finishedAt));
    const seconds =
      (Math.max(...runs.map(({ finishedAt }) => Date.parse(finishedAt ?? ""))) - (began ?? 0)) / 1000;
    // No limiter here lets the last call through sooner than this after the first.
    const least = (RUNS * PROMPTS - RATE) / RATE;
    const refused = model.requests.length - taken.length;
    return {
      succeeded: runs.filter(({ status }) => status === "succeeded").length,
      seconds,
      timesLeast: Number((seconds / least).toFixed(2)),
      refused,
      shareRefused: Number((refused / model.requests.length).toFixed(2)),
      load: Number(loadavg()[0]?.toFixed(1)),
    };
  } finally {
    await server.stop();
    await model.close();
  }
}

const results: Record<string, Awaited<ReturnType<typeof measure>>> = {};
for (const [name, limiter] of Object.entries(LIMITERS))
  for (const concurrency of [PROMPTS, 1])
    results[`${name}, ${concurrency} at once`] = await measure(limiter(RATE), concurrency);
console.table(results);
const reached = ({ succeeded, timesLeast, shareRefused }) =>
  succeeded === RUNS && timesLeast <= 1.5 && shareRefused < 0.25;
process.exitCode = Object.values(results).every(reached) ? 0 : 1;
