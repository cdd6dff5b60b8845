import { setTimeout as sleep } from "node:timers/promises";
import type { Run } from "../../dist/index.js";
import { until, type Worker } from "./fleet.js";
import type { Postgres } from "./postgres.js";
import { onStage, seconds, type Verdict } from "./stage.js";

const RUNS = 500;
/** Longer than a lease, and than the store goes on trying. */
const LONG_MS = 8000;
const FAULTS = ["kill", "freeze", "restart", "kill", "crash", "freeze", "kill", "outage", "kill"] as const;

const hasExited = ({ process }: Worker) => process.exitCode !== null || process.signalCode !== null;

/** Judges a run by the ledger's log, not by what it says of itself. */
function judge(run: Run, turns: number, written: Set<string>): "succeeded" | "waiting" | "wrong" {
  const [debit, credit] = [`debit ${run.id}`, `credit ${run.id}`];
  if (run.status === "succeeded") {
    const right = run.output === `read ${run.id}, receipt ${run.id}, write ${credit}`;
    return right && written.has(debit) && written.has(credit) ? "succeeded" : "wrong";
  }
  const [doubt, ...others] = run.pending;
  if (run.status !== "waiting" || doubt?.kind !== "unknown_outcome" || others.length > 0) return "wrong";
  // The ledger always answers, so only a run that lost its worker has cause for doubt.
  if (turns < 2) return "wrong";
  // It got as far as the write in doubt, and no further.
  const entry = doubt.args?.entry;
  return (entry === credit && written.has(debit)) || (entry === debit && !written.has(credit))
    ? "waiting"
    : "wrong";
}

export function survival(postgres: Postgres): Promise<Verdict> {
  return onStage(postgres, { modelMs: 500, ledgerDelay: () => sleep(50) }, async (fleet, ledger) => {
    const { cadre, addWorker, workers } = fleet;
    const ids = Array.from({ length: RUNS }, (_, n) => `${n + 1}`);
    for (const id of ids) await cadre.submit({ graph: "book", id, inputs: { n: id } });
    const started = Date.now();
    const live = await Promise.all([addWorker(), addWorker(), addWorker()]);
    const killed = new Set<Worker>();
    const thawing: Promise<unknown>[] = [];

    // Faults come by progress, not by the clock, so that each meets runs in flight on any machine.
    for (const [at, fault] of FAULTS.entries()) {
      const due = ((at + 1) * 2 * RUNS) / (FAULTS.length + 2);
      await until(`${due} writes`, () => ledger.writes().length >= due, { ms: 120_000 });
      const place = live.findIndex(({ name }) => name === ledger.log.at(-1)?.worker);
      const busy = live[Math.max(place, 0)] as Worker;
      if (fault === "kill") {
        killed.add(busy);
        busy.process.kill("SIGKILL");
        live[live.indexOf(busy)] = await addWorker();
      } else if (fault === "freeze") {
        busy.process.kill("SIGSTOP");
        thawing.push(sleep(LONG_MS).then(() => busy.process.kill("SIGCONT")));
      } else {
        await postgres.stop(fault === "crash" ? "immediate" : "fast");
        if (fault === "outage") await sleep(LONG_MS);
        await postgres.start();
      }
    }
    await Promise.all(thawing);
    const atRest = async () =>
      (await cadre.runs({ limit: RUNS })).every(({ status }) => status !== "queued" && status !== "running");
    await until("every run to end or wait", atRest, { ms: 180_000, everyMs: 1000 });
    const took = Date.now() - started;

    const written = new Set(ledger.writes());
    const twice = ledger.writes().length - written.size;
    const tally = { succeeded: 0, waiting: 0, wrong: 0 };
    const wrong: string[] = [];
    let moved = 0;
    for (const id of ids) {
      const run = await cadre.show(id);
      let turns = 0;
      for await (const { type } of cadre.events(id)) if (type === "run.started") turns++;
      if (turns > 1) moved++;
      const verdict = judge(run, turns, written);
      tally[verdict]++;
      if (verdict === "wrong") wrong.push(`Run ${id}: ${run.status}, ${run.error?.message ?? run.text}`);
    }
    const died = workers.filter((worker) => !killed.has(worker) && hasExited(worker));
    return {
      met: tally.wrong === 0 && twice === 0 && died.length === 0 && moved > 0,
      lines: [
        `${RUNS} runs on 3 workers in ${seconds(took)}, through: ${FAULTS.join(", ")}`,
        `${tally.succeeded} succeeded, ${tally.waiting} wait on an unknown outcome, ${tally.wrong} wrong; ${moved} were taken over`,
        `${ledger.writes().length} writes in the MCP server's log, ${twice} of them repeats`,
        ...wrong.slice(0, 5),
        ...died.map(({ name, stderr }) => `${name} died by itself: ${stderr.slice(-1000)}`),
      ],
    };
  });
}
