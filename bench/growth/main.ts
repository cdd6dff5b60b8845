// npx tsx bench/growth/main.ts [steps] [turns] [data], after a build. See docs/benchmarks.md.
import { fieldFor } from "../w1/contestants.js";
import { costOf } from "../w1/counts.js";
import { callTo, type Script } from "../w1/prompt.js";
import { chosen, printMachine, printTable, printTarget, times } from "../w1/report.js";
import { type Contestant, onStage } from "../w1/stage.js";
import { timeInTurns } from "../w1/timing.js";

const MOST_GROWTH = 12;
/** A prompt gives the length of what it carries, so it may grow by a digit here and there. */
const MOST_PROMPT_GROWTH = 1.01;
/** In each of the two tables, for about 1 MB together. */
const ROWS_A_MEGABYTE = 12_000;

interface Case {
  name: string;
  /** At a scale of 1 or of 10. */
  at(scale: number): Contestant;
  carries?: boolean;
}

/** Calls the tool once a turn, with the last number that it returned. */
const count: Script = (body, text) => {
  const reached = Number(/.*"next":(\d+)/s.exec(text)?.[1] ?? 0);
  return text.includes(`Count to ${reached}.`) ? "Counted." : [callTo(body, "read", { n: reached })];
};

const office = (name: string, job: string, size: number): Case => ({
  name,
  at: (scale) => ({
    name,
    form: `${job} ${size * scale}`,
    adapter: new URL("office.ts", import.meta.url),
    script: count,
  }),
});

const carried = (name: string, form: "planned" | "usual"): Case => ({
  name,
  at: (scale) => fieldFor(["report", ROWS_A_MEGABYTE * scale])[form],
  carries: true,
});

const cases = chosen({
  steps: [
    office("100 → 1,000 steps in a chain", "chain", 100),
    office("100 → 1,000 agent steps side by side", "agents", 100),
    office("100 → 1,000 writes in a forEach", "writes", 100),
  ],
  turns: [office("20 → 200 turns of a loop", "loop", 20)],
  data: [carried("1 → 10 MB in W1, mode: plan", "planned"), carried("1 → 10 MB in W1, default", "usual")],
}).flat();

function measure({ name, at, carries }: Case) {
  return onStage([at(1), at(10)], async (stages) => {
    const tokens: number[] = [];
    for (const stage of stages) tokens.push(costOf(await stage.record()).prompt);
    const kB = stages.map((stage) => (stage.storedBytes() ?? Number.NaN) / 1000);
    // The small job is run more often, so that both have had the same work to warm up on.
    await timeInTurns(stages.slice(0, 1), 9, 0);
    const timings = await timeInTurns(stages, 0, 5);
    const [ms, cpuMs] = [timings.map(({ ms }) => ms), timings.map(({ cpuMs }) => cpuMs)];
    return { name, kB, ms, cpuMs, tokens: carries ? tokens : undefined };
  });
}

const growth = ([small = 0, large = 0]: number[]) => large / small;
const cell = (pair?: number[]) =>
  pair &&
  `${pair.map((value) => Math.round(value).toLocaleString("en")).join(" → ")} (${times(growth(pair))})`;

function printWorst(target: string, pairs: number[][], most: number): void {
  const worst = Math.max(...pairs.map(growth));
  if (pairs.length > 0) printTarget(`${target}, at most ${times(most)}`, times(worst), worst <= most);
}

printMachine();
const rows = [];
for (const each of cases) rows.push(await measure(each));
printTable("Ten times the job", [
  ["", "Processor ms", "Elapsed ms", "Stored kB", "Prompt tokens"],
  ...rows.map(({ name, cpuMs, ms, kB, tokens }) => [name, cell(cpuMs), cell(ms), cell(kB), cell(tokens)]),
]);
printWorst(
  "Cadre's own processor time",
  rows.map(({ cpuMs }) => cpuMs),
  MOST_GROWTH,
);
printWorst(
  "Storage",
  rows.map(({ kB }) => kB),
  MOST_GROWTH,
);
printWorst(
  "Prompt tokens for carried data",
  rows.flatMap(({ tokens }) => (tokens ? [tokens] : [])),
  MOST_PROMPT_GROWTH,
);
