import { setTimeout as sleep } from "node:timers/promises";
import { fieldFor, W1 } from "./contestants.js";
import { completionTokens, costOf, stabilityOf } from "./counts.js";
import type { Exchange } from "./model.js";
import { printTable, printTarget, times } from "./report.js";
import { type Contestant, onStage, type Stage } from "./stage.js";

/** Long enough that calls which are made side by side overlap. */
const PAUSE_MS = 400;
const LATENCY_SECONDS = 0.2;
const TOKENS_A_SECOND = 60;

/** How long the slowest chain of calls would keep a model busy. It leaves out the contestant's own time. */
function modelSeconds(log: Exchange[]): number {
  const ends = new Map<Exchange, number>();
  for (const call of log.toSorted((a, b) => a.askedAt - b.askedAt)) {
    const before = [...ends].flatMap(([{ answeredAt }, end]) => (answeredAt <= call.askedAt ? end : []));
    ends.set(call, Math.max(0, ...before) + LATENCY_SECONDS + completionTokens(call.reply) / TOKENS_A_SECOND);
  }
  return Math.max(...ends.values());
}

async function measure(stage: Stage) {
  const first = await stage.record();
  const stored = stage.storedBytes();
  const second = await stage.record(() => sleep(PAUSE_MS));
  const seconds = modelSeconds(second);
  return { name: stage.contestant.name, stored, seconds, ...costOf(second), ...stabilityOf(first, second) };
}

type Row = Awaited<ReturnType<typeof measure>>;
type Count = "calls" | "depth" | "prompt" | "completion";

/** Prints a table, and gives the way to find the least of a column among some contestants. */
async function table(title: string, contestants: Contestant[]) {
  const rows = new Map<Contestant, Row>();
  for (const each of contestants) rows.set(each, await onStage([each], ([stage]) => measure(stage as Stage)));
  printTable(title, [
    [
      "",
      "Model calls",
      "In sequence",
      "Prompt tokens",
      "Not cacheable",
      "Completion tokens",
      "Model seconds",
      "Stored kB",
    ],
    ...[...rows.values()].map(({ name, calls, depth, prompt, cached, completion, seconds, stored }) => [
      name,
      calls,
      depth,
      prompt,
      prompt - cached,
      completion,
      seconds,
      stored && stored / 1000,
    ]),
  ]);
  return (count: Count, ...among: Contestant[]) =>
    Math.min(...among.map((each) => rows.get(each)?.[count] ?? Number.NaN));
}

const printAhead = (what: string, own: number, best: number) =>
  printTarget(
    `${what}, fewer than the best hierarchical rival's ${best.toLocaleString("en")}`,
    own,
    own < best,
  );

export async function report(): Promise<void> {
  const { usual, planned, shipped, custom, flat, written, byHand } = W1;
  const least = await table("The report", [usual, planned, ...shipped, ...custom, ...flat, written, byHand]);
  const names = { calls: "Model calls", depth: "Calls in sequence", prompt: "Prompt tokens" };
  for (const [count, name] of Object.entries(names) as [Count, string][])
    printAhead(name, least(count, usual), least(count, ...shipped, ...custom));
}

export async function chain(): Promise<void> {
  const { usual, shipped, custom, flat } = fieldFor(["chain"]);
  const least = await table("The conditional chain", [usual, ...shipped, ...custom, ...flat]);
  const calls = least("calls", usual);
  printTarget("Model calls, at most 6", calls, calls <= 6);
  printAhead("Model calls", calls, least("calls", ...shipped, ...custom));
}

export async function rows(): Promise<void> {
  const { usual, shipped, custom, flat } = fieldFor(["rows"]);
  const least = await table("A mail for each of 200 rows", [usual, ...shipped, ...custom, ...flat]);
  const ratio = least("completion", usual) / least("completion", ...shipped);
  printTarget("Completion tokens, at most 0.10× the best rival's as shipped", times(ratio), ratio <= 0.1);
}
