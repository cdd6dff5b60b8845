import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import pLimit from "p-limit";
import { type Faults, runBatch } from "./batch.js";
import type { Violation } from "./oracle.js";
import { trialOf } from "./plans.js";
import { Tally } from "./tally.js";

export interface Options extends Partial<Faults> {
  seed: number;
  trials: number;
  /** The number of the first trial. */
  from?: number;
  /** Keeps the folder of a batch with a violation, and hears where it is. */
  onKept?(dir: string, first: Violation): void;
  onProgress?(trials: number, violations: number): void;
}

/** Trials that share two processes. A start takes a second, so a kill has to hit many runs to be worth one. */
export const BATCH = 40;
/** One batch works while another waits for a lease, a back-off or a `once` key. */
const BATCHES_AT_ONCE = 3;

export const FAULTS = {
  kills: 6,
  freezes: 0.4,
  serverDeaths: 0.02,
  timeouts: 0.02,
  modelFaults: 0.08,
  outages: 0.15,
  reruns: 0.15,
  refusals: true,
};

export const scratch = () => realpathSync(mkdtempSync(join(tmpdir(), "cadre-chaos-")));

/** Compiled once, since each is started many times. The worker loads Cadre itself from `dist/`. */
export function compile(outdir: string) {
  return build({
    entryPoints: ["worker.ts", "server.ts"].map((file) => fileURLToPath(new URL(file, import.meta.url))),
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
  });
}

export async function runChaos({ trials, from = 0, onKept, onProgress, ...given }: Options) {
  const faults = { ...FAULTS, ...given };
  const all = Array.from({ length: trials }, (_, index) =>
    trialOf(faults.seed, from + index, faults.refusals),
  );
  const batches = Array.from({ length: Math.ceil(trials / BATCH) }, (_, index) =>
    all.slice(index * BATCH, (index + 1) * BATCH),
  );
  const tally = new Tally();
  const violations: Violation[] = [];
  const programs = scratch();
  try {
    await compile(programs);
    await pLimit(BATCHES_AT_ONCE).map(batches, async (batch) => {
      const dir = scratch();
      const found = await runBatch({ dir, programs }, batch, faults, tally);
      violations.push(...found);
      if (found[0] && onKept) onKept(dir, found[0]);
      else rmSync(dir, { recursive: true });
      onProgress?.(tally.counts.trials, violations.length);
    });
  } finally {
    rmSync(programs, { recursive: true });
  }
  return { counts: tally.counts, violations };
}
