import { until, type Worker } from "./fleet.js";
import type { Postgres } from "./postgres.js";
import { onStage, seconds, type Verdict } from "./stage.js";

const TRIALS = 3;
const TARGET_MS = 10_000;
/** More than the other worker can finish within the target, so a run that went to the back would miss it. */
const BACKLOG = 250;

/** From the signal until the MCP server hears the interrupted call again, from another worker. */
function trials(postgres: Postgres, signal: "SIGKILL" | "SIGSTOP"): Promise<number[]> {
  let victim: { worker: Worker; entry?: string; at?: number; heard?: number } | undefined;
  let heard = 0;
  function ledgerDelay({ worker, entry }: { worker: string; entry: string }): void {
    heard++;
    if (victim?.worker.name !== worker || victim.at) return;
    victim.worker.process.kill(signal);
    Object.assign(victim, { entry, at: Date.now(), heard });
  }
  return onStage(postgres, { modelMs: 500, ledgerDelay }, async ({ cadre, addWorker }, ledger) => {
    const times: number[] = [];
    await addWorker();
    for (let trial = 0; trial < TRIALS; trial++) {
      for (let n = 0; n < BACKLOG; n++)
        await cadre.submit({ graph: "think", inputs: { n: `${trial}-${n}` } });
      const chosen: NonNullable<typeof victim> = { worker: await addWorker() };
      victim = chosen;
      // Only calls after the signal count: the victim may itself have taken this run from an earlier one.
      const goesOn = () => ledger.log.slice(chosen.heard).some(({ entry }) => entry === chosen.entry);
      await until("the run to go on", goesOn, { ms: 120_000 });
      times.push(Date.now() - (chosen.at as number));
    }
    return times;
  });
}

export async function takeover(postgres: Postgres): Promise<Verdict> {
  const killed = await trials(postgres, "SIGKILL");
  // A dead process on the same machine is not waited for. A frozen one is, as a lost machine would be.
  const frozen = await trials(postgres, "SIGSTOP");
  return {
    met: Math.max(...killed, ...frozen) <= TARGET_MS,
    lines: [`Killed: ${killed.map(seconds).join(", ")}`, `Frozen: ${frozen.map(seconds).join(", ")}`],
  };
}
