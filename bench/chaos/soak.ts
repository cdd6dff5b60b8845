// The chaos trials for half an hour, on two servers that share PostgreSQL through PgBouncer. Linux only.
import { rmSync } from "node:fs";
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { startPgBouncer } from "../fleet/pgbouncer.js";
import { startPostgres } from "../fleet/postgres.js";
import { type Course, runBatch, type Scene } from "./batch.js";
import { compile, FAULTS, scratch } from "./chaos.js";
import { dice } from "./dice.js";
import { trialOf } from "./plans.js";
import { atLeast, report, table } from "./report.js";
import { Tally } from "./tally.js";

/** Trials start in waves, so that each blow hits several runs while the machine mostly rests. */
const WAVE_MS = 45_000;
/** Each wave meets the next of these, at a random one of its first events. */
const BLOWS = ["kill", "pooler", "kill", "model", "kill", "database", "freeze"] as const;
const EARLY_EVENTS_A_TRIAL = 20;
/** Two servers' connections, and those of one that is frozen or has just been killed. */
const POOL_SIZE = 50;
/** The most by which the heap may grow from the second fifth of the soak to the last. */
const MOST_GROWTH = 1.1;

/** Enough for a wave in each fifth. */
const FEWEST_MINUTES = 4;

const {
  minutes,
  wave: perWave,
  seed,
} = new Command("npx tsx bench/chaos/soak.ts")
  .option("--minutes <n>", "for how long new trials start", atLeast(FEWEST_MINUTES), 30)
  .option("--wave <n>", "how many trials start together", atLeast(1), 3)
  .option("--seed <n>", "chooses the plans, faults and decisions", atLeast(0), 1)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ minutes: number; wave: number; seed: number }>();

const waves = Math.ceil((minutes * 60_000) / WAVE_MS);
const trials = Array.from({ length: waves * perWave }, (_, number) => trialOf(seed, number, true));
const tally = new Tally();
const samples: { heapMb: number; codeMb: number; residentMb: number; load: number }[] = [];
const postgres = await startPostgres();
const direct = await postgres.newDatabase();
const pooler = await startPgBouncer(direct, POOL_SIZE);
const started = performance.now();

/** The server in seat 0 is never killed or frozen, since its memory is the one that is watched. */
async function strike(blow: (typeof BLOWS)[number], { crew, model }: Scene, forMs: number): Promise<void> {
  if (blow === "kill") {
    if (crew.at(1).kill()) tally.add("kill -9");
  } else if (blow === "freeze") {
    tally.add("freezes past the lease");
    await crew.at(1).freeze();
  } else if (blow === "model") {
    tally.add("passing outages of the model");
    await model.goAway(forMs + 5000);
  } else if (blow === "pooler") {
    tally.add("kills of PgBouncer");
    await pooler
      .kill()
      .then(() => sleep(forMs))
      .then(pooler.start);
  } else {
    tally.add("crashes of PostgreSQL");
    await postgres
      .stop("immediate")
      .then(() => sleep(forMs))
      .then(postgres.start);
  }
}

let next: { events: number; go(): void } | undefined;
const gates = Array.from({ length: waves }, () => {
  let open = (_plays: boolean) => {};
  const opened = new Promise<boolean>((resolve) => (open = resolve));
  return { open, opened };
});
let underWay = 0;

async function playWave(wave: number, scene: Scene): Promise<void> {
  const random = dice(seed, "wave", wave);
  const over = sleep(WAVE_MS);
  const memory = await scene.crew.insist(0, "memory");
  samples.push({ ...memory, load: loadavg()[0] ?? 0 });
  console.error(`Wave ${wave + 1}: ${memory.heapMb} MB of heap, ${memory.residentMb} MB resident`);
  await scene.crew.insist(1, "memory");
  const due = new Promise<void>(
    (go) => (next = { events: random.between(1, EARLY_EVENTS_A_TRIAL * perWave), go }),
  );
  gates[wave]?.open(true);
  await Promise.race([due, over]);
  await strike(BLOWS[wave % BLOWS.length] ?? "kill", scene, random.between(2000, 9000));
  await over;
  // On a slow machine trials would pile up, and the heap would show that and not a leak.
  while (underWay > perWave) await sleep(1000);
}

const course: Course = {
  env: { CADRE_DATABASE_URL: pooler.through(direct) },
  serves: true,
  // Longer than a passing outage. A trial's own outage outlasts it, and so fails the run.
  outageWait: "40s",
  async admit({ number }, play) {
    if (!(await gates[Math.floor(number / perWave)]?.opened)) return undefined;
    underWay++;
    return play().finally(() => underWay--);
  },
  hear() {
    if (next && --next.events === 0) next.go();
  },
  async direct(scene) {
    try {
      for (let wave = 0; wave < waves && performance.now() - started < minutes * 60_000; wave++)
        await playWave(wave, scene);
    } finally {
      for (const gate of gates) gate.open(false);
    }
  },
};

const [dir, programs] = [scratch(), scratch()];
try {
  await compile(programs);
  const violations = await runBatch({ dir, programs }, trials, { ...FAULTS, seed }, tally, course);
  console.log(`Seed ${seed}, ${Math.round((performance.now() - started) / 60_000)} minutes\n`);
  report(tally.counts, violations);

  const median = (fifth: number, field: keyof (typeof samples)[number]) => {
    const part = samples.filter((_, index) => Math.floor((5 * index) / samples.length) === fifth);
    return part.map((sample) => sample[field]).sort((a, b) => a - b)[part.length >> 1] ?? 0;
  };
  const fifths = (field: Parameters<typeof median>[1]) =>
    [0, 1, 2, 3, 4].map((fifth): [string, number] => [`Fifth ${fifth + 1}`, median(fifth, field)]);
  console.log(table("Heap after collection, median", fifths("heapMb"), "MB"));
  console.log(table("Compiled code in that heap, median", fifths("codeMb"), "MB"));
  console.log(table("Resident memory, median", fifths("residentMb"), "MB"));
  console.log(table("The machine's load, median", fifths("load"), "Load"));
  const flat = samples.length >= 5 && median(4, "heapMb") <= median(1, "heapMb") * MOST_GROWTH;
  if (!flat) console.log("The heap has grown, or too few waves were played to tell.");
  if (violations.length > 0) console.log(`The server's log is in ${dir}`);
  else rmSync(dir, { recursive: true });
  process.exitCode = flat && violations.length === 0 ? 0 : 1;
} finally {
  await Promise.all([pooler.remove(), postgres.remove()]);
  rmSync(programs, { recursive: true });
}
