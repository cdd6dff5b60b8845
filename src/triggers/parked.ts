// What a server does for parked runs, beside taking them up when they are due.
import type { RunEvent } from "../core/events.js";
import { hashValue } from "../core/json.js";
import { sparingly } from "../core/sparingly.js";
import type { Engine } from "../runs/engine.js";
import { wakeParked } from "../runs/wake.js";

const QUIET_MS = 600_000;

/** A chore that wakes the runs at the spending cap: once at the start, and whenever the cap has been edited. */
export function followCap(engine: Engine): () => Promise<void> {
  let seen: string | undefined;
  return async () => {
    const cap = hashValue(engine.accounts.cap());
    if (cap !== seen) await wakeParked(engine, ({ cause }) => cause === "spending_cap");
    seen = cap;
  };
}

/** A listener that reports what runs are parked on, since `notify` may not be set. It repeats itself seldom. */
export function reportParking(report: (message: string) => void): (event: RunEvent) => void {
  const tell = sparingly(QUIET_MS, report);
  return (event) => {
    for (const { source, message } of (event.type === "run.finished" && event.parked) || [])
      tell(`Runs are waiting for the ${source}. ${message}`, source);
  };
}
